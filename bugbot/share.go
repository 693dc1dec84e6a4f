package bugbot

import (
	"context"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/shared"
	"github.com/bugbot/bugbot/state"
)

// openShared returns the shared dismissals that count.
func (set *setup) openShared(ctx context.Context, resolved *workspace.View) (*shared.Folder, error) {
	if set.opts.CI {
		return shared.AtBase(ctx, set.repo, set.trustedCommit, resolved, set.notef)
	}
	return shared.OnDisk(set.repo), nil
}

// dismiss closes findings: in the state, or with Options.Share by a file each.
func (e *editor) dismiss(ctx context.Context, reason string, findings ...*state.Finding) error {
	var written []string
	for _, f := range findings {
		if e.opts.Share {
			file, err := e.view.Shared.Add(e.view.Merger(), e.state, f, reason)
			if err != nil {
				return err
			}
			if file != "" {
				written = append(written, file)
				continue
			}
			e.notef("%s is dismissed only in this state, as its lines are blank or gone", f.ID)
		}
		e.decide(f, state.CallDismissed, reason)
	}
	if len(written) == 0 {
		return nil
	}
	e.noteShared("wrote", written)
	if e.repo.Ignores(ctx, written[0]) {
		e.notef("git ignores %s, so nobody else will get it; change the rule that `git check-ignore -v` names for it", written[0])
	}
	return nil
}

// unshare deletes the files that dismiss f.
func (e *editor) unshare(f *state.Finding) error {
	deleted, err := e.view.Shared.Remove(e.view.Tracker, e.state, f)
	if len(deleted) > 0 {
		e.noteShared("deleted", deleted)
	}
	return err
}

func (e *editor) noteShared(verb string, files []string) {
	next := "commit that to share it"
	if e.opts.CI {
		next = "with --ci, that counts only once it is merged"
	}
	e.notef("%s %s; %s", verb, text.List(files, 2), next)
}
