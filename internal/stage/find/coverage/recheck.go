package coverage

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// RecheckSince turns p, a result of [Coverage.Assess], into a recheck unless it is one or is done. The recheck shows the
// change from the version since, or the whole file if that is "" or lost. It is stored as any recheck
// is, and so counts towards no gate unless its base is a version that had a full review.
func (c *Coverage) RecheckSince(s *state.State, t *tree.Tree, p Pending, since string) Pending {
	if p.Done || p.Recheck > 0 {
		return p
	}
	reviews := c.reviews(s, p.Path)
	f, _ := t.File(p.Path)
	recheck := Pending{Path: p.Path, Version: p.Version, Recheck: max(1, f.Lines)}
	if hunks, ok := t.Diff(since, p.Path); ok && since != "" {
		recheck.Base, recheck.BasePath, recheck.Recheck = since, p.Path, max(1, source.Changed(hunks))
	}
	recheck.Used = anglesOf(reviews, recheck)
	recheck.Done = len(recheck.Used) >= RecheckAngles ||
		slices.ContainsFunc(reviews, func(r *state.Review) bool { return r.Version == p.Version && len(r.Angles) >= RecheckAngles })
	return recheck
}
