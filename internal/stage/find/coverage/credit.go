package coverage

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// keptRechecks bounds the rechecks remembered for one file, as a watcher makes one for every pause in typing.
const keptRechecks = 20

// Credit records that an angle has seen a part of what a need shows, which has
// total units. The angle counts for the file once its parts add up to the whole.
func (l *Coverage) Credit(s *state.State, n Pending, angle string, part source.Range, total int) {
	r := l.review(s, n)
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
func (l *Coverage) Seen(s *state.State, n Pending, angle string, part source.Range) bool {
	return slices.ContainsFunc(l.reviews(s, n.Path), func(r *state.Review) bool {
		return serves(r, n) && (slices.Contains(r.Angles, angle) ||
			slices.ContainsFunc(r.Parts[angle], func(p [2]int) bool { return p[0] <= part.Start && part.End <= p[1] }))
	})
}

// Used returns the angles that count for a need by now.
func (l *Coverage) Used(s *state.State, n Pending) []string {
	return union(n.Used, anglesOf(l.reviews(s, n.Path), n))
}

// Began returns the number of the run in which the review of a need began.
func (l *Coverage) Began(s *state.State, n Pending) int { return l.review(s, n).Run }

// StillFinding reports whether a file that has enough angles is due another.
func (l *Coverage) StillFinding(s *state.State, n Pending) bool {
	return slices.ContainsFunc(l.reviews(s, n.Path), func(r *state.Review) bool { return serves(r, n) && r.Fruitful })
}

// SetStillFinding records whether a file that has enough angles is due another.
func (l *Coverage) SetStillFinding(s *state.State, n Pending, fruitful bool) {
	for _, r := range l.reviews(s, n.Path) {
		if r.Version == n.Version {
			r.Fruitful = false
		}
	}
	l.review(s, n).Fruitful = fruitful
}

func (l *Coverage) review(s *state.State, n Pending) *state.Review {
	reviews := s.Coverage[n.Path]
	if i := slices.IndexFunc(reviews, func(r *state.Review) bool { return serves(r, n) && r.Replay == l.Replay }); i >= 0 {
		return reviews[i]
	}
	r := &state.Review{Version: n.Version, Base: n.Base, Recheck: n.Recheck, Replay: l.Replay, Run: s.LastRun.Number}
	reviews = append(reviews, r)
	for i, rechecks := len(reviews)-1, 0; i >= 0; i-- {
		if reviews[i].Recheck > 0 {
			rechecks++
			if rechecks > keptRechecks {
				reviews = slices.Delete(reviews, i, i+1)
			}
		}
	}
	s.Coverage[n.Path] = reviews
	return r
}
