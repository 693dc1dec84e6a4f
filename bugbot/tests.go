package bugbot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/scratch"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
)

// test runs the fourth gate once the other three hold, unless this very tree has passed it.
// It ends with a new look at the code, since tests can change files.
func (r *run) test(ctx context.Context) error {
	p := r.current()
	var g state.Gates
	var required []state.Regression
	err := r.store.View(func(s *state.State) { g, required = p.gates(s), regress.Required(p.inScope(s), p.tracker) })
	if err != nil || !g.Reviewed() && !r.testAnyway || g.Tests.Pass || len(p.suite.Commands) == 0 || g.Files == 0 && !r.AllowEmpty && !r.testAnyway {
		return err
	}

	r.emit(Event{Kind: StageBegan, Stage: StageTests})
	place, err := r.onDisk(ctx, p)
	if err != nil || place.dir == "" {
		return err
	}
	defer place.close()
	result, err := p.suite.Run(ctx, place.dir, place.env, required)
	if err != nil {
		return err
	}
	after, err := r.relook(ctx)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(after.tree.Differences(p.tree.Snapshot), func(path string) bool { return litter(p, after, path) })
	if len(changed) > 0 {
		r.unfinished = fmt.Sprintf("files changed while the tests ran: %s\nRun again. If the tests write them, have git ignore them.", text.List(changed, 3))
		if result.Status == state.TestsPassed {
			return nil // the pass may be of neither tree
		}
	}
	return r.store.Update(func(s *state.State) {
		regress.Store(s, result, p.tree.ID)
		regress.Store(s, result, after.tree.ID)
	})
}

// litter reports whether a path is something that tests left behind, and that neither a review nor a test would read as code.
func litter(before, after *pass, path string) bool {
	f, _ := after.tree.File(path)
	return before.tree.Version(path) == "" && !filekind.IsTest(path) && (f.Reason != "" || after.selection.Excluded(path))
}

// A place is a folder in which the code of a pass builds.
type place struct {
	dir   string
	env   []string
	close func()
}

// onDisk returns the user's tree if that is the code under review, and otherwise a scratch
// copy of that code. If the copy cannot be set up, the place has no folder and the run is unfinished.
func (r *run) onDisk(ctx context.Context, p *pass) (place, error) {
	if p.view.Live {
		return place{dir: p.repo.Root, close: func() {}}, nil
	}
	c, err := scratch.Open(ctx, p.repo, p.tree.Snapshot, p.config)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		r.unfinished = broken.Reason
		return place{}, nil
	}
	if err != nil {
		return place{}, err
	}
	return place{c.Dir, c.Env, func() { _ = c.Close() }}, nil
}
