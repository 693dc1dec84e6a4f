package scope

import (
	"context"
	"errors"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/state"
)

// Places returns how places for the tests of this tree are made.
func (v *View) Places() scratch.Config {
	return scratch.Config{Repo: v.Repo, Settings: v.Settings, Sandbox: v.Sandbox, PassEnv: v.PassEnv}
}

// OnDisk returns the user's tree if that is the code under review, and otherwise a copy of that code.
// If the copy cannot be set up, the error is a stop.
func (v *View) OnDisk(ctx context.Context) (*scratch.Place, error) {
	c := v.Places()
	c.Copy = true
	switch {
	case v.Confined && v.Sandbox.Refuses():
		return nil, v.Unconfined()
	case v.Confined:
		return v.open(ctx, c)
	}
	c.Sandbox = nil
	if v.Live {
		return scratch.Own(c, v.Snapshot), nil
	}
	return v.open(ctx, c)
}

// TestPlace returns where the tests run. That is the user's tree only if it is the code under review, holds nothing
// that a model wrote, needs no set-up that would write to it, and may reach the network. If they cannot run, the error is a stop.
func (v *View) TestPlace(ctx context.Context, modelsCode bool) (*scratch.Place, error) {
	confined := modelsCode || v.Confined
	if confined && v.Sandbox.Refuses() {
		return nil, v.Unconfined()
	}
	cut := v.Sandbox.Mode == sandbox.Strict && !v.Sandbox.Refuses()
	if v.Live && !confined && !cut && len(v.Settings.Setup) == 0 {
		return scratch.Own(v.Places(), v.Snapshot), nil
	}
	return v.open(ctx, v.Places())
}

// Unconfined returns the stop for a model's code that a strict sandbox cannot confine.
func (v *View) Unconfined() error {
	return session.NewStop(state.StopSetupFailed, "--sandbox strict refuses to run a model's code, as it cannot be confined here", v.Sandbox.Remedy())
}

func (v *View) open(ctx context.Context, c scratch.Config) (*scratch.Place, error) {
	place, err := scratch.Open(ctx, c, v.Snapshot)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		return nil, session.NewStop(state.StopSetupFailed, broken.Reason, broken.Remedy)
	}
	return place, err
}

// HasModelsCode reports whether a fix or a test of bugbot's may be in the tree.
func (v *View) HasModelsCode(s *state.State) bool {
	for _, f := range s.Findings {
		if f.Proof != nil && f.Proof.Test != nil && slices.ContainsFunc(f.Proof.Test.Files, func(file string) bool { return v.Tree.Version(file) != "" }) {
			return true
		}
		if slices.ContainsFunc(f.Attempts, func(a state.Attempt) bool { return (a.Applied || a.Outcome == state.Verified) && !a.Undone }) {
			return true
		}
	}
	return false
}

// WaysToRun says what the user can do about tests that run in their tree, and not where bugbot runs them.
func (v *View) WaysToRun() string {
	if v.Sandbox.Kind() == sandbox.Overlay {
		return "List a test that cannot run confined under `known_failing:` in .bugbot.yaml, or choose another --sandbox."
	}
	return "Give the copy what it lacks with `link:` or `setup:` in .bugbot.yaml. " + v.Sandbox.Remedy()
}
