package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/forge/connect"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/stage/discuss"
	"github.com/bugbot/bugbot/internal/stage/memory"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// DefaultMaxThreads is how many threads one [PR] opens at most, unless it is told otherwise.
const DefaultMaxThreads = 5

// CommandPR names [PR].
const CommandPR Command = "pr"

// PROptions say which pull request to review, and how.
type PROptions struct {
	Request string // its number or URL; by default that of the CI job
	Forge   string // "github", "gitlab" or "gitea", where that cannot be told
	Job     string // keeps the comments of several jobs on one request apart

	MaxThreads int
	AllAngles  bool // go on to the other angles though the sweeps found a blocker
	NoProve    bool
}

// A PRReport is what one [PR] did on the forge.
type PRReport struct {
	URL    string    `json:"url"`
	Head   string    `json:"head"`             // the commit that was reviewed
	DryRun bool      `json:"dry_run,omitzero"` // nothing was written
	Writes []PRWrite `json:"writes"`
	Failed string    `json:"failed,omitzero"` // why the comments are not up to date, with the remedy
}

// A PRWrite is one change to the comments.
type PRWrite struct {
	Action string `json:"action"` // such as "opened-thread" or "edited-summary"
	Place  string `json:"place,omitzero"`
	Text   string `json:"text,omitzero"`
}

// PR reviews the head of a pull request on the terms of Options.CI, and brings bugbot's comments on it up to date.
// Small edits since an earlier call are rechecked, unless Options.Strict is set. With Options.DryRun it runs its
// sessions, and posts nothing. From then on, no program that this process starts gets a forge's token.
//
// A failure to post is part of Result.PR, and leaves the verdict as it is. If the comments
// cannot be read, the verdict is at best INCOMPLETE, as they may hold a blocker.
func PR(ctx context.Context, o Options, po PROptions) (*Result, error) {
	q := &pullRequest{options: po, dryRun: o.DryRun}
	if err := q.open(ctx, &o); err != nil {
		return nil, err
	}
	return execute(ctx, o, command{
		name: CommandPR, setsTerms: true, showsGates: true, plan: runCommand().plan, stages: q.stages,
		request: &request{name: q.forge.String() + " " + po.Job, baseName: q.Request.BaseBranch, recall: q.recall},
		finish:  func(r *run, result *Result) { q.post(ctx, r, result) },
	})
}

// A pullRequest is one call of [PR].
type pullRequest struct {
	discuss.Discussion
	options PROptions
	dryRun  bool
	forge   *connect.Connection
	moved   *discuss.MovedError // if the job was started for an earlier head
	unread  error               // why what was said there is not known
}

// open finds the request and its commits, and sets the options for their review.
func (q *pullRequest) open(ctx context.Context, o *Options) error {
	if !o.Scope.bare() || o.Shard.Of > 0 || q.options.MaxThreads < 0 {
		return errors.New("a pull request is its own scope, has no shards, and no negative number of threads")
	}
	repo, err := git.Find(ctx, cmp.Or(o.Dir, "."))
	if err != nil {
		return fault.Causef("%w", err).Remedyf("Run this command in a clone of the repository.")
	}
	remote, _ := repo.Remote(ctx)
	target, err := connect.Locate(q.options.Request, q.options.Forge, remote)
	if err != nil {
		return err
	}
	if q.forge, err = connect.Connect(ctx, target); err != nil {
		return err
	}
	q.Forge, q.Job, q.Notice = q.forge, q.options.Job, (&reporter{events: o.Events}).Notice
	if q.Request, err = discuss.Retry(ctx, q.Forge.Request); err != nil {
		q.Request, q.unread = target.Event, q.forge.Explain("read the request", err)
		if q.Request.Head == "" {
			return q.unread
		}
	}
	if started := target.Event.Head; started != "" && started != q.Request.Head {
		q.moved, q.Request.Head = &discuss.MovedError{Head: q.Request.Head}, started
	}
	if err := q.forge.Fetch(ctx, repo, q.Request, q.Notice); err != nil {
		return err
	}
	o.CI, o.AllowEmpty, o.DryRun, o.PatchOnly = true, true, false, false
	o.Scope.Range, o.FailFast, o.Prove = q.Request.Base+"..."+q.Request.Head, !q.options.AllAngles, !q.options.NoProve && o.canEdit()
	o.Intent = cmp.Or(o.Intent, strings.TrimSpace(q.Request.Title+"\n\n"+q.Request.Body))
	own, err := memory.OwnFolder()
	o.Memory, o.StateFile = cmp.Or(o.Memory, own), cmp.Or(o.StateFile, filepath.Join(own, userdirs.Key(repo.Root)+".json"))
	return err
}

// recall adds what was said on the request to the state that the run starts from.
func (q *pullRequest) recall(ctx context.Context, v *scope.View, s *state.State) {
	var err error
	if q.unread == nil {
		err = q.Read(ctx)
	}
	if restored := q.Restore(v, s); restored > 0 {
		q.Notice(fmt.Sprintf("the memory lacked %s, which bugbot's comments brought back", text.Count(restored, "finding")))
	}
	if err = cmp.Or(err, q.Obey(ctx, v, s)); err != nil {
		q.unread = q.forge.Explain("read the comments", err)
	}
}

func (q *pullRequest) stages(ctx context.Context, r *run, p plan) error {
	if q.moved != nil {
		return session.NewStop(state.StopForge, q.moved.Error(), "The job for that commit gives the verdict.")
	}
	err := loop(ctx, r, p)
	if err == nil && q.unread != nil {
		return &session.Stop{Kind: state.StopForge, Err: q.unread}
	}
	return err
}

func (q *pullRequest) post(ctx context.Context, r *run, result *Result) {
	report := &PRReport{URL: cmp.Or(q.Request.URL, q.forge.String()), Head: q.Request.Head, DryRun: q.dryRun, Writes: []PRWrite{}}
	result.PR = report
	err := cmp.Or(ctx.Err(), q.unread)
	if q.moved != nil {
		err = q.moved
	}
	if err == nil || q.dryRun {
		var writes []discuss.Write
		writes, err = q.Post(ctx, discuss.Outcome{
			View: r.current(), State: result.State, Passed: result.Passed, Spend: result.Spend,
			MaxThreads: cmp.Or(q.options.MaxThreads, DefaultMaxThreads), DryRun: q.dryRun,
		})
		for _, w := range writes {
			report.Writes = append(report.Writes, PRWrite{string(w.Action), w.Place, w.Text})
		}
		if _, moved := errors.AsType[*discuss.MovedError](err); err != nil && !moved {
			err = q.forge.Explain("comment", err)
		}
	}
	if err != nil {
		report.Failed = text.Scrubbed(err.Error(), "")
	}
}
