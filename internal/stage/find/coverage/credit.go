package coverage

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// keptRechecks bounds the rechecks remembered for one file, as a watcher makes one for every pause in typing.
const keptRechecks = 20

// Credit records that an angle has seen a part of p, which has total lines or
// hunks in all. The angle counts for the file once its parts add up to the whole.
func (c *Coverage) Credit(s *state.State, p Pending, angle string, part source.Range, total int) {
	r := c.review(s, p)
	r.New = r.New || p.New && p.Recheck > 0
	join(r, angle, part)
	if seen := r.Parts[angle]; len(seen) == 1 && seen[0][0] <= 1 && seen[0][1] >= total {
		r.Angles = union(r.Angles, []string{angle})
	}
	if slices.Contains(r.Angles, angle) {
		delete(r.Parts, angle)
	}
	if len(r.Parts) == 0 {
		r.Parts = nil
	}
}

func join(r *state.Review, angle string, part source.Range) {
	ranges := []source.Range{part}
	for _, p := range r.Parts[angle] {
		ranges = append(ranges, source.Range{Start: p[0], End: p[1]})
	}
	if r.Parts == nil {
		r.Parts = map[string][][2]int{}
	}
	r.Parts[angle] = nil
	for _, p := range source.Merge(ranges) {
		r.Parts[angle] = append(r.Parts[angle], [2]int{p.Start, p.End})
	}
}

// Seen reports whether an angle has already seen this part of a split file.
func (c *Coverage) Seen(s *state.State, p Pending, angle string, part source.Range) bool {
	return slices.ContainsFunc(c.reviews(s, p.Path), func(r *state.Review) bool {
		return serves(r, p) && (slices.Contains(r.Angles, angle) ||
			slices.ContainsFunc(r.Parts[angle], func(seen [2]int) bool { return seen[0] <= part.Start && part.End <= seen[1] }))
	})
}

// Used returns the angles that count for p by now.
func (c *Coverage) Used(s *state.State, p Pending) []string {
	return union(p.Used, anglesOf(c.reviews(s, p.Path), p))
}

// Began returns the number of the run in which the review of p began.
func (c *Coverage) Began(s *state.State, p Pending) int { return c.review(s, p).Run }

// StillFinding reports whether a file that has enough angles is due another.
func (c *Coverage) StillFinding(s *state.State, p Pending) bool {
	return slices.ContainsFunc(c.reviews(s, p.Path), func(r *state.Review) bool { return serves(r, p) && r.Fruitful })
}

// SetStillFinding records whether a file that has enough angles is due another.
func (c *Coverage) SetStillFinding(s *state.State, p Pending, stillFinding bool) {
	for _, r := range c.reviews(s, p.Path) {
		if r.Version == p.Version {
			r.Fruitful = false
		}
	}
	c.review(s, p).Fruitful = stillFinding
}

func (c *Coverage) review(s *state.State, p Pending) *state.Review {
	reviews := s.Coverage[p.Path]
	if i := slices.IndexFunc(reviews, func(r *state.Review) bool { return serves(r, p) && r.Replay == c.Replay && r.Was == "" }); i >= 0 {
		return reviews[i]
	}
	r := &state.Review{Version: p.Version, Base: p.Base, Recheck: p.Recheck, Replay: c.Replay, Run: s.LastRun.Number}
	reviews = append(reviews, r)
	for i, rechecks := len(reviews)-1, 0; i >= 0; i-- {
		if reviews[i].Recheck > 0 {
			rechecks++
			if rechecks > keptRechecks {
				reviews = slices.Delete(reviews, i, i+1)
			}
		}
	}
	s.Coverage[p.Path] = reviews
	return r
}

// MarkNoTools records that an angle reviewed p with a model that could read no other file.
func (c *Coverage) MarkNoTools(s *state.State, p Pending) { c.review(s, p).NoTools = true }

// NoTools reports whether that is so of a version of a file, or of one that its review builds on.
func (c *Coverage) NoTools(s *state.State, path, version string) bool {
	versions := []string{version}
	for i := 0; i < len(versions); i++ {
		for _, r := range c.reviews(s, path) {
			switch {
			case r.Version != versions[i]:
			case r.NoTools:
				return true
			case r.Base != "" && !slices.Contains(versions, r.Base):
				versions = append(versions, r.Base)
			}
		}
	}
	return false
}
