package verdict

import (
	"cmp"
	"context"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
)

// TestConfig is what [RunTests] works with.
type TestConfig struct {
	View     *scope.View
	Store    *state.Store
	Observer stage.Observer
	Refresh  func(context.Context) (*scope.View, error) // takes a new look at the code

	AllowEmpty bool // test even if the scope holds nothing to review
	Anyway     bool // do not wait for the other gates
}

// RunTests runs the fourth gate once the other three hold, unless this very tree has passed it.
// It ends with a new look at the code, since tests can change files.
func RunTests(ctx context.Context, c TestConfig) error {
	v := c.View
	var g state.Gates
	var required []state.Regression
	var modelsCode bool
	err := c.Store.View(func(s *state.State) {
		g, required, modelsCode = Gates(v, s), regress.Required(v.InScope(s), v.Tracker), v.HasModelsCode(s)
	})
	due := c.Anyway || g.Reviewed() && (g.Files > 0 || c.AllowEmpty)
	if err != nil || !due || g.Tests.Pass || len(v.Suite.Commands) == 0 {
		return err
	}

	if err := c.Observer.Began(stage.Tests); err != nil {
		return err
	}
	place, err := v.TestPlace(ctx, modelsCode)
	if err != nil {
		return err
	}
	defer place.Close()
	result, err := v.Suite.Run(ctx, place, required)
	if err != nil {
		return err
	}
	after, err := c.Refresh(ctx)
	if err != nil {
		return err
	}
	var stop error
	changed := slices.DeleteFunc(after.Tree.Differences(v.Snapshot), func(path string) bool { return isTestArtifact(v, after, path) })
	if len(changed) > 0 {
		stop = session.NewStop(state.StopFilesChanged, "files changed while the tests ran: "+text.List(changed, 3),
			"Run again. If the tests write them, have git ignore them.")
		if result.Status == state.TestsPassed {
			return stop // the pass may be of neither tree
		}
	}
	err = c.Store.Update(func(s *state.State) {
		regress.Store(s, result, v.Tree.ID)
		regress.Store(s, result, after.Tree.ID)
	})
	return cmp.Or(err, stop)
}

// isTestArtifact reports whether a path is something that tests left behind, and that neither a review nor a test would read as code.
func isTestArtifact(before, after *scope.View, path string) bool {
	f, _ := after.Tree.File(path)
	return before.Tree.Version(path) == "" && !filekind.IsTest(path) && (f.Reason != "" || after.Selection.Excluded(path))
}
