package track

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// searchLimit bounds the files that are read in a search for moved code. Code that
// is missed is still reviewed: its new file has no coverage, so all of it is read.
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
		files := slices.DeleteFunc(m.candidates(from), func(file string) bool { return taken[file] || len(m.state.Coverage[file]) > 0 })
		if len(files) == 0 {
			continue
		}
		old, _ := m.tree.Old(gone[from][len(gone[from])-1])
		if old == nil {
			continue
		}
		budget -= len(files)
		if found := source.Renames([]string{from}, files, func(string) []string { return old }, m.tree.Text); len(found) > 0 {
			renames[from], taken[found[0].To] = found[0].To, true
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
	if m.unseenByExt == nil {
		m.unseenByExt = map[string]*fileSet{}
	}
	ext := path.Ext(from)
	if m.unseenByExt[ext] == nil {
		m.unseenByExt[ext] = newFileSet(slices.DeleteFunc(slices.Clone(m.unseen()), func(file string) bool { return path.Ext(file) != ext }))
	}
	return m.unseenByExt[ext].nearest(from)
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
