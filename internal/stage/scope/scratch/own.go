package scratch

import (
	"context"
	"errors"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// Own returns the user's own tree as a place, for code that no model wrote. It cannot be patched or reset.
func Own(c Config, live *workspace.Snapshot) *Place {
	return &Place{Config: c, Dir: c.Repo.Root, Snapshot: live, site: ownSite{}}
}

type ownSite struct{}

func (ownSite) show(context.Context, *workspace.Snapshot, patch.Patch, bool) error {
	return errors.ErrUnsupported
}

func (ownSite) enter(ctx context.Context, o testrun.Options) (context.Context, testrun.Options) {
	return ctx, o
}

func (ownSite) keepSetup() error           { return nil }
func (ownSite) keepBuilds() error          { return nil }
func (ownSite) changes() ([]Change, error) { return nil, nil }
func (ownSite) lacks() []string            { return nil }
func (ownSite) Close() error               { return nil }
