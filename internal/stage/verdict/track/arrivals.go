package track

import (
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// arrivals is which of the files without a review hold the lines of which findings. Each file is read once for all of them.
type arrivals struct {
	prints  source.Fingerprints
	read    map[string]bool     // by file
	holders map[string][]string // by fingerprint

	from string         // the file whose findings are being followed
	rank map[string]int // its candidates, from 1
}

// arrivedIn returns those of the candidates for f's file in which f's lines have arrived.
func (m *mover) arrivedIn(f *state.Finding) (files []string) {
	a := &m.arrivals
	if a.prints == nil {
		a.prints, a.read, a.holders = source.Fingerprints{}, map[string]bool{}, map[string][]string{}
		for _, other := range m.state.Findings {
			a.prints.Add(other.Print)
		}
	}
	if a.from != f.File {
		a.from, a.rank = f.File, map[string]int{}
		for i, file := range m.candidates(f.File) {
			a.rank[file] = i + 1
			if !a.read[file] {
				a.read[file] = true
				for held := range m.tree.Source(file).Holds(a.prints) {
					a.holders[held] = append(a.holders[held], file)
				}
			}
		}
	}
	for _, file := range a.holders[f.Print] {
		if a.rank[file] > 0 && m.arrived(f, file) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(x, y string) int { return a.rank[x] - a.rank[y] })
	return files
}

// arrived reports whether a file has f's lines more often than at its last review. What stood there before is not f.
func (m *mover) arrived(f *state.Finding, file string) bool {
	now := m.tree.Source(file).Count(f.Print)
	if reviews := m.state.Coverage[file]; now > 0 && len(reviews) > 0 {
		old, _ := m.tree.OldSource(reviews[len(reviews)-1].Version)
		return now > old.Count(f.Print)
	}
	return now > 0
}
