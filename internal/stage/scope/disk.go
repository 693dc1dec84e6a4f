package scope

import (
	"context"
	"errors"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/state"
)

// A Folder is where the code of a view builds.
type Folder struct {
	Dir   string
	Env   []string
	Close func()
}

// OnDisk returns the user's tree if that is the code under review, and otherwise a scratch
// copy of that code. If the copy cannot be set up, the error is a stop.
func (v *View) OnDisk(ctx context.Context) (Folder, error) {
	if v.Live {
		return Folder{Dir: v.Repo.Root, Close: func() {}}, nil
	}
	c, err := scratch.Open(ctx, v.Repo, v.Snapshot, v.Settings)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		return Folder{}, &session.Stop{Kind: state.StopSetupFailed, Err: broken}
	}
	if err != nil {
		return Folder{}, err
	}
	return Folder{c.Dir, c.Env, func() { _ = c.Close() }}, nil
}
