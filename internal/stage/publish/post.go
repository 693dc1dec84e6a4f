package publish

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/state"
)

const (
	verifyTimeout = 5 * time.Minute
	// postTries bounds the tries at one post. A changed history or a rate limit uses up a try.
	postTries = 5
)

// file takes one candidate as far as it can go. Each comparison with the issues also serves the rest of its group.
func (p *publisher) file(ctx context.Context, c *candidate, group []*candidate) error {
	if c.done {
		return nil
	}
	if err := p.compare(ctx, group); err != nil || c.done {
		return err
	}
	if err := p.verify(ctx, c); err != nil || c.done {
		return err
	}
	if p.DryRun {
		return p.saveDraft(c)
	}
	for range postTries {
		err := p.refresh(ctx, group)
		switch {
		case err != nil || c.done:
		case len(p.batches([]*candidate{c})) > 0:
			err = p.compare(ctx, group)
		default:
			err = p.post(ctx, c)
		}
		if err != nil || c.done {
			return err
		}
	}
	return fault.Causef("the issues kept changing, or the rate limit kept striking, in %d tries to post", postTries).
		Remedyf("Run again later.")
}

// verify runs the operator's command in a copy of the code.
func (p *publisher) verify(ctx context.Context, c *candidate) error {
	if len(p.Verify) == 0 {
		return nil
	}
	dir, err := scratch.Open(ctx, scratch.Config{Repo: p.Pool.Repo, Settings: p.Settings}, p.Tracker.Tree.Snapshot)
	if err != nil {
		return fmt.Errorf("make a copy for the verify command: %w", err)
	}
	defer dir.Close()
	shown := *c.Finding // without its record, which could outgrow a variable
	shown.Sightings, shown.Decisions, shown.Attempts, shown.Publication = []state.Sighting{}, []state.Decision{*c.ruling}, nil, nil
	finding, err := json.Marshal(shown)
	if err != nil {
		return err
	}
	var out proc.TailBuffer
	_, options := dir.Enter(ctx)
	exit, err := proc.Run(ctx, proc.Cmd{
		Argv: p.Verify, Dir: dir.Dir, Stdout: &out, Stderr: &out, Timeout: verifyTimeout,
		Env: slices.Concat(redact.Env(proc.Environ()), options.Env, []string{"BUG_COMMIT=" + c.Publication.Commit, "BUG_FINDING=" + string(finding)}),
	})
	if err != nil {
		return fault.Causef("the verify command did not run to its end: %w", err).Remedyf("Mend it, and run again.")
	}
	if exit != 0 {
		said := session.ScrubPaths(proc.Tail(string(out.Bytes()), 5), dir.Dir)
		c.leave(state.PublicationInvalid, strings.TrimSpace(fmt.Sprintf("the verify command exited with %d\n%s", exit, said)))
	}
	return nil
}

// saveDraft saves the issue that would be filed.
func (p *publisher) saveDraft(c *candidate) error {
	dir, err := userdirs.State("issues", userdirs.Key(p.Pool.Repo.Root))
	if err != nil {
		return err
	}
	o := &c.outcome
	o.Title, o.Body = p.issue(c)
	o.File = filepath.Join(dir, userdirs.Key(c.ID)+".md")
	if err := os.WriteFile(o.File, []byte(o.Title+"\n\n"+o.Body), 0o600); err != nil {
		return fmt.Errorf("save the issue: %w", err)
	}
	c.leave(state.PublicationDryRun, "")
	p.filed++
	return nil
}

// post sends one request. It leaves c open only if a rate limit turned the request away.
func (p *publisher) post(ctx context.Context, c *candidate) error {
	if err := p.GitHub.Ready(ctx); err != nil {
		return err
	}
	stands := false
	err := p.Pool.Store.View(func(s *state.State) {
		f := s.Lookup(c.ID)
		stands = f != nil && confirmation(p.Tracker, f.Clone()) != nil
	})
	if err != nil {
		return err
	}
	if !stands {
		c.leave(state.PublicationStale, "it was closed during the run")
		return nil
	}
	pub, earlier, id := c.Publication, c.Publication.Requests, strings.ToLower(rand.Text())
	pub.Status, pub.Requests, pub.Time = state.PublicationPosting, append(slices.Clone(earlier), id), time.Now().UTC().Truncate(time.Second)
	if err := p.save(c); err != nil {
		return err
	}
	title, body := p.issue(c)
	issue, failure := p.GitHub.Create(ctx, title, body+"\n"+marker(id)+"\n", p.Labels)
	switch {
	case failure == nil:
		c.link(state.PublicationSubmitted, issue.URL, "")
		p.history.Issues[issue.Number] = issue // a listing may be slow to show it
		p.index()
	case failure.Refused:
		pub.Status, pub.Requests = state.PublicationPending, earlier
		return errors.Join(c.refused(failure.Status, failure.Limited, failure.Error()), p.save(c))
	default:
		c.unknown(failure.Error())
		if err := errors.Join(p.save(c), p.refresh(ctx, []*candidate{c})); err != nil {
			return err
		}
		if pub.Status != state.PublicationSubmitted {
			return errors.New("the outcome of a post is unknown, so no other is sent in this run")
		}
	}
	p.filed++
	p.Pool.Observer.Notice("filed " + pub.URL + ": " + text.Line(c.Title))
	return p.save(c)
}

// refused deals with a post that certainly had no effect. It returns an error if the next would fare no better.
func (c *candidate) refused(status int, limited bool, reason string) error {
	if limited {
		return nil
	}
	c.block(state.PublicationPending, "the post was rejected: "+reason)
	if status == http.StatusUnprocessableEntity {
		return nil
	}
	return fault.Causef("a post was rejected: %s", reason).
		Remedyf("Check the connection, and that the token may create issues. Then run again.")
}

func (c *candidate) unknown(why string) {
	c.block(state.PublicationUncertain, fmt.Sprintf("%s, and no issue has the request's id\n"+
		"The next publish looks again. To settle it yourself, run `bugbot publish --settle %s --as pending`, or `--as submitted --url URL`.", why, c.ID))
}
