package coverage

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// Merge adds the coverage of another state to s. The caller must bring that state's findings too.
func Merge(s, other *state.State) {
	for path, reviews := range other.Coverage {
		for _, r := range reviews {
			i := slices.IndexFunc(s.Coverage[path], func(own *state.Review) bool {
				return serves(own, Pending{Version: r.Version, Base: r.Base, Recheck: r.Recheck}) && own.Replay == r.Replay && own.Was == r.Was
			})
			if i < 0 {
				s.Coverage[path] = append(s.Coverage[path], r)
				continue
			}
			own := s.Coverage[path][i]
			if all := union(own.Angles, r.Angles); len(all) > len(own.Angles) {
				own.Angles, own.Fruitful = all, r.Fruitful || own.Fruitful && len(all) > len(r.Angles)
			}
			own.Run, own.NoTools = min(own.Run, r.Run), own.NoTools || r.NoTools
			for angle := range own.Parts {
				if slices.Contains(own.Angles, angle) {
					delete(own.Parts, angle)
				}
			}
			// Two halves of a split file are not joined, as only Credit is told the size of the whole.
			for angle, parts := range r.Parts {
				if !slices.Contains(own.Angles, angle) && len(own.Parts[angle]) == 0 {
					for _, p := range parts {
						join(own, angle, source.Range{Start: p[0], End: p[1]})
					}
				}
			}
		}
	}
}
