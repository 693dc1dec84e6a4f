package report

import (
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// How much of a file an angle has seen, from least to most. page.js names them.
const (
	seenNot byte = '0' + iota
	seenEarlier
	seenPart
	seenChange
	seenWhole
)

// A coverageMap says which angle has seen which file, in a byte a cell.
type coverageMap struct {
	Angles []string      `json:"angles"`
	Files  []coverageRow `json:"files"`
}

type coverageRow struct {
	Path  string `json:"path"`
	Cells string `json:"cells"` // one for each angle
	Open  int    `json:"open,omitempty"`
}

// coverage maps the files in scope, and any others that have a recorded review.
// Without the code, the version of a file that was reviewed last stands for the present one.
func (r *Report) coverage() coverageMap {
	seen, used := map[string]map[string]byte{}, map[string]bool{}
	for path, reviews := range r.state.Coverage {
		reviews = slices.DeleteFunc(slices.Clone(reviews), func(v *state.Review) bool { return v.Replay && !r.state.LastRun.Replay })
		version := r.versions[path]
		if r.stored && len(reviews) > 0 {
			version = reviews[len(reviews)-1].Version
		}
		if version != "" {
			seen[path] = seenBy(reviews, version)
			for angle := range seen[path] {
				used[angle] = true
			}
		}
	}
	for path, version := range r.versions {
		if seen[path] == nil && version != "" {
			seen[path] = map[string]byte{}
		}
	}
	open := map[string]int{}
	for _, f := range r.state.Findings {
		if f.Live() {
			open[f.File]++
		}
	}
	m := coverageMap{Angles: []string{}, Files: []coverageRow{}}
	angles := slices.Sorted(maps.Keys(used))
	for _, angle := range angles {
		m.Angles = append(m.Angles, render.Safe(angle))
	}
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		cells := make([]byte, len(angles))
		for i, angle := range angles {
			cells[i] = max(seenNot, seen[path][angle])
		}
		m.Files = append(m.Files, coverageRow{render.Safe(path), string(cells), open[path]})
	}
	return m
}

// seenBy returns the most that each angle has seen of a version.
func seenBy(reviews []*state.Review, version string) map[string]byte {
	seen := map[string]byte{}
	for _, v := range reviews {
		done, begun := seenWhole, seenPart
		if v.Version != version {
			done, begun = seenEarlier, seenNot
		} else if v.Base != "" {
			done = seenChange
		}
		for _, angle := range v.Angles {
			seen[angle] = max(seen[angle], done)
		}
		for angle := range v.Parts {
			seen[angle] = max(seen[angle], begun)
		}
	}
	return seen
}
