package publish

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
	"github.com/bugbot/bugbot/triggers"
)

// confirmation returns the decision by which a judge or a proof confirms f in the code at hand, or nil.
func confirmation(k *track.Tracker, f *state.Finding) *state.Decision {
	d := k.Holding(f)
	if d == nil || d.Replay || f.Absent || f.Status == state.Rejected ||
		d.Call != state.CallReal && d.Call != state.CallPreexisting ||
		d.By != state.ByReferee && d.By != state.ByVote && d.By != state.ByProof {
		return nil
	}
	return d
}

// screen stops a candidate for any reason that can be found without a session.
func (p *publisher) screen(ctx context.Context, c *candidate) error {
	pub := c.Publication
	commit, why, err := p.locate(ctx, c)
	switch {
	case err != nil:
		return err
	case pub.Status == state.PublicationInvalid && (commit == "" || commit == pub.Commit):
		c.done = true
		return nil
	case commit == "":
		c.block(state.PublicationPending, why)
		return nil
	}
	pub.Status, pub.Reason, pub.Commit = state.PublicationPending, "", commit
	if sign := vulnerability(p.Catalogue, c.Finding); sign != "" && p.repo.Public && !p.Vulnerabilities {
		c.leave(state.PublicationPending, "it may be a vulnerability ("+sign+"), and the repository is public\nReport it privately, or pass --allow-vulnerabilities.")
	}
	if key := fingerprint(fmt.Sprint(p.repo.URL, p.repo.ID), c.Title, c.Description, c.Scenario); pub.Compared.Key != key {
		pub.Compared = state.Comparison{Key: key}
	}
	return nil
}

// locate returns a commit on the remote that holds the very text that was judged, and sets c's place in it. With none, it says why.
func (p *publisher) locate(ctx context.Context, c *candidate) (commit, why string, err error) {
	const notPushed = "the text of its file that was judged is in no commit on the remote\n" +
		"Commit and push the file. If you have edited it since, also run `bugbot run --rejudge`."
	tree, repo := p.Tracker.Tree, git.Repo{Root: p.Pool.Repo.Root}
	c.place = track.Place{File: c.File, Range: track.Lines(c.Finding)}
	judged := tree.Text(c.File)
	if c.ruling.Version != tree.Version(c.File) {
		hunks, kept := tree.Diff(c.ruling.Version, c.File)
		if !kept || len(hunks) == 0 {
			return "", notPushed, nil
		}
		now, touched := judged, false
		judged, _ = tree.Old(c.ruling.Version)
		c.place.Range, touched = source.Follow(source.Diff(now, judged), c.place.Range)
		if touched {
			return "", notPushed, nil
		}
	}
	commits, err := repo.Versions(ctx, c.File)
	if err != nil {
		return "", "", err
	}
	for _, commit := range commits {
		data, err := repo.Show(ctx, commit, c.File)
		if err != nil {
			return "", "", err
		}
		if data == nil || !slices.Equal(source.Lines(data), judged) {
			continue
		}
		if pushed, err := p.onRemote(ctx, commit); pushed || err != nil {
			return commit, "", err
		}
	}
	return "", notPushed, nil
}

func (p *publisher) onRemote(ctx context.Context, commit string) (pushed bool, err error) {
	if pushed, known := p.pushed[commit]; known {
		return pushed, nil
	}
	for _, branch := range slices.Compact([]string{p.repo.DefaultBranch, p.Branch}) {
		if branch != "" && !pushed && err == nil {
			pushed, err = p.GitHub.OnBranch(ctx, branch, commit)
		}
	}
	p.pushed[commit] = pushed
	return pushed, err
}

var alarming = regexp.MustCompile(`(?i)\b(` + strings.Join([]string{
	`vulnerab\w*`, `exploit\w*`, `attack\w*`, `malicious\w*`, `hostile`, `crafted`, `untrusted`, `(in)?secur\w*`, `cve-\d+`, `cwe-\d+`,
	`inject\w*`, `traversal`, `zip.slip`, `symlink\w*`, `xss`, `csrf`, `ssrf`, `xxe`, `rce`, `idor`, `cors`, `cross.(site|tenant|origin)`, `(re)?dos`, `denial.of.service`,
	`(un)?auth([nz]|enticat\w*|ori[sz]\w*)?`, `oauth\w*`, `log.?in`, `privileg\w*`, `permissions?`, `access.control`, `bypass\w*`, `impersonat\w*`, `spoof\w*`,
	`forg(e|ed|ery)`, `hijack\w*`, `tamper\w*`, `sandbox\w*`, `(un)?saniti[sz]\w*`, `unescaped`, `open.redirect`, `(other|another) (user|tenant|customer|account)\w*`,
	`passwords?`, `credentials?`, `secrets?`, `(api|private|signing).keys?`, `(access|session|bearer|reset).tokens?`, `jwt`, `cookies?`, `sensitive`, `disclos\w*`,
	`(en|de)?crypt\w*`, `tls`, `ssl`, `certificates?`, `hmac`, `nonce`, `constant.time`, `world.(read|writ)able`,
	`(buffer|heap|stack).over(flow|run)\w*`, `out.of.bounds`, `use.after.free`, `double.free`, `memory.corruption`, `(remote|arbitrary).(code|commands?|files?)`,
}, "|") + `)\b`)

// vulnerability returns the first sign that f is one, or "". It errs toward finding one.
func vulnerability(catalogue *angles.Catalogue, f *state.Finding) string {
	texts := []string{f.Title, f.Description, f.Scenario}
	for _, s := range f.Sightings {
		if a, _ := catalogue.Lookup(s.Angle); a.Category == angles.Security {
			return "the angle " + a.Name + " found it"
		}
		texts = append(texts, s.Title, s.Description, s.Scenario)
	}
	for _, d := range f.Decisions {
		texts = append(texts, d.Reason, d.Suggestion)
	}
	switch word := alarming.FindString(strings.Join(texts, "\n\n")); {
	case f.Severity >= state.S3:
		return "its severity is S3"
	case f.Trigger == string(triggers.Role):
		return "a user's role triggers it"
	case word != "":
		return fmt.Sprintf("it says %q", word)
	}
	return ""
}
