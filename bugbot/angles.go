package bugbot

import (
	"context"
	"slices"

	"github.com/bugbot/bugbot/angles"
)

// Angles returns the angles that a run would choose from, the repository's own included.
// If o.Angles names some, it returns only those.
func Angles(ctx context.Context, o Options) ([]angles.Angle, error) {
	o.CI = false // there is no scope, and so no base
	p, err := openProject(ctx, o, command{})
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	set := &setup{project: p}
	if err := set.readSettings(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(set.config.Catalogue.All()), func(a angles.Angle) bool {
		return len(set.angles) > 0 && !slices.Contains(set.angles, a.Name)
	}), nil
}
