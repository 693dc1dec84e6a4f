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

// Removal returns the review of a file that is deleted or emptied, and that had these versions, the latest last.
// It shows the change from the latest that is not lost, or else only that the file is gone. Whatever its
// size, a recheck is enough: there is no new code to read.
func (c *Coverage) Removal(s *state.State, t *tree.Tree, path string, versions []string) Pending {
	reviews := c.reviews(s, path)
	from := func(base string) Pending {
		p := Pending{Path: path, Version: t.Version(path), Base: base, BasePath: path}
		p.Used = anglesOf(reviews, p)
		if p.Done = c.Complete(p.Used); !p.Done && !c.Strict {
			p.Recheck = 1
			p.Used = anglesOf(reviews, p)
			p.Done = len(p.Used) >= RecheckAngles
		}
		return p
	}
	for _, version := range slices.Backward(versions) {
		p := from(version)
		if p.Done {
			return p
		}
		if hunks, ok := t.Diff(version, path); ok {
			p.Recheck *= max(1, source.Changed(hunks))
			return p
		}
	}
	return from("")
}
