package coverage

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// RecheckSince cuts a need from [Ledger.Assess] down to the size of a recheck. Where that offered none, it is the
// change from the version since, or the whole file if that is "" or lost. It is stored as any recheck
// is, and so counts towards no gate unless its base is a version that had a full review.
func (l *Coverage) RecheckSince(s *state.State, t *tree.Tree, n Pending, since string) Pending {
	if n.Done || n.Recheck > 0 {
		return n
	}
	reviews := l.reviews(s, n.Path)
	f, _ := t.File(n.Path)
	g := Pending{Path: n.Path, Version: n.Version, Recheck: max(1, f.Lines)}
	if hunks, ok := t.Diff(since, n.Path); ok && since != "" {
		g.Base, g.BasePath, g.Recheck = since, n.Path, max(1, source.Changed(hunks))
	}
	g.Used = anglesOf(reviews, g)
	g.Done = len(g.Used) >= RecheckAngles ||
		slices.ContainsFunc(reviews, func(r *state.Review) bool { return r.Version == n.Version && len(r.Angles) >= RecheckAngles })
	return g
}
