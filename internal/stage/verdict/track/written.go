package track

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// A writing is the stretches of one file in which code that has left its place is looked for.
type writing struct {
	file     string
	lines    []string
	ranges   []source.Range
	passages func() *source.Passages
	tokens   func() *tokenIndex
}

func newWriting(file string, lines []string, ranges []source.Range) *writing {
	return &writing{
		file: file, lines: lines, ranges: ranges,
		passages: sync.OnceValue(func() *source.Passages { return source.NewPassages(lines, ranges) }),
		tokens:   sync.OnceValue(func() *tokenIndex { return newTokenIndex(lines, ranges) }),
	}
}

// writings is what has been written since one tree, worked out once for all the findings that were last seen there.
type writings struct {
	since  string
	byEdit map[tree.Edit]*writing
	edits  map[string]tree.Edit // by path
	files  map[bool]*fileSet    // those edited, by whether reviewed ones count

	from  string              // the file whose findings are being followed
	homes map[bool][]*writing // theirs, by the same
}

func (m *mover) writtenSince(id string) *writings {
	if m.writings.byEdit == nil || m.writings.since != id {
		m.writings = writings{since: id, byEdit: map[tree.Edit]*writing{}, edits: map[string]tree.Edit{}, files: map[bool]*fileSet{}}
		edits, _ := m.tree.Since(id)
		if id == "" { // a finding that came back from a comment has no tree
			edits = m.tree.Change
		}
		for _, e := range edits {
			m.writings.edits[e.Path] = e
		}
	}
	return &m.writings
}

// homes returns where f's code may have gone: what has been written since it was last seen, and the files that it once left.
// Unless f is open or has just lost its file, only code that has had no review is searched, as each tree is searched before its review.
func (m *mover) homes(f *state.Finding) []*writing {
	w, reviewedToo := m.writtenSince(f.Tree), f.Live() || !f.Absent && m.tree.Version(f.File) == ""
	if w.files[reviewedToo] == nil {
		w.files[reviewedToo] = newFileSet(slices.DeleteFunc(slices.Sorted(maps.Keys(w.edits)), func(file string) bool {
			_, unseen := slices.BinarySearch(m.unseen(), file)
			return !unseen && !reviewedToo
		}))
	}
	if w.homes == nil || w.from != f.File {
		w.from, w.homes = f.File, map[bool][]*writing{}
	}
	homes, known := w.homes[reviewedToo]
	if !known {
		for _, file := range w.files[reviewedToo].nearest(f.File) {
			homes = append(homes, m.written(f, w.edits[file]))
		}
		w.homes[reviewedToo] = homes
	}
	homes = slices.Clip(homes)
	for _, file := range f.Former {
		homes = append(homes, m.written(f, tree.Edit{Path: file, Before: wholeFile}))
	}
	return homes
}

// wholeFile stands for the version before an edit when all of the file is to be searched, whatever it holds.
const wholeFile = "*"

// written returns the stretches of code that an edit has put into its file. A generated
// file of another kind than f's, such as a report that quotes f, is no place for its code.
func (m *mover) written(f *state.Finding, e tree.Edit) *writing {
	if file, _ := m.tree.File(e.Path); file.Reason == filekind.Generated && path.Ext(e.Path) != path.Ext(f.File) && e.Before != wholeFile {
		return newWriting(e.Path, nil, nil)
	}
	known := m.writtenSince(f.Tree).byEdit
	if known[e] == nil {
		lines := m.tree.Text(e.Path)
		known[e] = newWriting(e.Path, lines, m.stretches(e, lines))
	}
	return known[e]
}

func (m *mover) stretches(e tree.Edit, lines []string) (ranges []source.Range) {
	if e.Before == wholeFile && len(lines) > 0 {
		return []source.Range{{Start: 1, End: len(lines)}}
	}
	hunks, known := m.tree.Hunks(e)
	if !known {
		hunks = source.Diff(nil, lines)
	}
	const joined = 2 // lines; a brace or a blank line that a diff happens to keep does not split a stretch
	for _, h := range hunks {
		r := source.Range{Start: h.NewStart, End: h.NewStart + h.NewLines - 1}
		if n := len(ranges) - 1; n >= 0 && h.NewLines > 0 && r.Start-ranges[n].End <= joined+1 {
			ranges[n].End = r.End
		} else if bareCode(slice(lines, r)) != "" {
			ranges = append(ranges, r)
		}
	}
	return ranges
}
