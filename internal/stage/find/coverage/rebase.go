package coverage

import (
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// rebased returns the angles under which a version was fully reviewed as a change from another base than p's.
// That counts only if each line that p adds or removes was in that change, or is among the edits since, which
// a recheck shows. So neither an older base nor a line lost in a conflict gets past the angles.
func (c *Coverage) rebased(reviews []*state.Review, t *tree.Tree, p Pending, version string) (angles []string, same bool) {
	if p.Base == "" || c.Strict {
		return nil, false
	}
	tried := map[string]bool{"": true, p.Base: true, version: true}
	for _, r := range slices.Backward(reviews) {
		if tried[r.Base] || r.Recheck > 0 || len(tried) > 3+anchorsTried {
			continue
		}
		tried[r.Base] = true
		if angles = c.had(reviews, version, r.Base, map[string]bool{}); !c.Complete(angles) {
			continue
		}
		unseen := edits{}
		known := unseen.count(t, p.Base, p.Version, 1) && unseen.count(t, r.Base, version, -1) && unseen.count(t, version, p.Version, -1)
		if known && !slices.ContainsFunc(slices.Collect(maps.Values(unseen)), func(n int) bool { return n > 0 }) {
			return angles, true
		}
	}
	return nil, false
}

// edits counts added and removed lines, by their text after a plus or a minus.
type edits map[string]int

// count adds the edits between two versions so many times. It returns false if either is lost.
func (e edits) count(t *tree.Tree, from, to string, times int) bool {
	old, hasOld := t.Old(from)
	now, hasNow := t.Old(to)
	for _, h := range source.Diff(old, now) {
		for _, line := range old[h.OldStart-1:][:h.OldLines] {
			e["-"+line] += times
		}
		for _, line := range now[h.NewStart-1:][:h.NewLines] {
			e["+"+line] += times
		}
	}
	return hasOld && hasNow
}
