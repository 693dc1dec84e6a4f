package track

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/state"
)

// searchLimit bounds the files that are read in a search for moved code. Code that
// is missed is not lost from sight: its new file has no coverage, and is reviewed whole.
const searchLimit = 200

// followRenames finds where the files that have gone from the tree went, and moves their findings and coverage there.
// Coverage moves and is never copied, so that no file gains it without the findings that came with it.
func (m *mover) followRenames() {
	gone := map[string][]string{} // versions, oldest first, by path
	for file, reviews := range m.state.Coverage {
		if m.tree.Version(file) == "" {
			for _, r := range reviews {
				gone[file] = append(gone[file], r.Version)
			}
		}
	}
	for _, f := range m.state.Findings {
		if f.Status != state.Rejected && m.tree.Version(f.File) == "" {
			gone[f.File] = append(gone[f.File], f.Version)
		}
	}
	if len(gone) == 0 {
		return
	}
	renames := m.matchRenames(gone)
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		if reviews := m.state.Coverage[from]; len(reviews) > 0 {
			m.state.Coverage[renames[from]] = append(m.state.Coverage[renames[from]], reviews...)
		}
		delete(m.state.Coverage, from)
	}
	if len(renames) > 0 {
		for _, f := range m.state.Findings {
			rename(f, renames)
		}
	}
}

// matchRenames pairs each gone file with an unseen one: by equal content if it can, else by half of the lines.
func (m *mover) matchRenames(gone map[string][]string) map[string]string {
	byVersion := map[string][]string{}
	for _, file := range m.unseen() {
		byVersion[m.tree.Version(file)] = append(byVersion[m.tree.Version(file)], file)
	}
	renames, taken := map[string]string{}, map[string]bool{}
	froms := slices.Sorted(maps.Keys(gone))
	for _, from := range froms {
		for _, version := range gone[from] {
			twins := nearest(from, byVersion[version])
			if i := slices.IndexFunc(twins, func(file string) bool { return !taken[file] }); i >= 0 {
				renames[from], taken[twins[i]] = twins[i], true
				break
			}
		}
	}
	budget := searchLimit * 5
	for _, from := range froms {
		if renames[from] != "" || budget <= 0 {
			continue
		}
		var old []string
		best, bestShare := "", 0.5
		for _, file := range m.candidates(from) {
			if taken[file] || len(m.state.Coverage[file]) > 0 {
				continue
			}
			if old == nil {
				if old, _ = m.tree.Old(gone[from][len(gone[from])-1]); old == nil {
					break
				}
			}
			budget--
			if share := shared(old, m.tree.Text(file)); share > bestShare {
				best, bestShare = file, share
			}
		}
		if best != "" {
			renames[from], taken[best] = best, true
		}
	}
	return renames
}

// unseen returns the files of the tree whose content has had no review under their name.
func (m *mover) unseen() []string {
	if !m.known {
		m.known = true
		for _, f := range m.tree.Files {
			if f.Size > 0 && !slices.ContainsFunc(m.state.Coverage[f.Path], func(r *state.Review) bool { return r.Version == f.Version }) {
				m.fresh = append(m.fresh, f.Path)
			}
		}
	}
	return m.fresh
}

// candidates returns the unseen files that code from a file is most likely to have moved to.
func (m *mover) candidates(from string) []string {
	ext := path.Ext(from)
	files := nearest(from, slices.DeleteFunc(slices.Clone(m.unseen()), func(file string) bool { return path.Ext(file) != ext }))
	return files[:min(len(files), searchLimit)]
}

// nearest sorts files of the same name first, then those of the same folder.
func nearest(from string, files []string) []string {
	dir, name := path.Split(from)
	distance := func(file string) int {
		switch d, n := path.Split(file); {
		case n == name:
			return 0
		case d == dir:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return files
}

// shared returns how much of the larger of two texts the other has too, by whole lines, from 0 to 1.
func shared(a, b []string) float64 {
	count := map[string]int{}
	sizeA, sizeB, both := 0, 0, 0
	for _, line := range a {
		line = strings.TrimSpace(line)
		count[line]++
		sizeA += len(line)
	}
	for _, line := range b {
		line = strings.TrimSpace(line)
		sizeB += len(line)
		if count[line] > 0 {
			count[line]--
			both += len(line)
		}
	}
	return float64(both) / float64(max(sizeA, sizeB, 1))
}

func rename(f *state.Finding, renames map[string]string) {
	move := func(file *string) { *file = cmp.Or(renames[*file], *file) }
	move(&f.File)
	for i := range f.Former {
		move(&f.Former[i])
	}
	f.Former = slices.DeleteFunc(f.Former, func(file string) bool { return file == f.File })
	for i := range f.Sightings {
		move(&f.Sightings[i].File)
		for j := range f.Sightings[i].Via {
			move(&f.Sightings[i].Via[j])
		}
	}
	eachMarks(f, func(marks []state.Mark, _ bool) {
		for i := range marks {
			move(&marks[i].File)
		}
	})
}
