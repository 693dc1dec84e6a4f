package track

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// tellingLength is how many characters of code a snippet needs to be recognised in another file.
const tellingLength = 8

// A mover carries the findings and the coverage of a state over to a tree.
type mover struct {
	*Tracker
	tree  *tree.Tree
	state *state.State
	fresh []string // see unseen
	known bool     // fresh has been worked out

	unseenByExt map[string]*fileSet
	reviewed    func() bool // see lastReviewed
	arrivals    arrivals
	writings    writings
}

// follow moves f to where its code stands now.
func (m *mover) follow(f *state.Finding) {
	version := m.tree.Version(f.File)
	if f.Version == "" {
		f.Version = version
	}
	edited := f.Version != version
	if edited && version != "" {
		r := m.within(f)
		f.Line, f.EndLine, f.Version = r.Start, r.End, version
	}
	if (edited || f.Absent) && !m.at(f, f.File) {
		homes := f.Former
		if !f.Absent { // it has only now gone missing
			homes = slices.Concat(homes, m.arrivedIn(f))
		}
		if i := slices.IndexFunc(homes, func(file string) bool { return file != f.File && m.holdsFunction(f, file) }); i >= 0 {
			m.relocate(f, homes[i], nil)
		} else if version == "" && len(strings.Join(statements(strings.Split(f.Snippet, "\n")), "")) >= tellingLength {
			// Its file has gone and its function was rewritten. If one new file has exactly its lines, a judge must look there.
			homes = slices.DeleteFunc(slices.Clone(homes), func(file string) bool { return !m.at(f, file) })
			if len(homes) == 1 {
				m.relocate(f, homes[0], nil)
			}
		}
	}
	m.followBack(f)
	m.search(f)
	if edited {
		f.Cell = shown.Cell(f.File, m.tree.Text(f.File), f.Snippet, Lines(f))
	}
	missing := m.tree.Version(f.File) == "" || m.predates(f)
	f.Absent = missing && (f.Absent || !m.needsJudge(f))
}

// followBack moves f to a file that it once left, if the buggy code stands there again and
// not where f is. That file may be fully reviewed, so that no finder would report it anew.
func (m *mover) followBack(f *state.Finding) {
	if len(f.Former) == 0 {
		return
	}
	if _, here := m.seenIn(f, f.File); here {
		return
	}
	for _, file := range f.Former {
		if r, ok := m.seenIn(f, file); ok {
			m.relocate(f, file, &r)
			return
		}
	}
}

// seenIn returns f's lines in a file that has exactly the version, or the function, in which the bug was seen.
func (m *mover) seenIn(f *state.Finding, file string) (source.Range, bool) {
	text := m.tree.Source(file)
	for _, marks := range buggyCode(f) {
		for _, c := range marks {
			if block, ok := text.Find(c.Print, c.Line); ok && stands(c, text) {
				if r, ok := source.Find(slice(text.Lines, block), f.Print, 1); ok {
					return source.Range{Start: block.Start + r.Start - 1, End: block.Start + r.End - 1}, true
				}
			}
		}
	}
	for _, s := range f.Sightings {
		if s.Version != "" && s.Version == m.tree.Version(file) {
			return source.Range{Start: s.Line, End: max(s.Line, s.EndLine)}, true
		}
	}
	return source.Range{}, false
}

// within returns where f's lines are in the new version of their file.
func (m *mover) within(f *state.Finding) source.Range {
	r, intact := m.tree.Follow(f.Version, f.File, Lines(f))
	now := m.tree.Source(f.File)
	if intact && source.Fingerprint(now.Lines, r) == f.Print {
		return r
	}
	found, ok := now.Find(f.Print, r.Start)
	if !ok {
		// r is all that replaced its lines, which may be much more than they were.
		if in, quoted := source.Locate(slice(now.Lines, r), f.Snippet, source.Range{Start: 1, End: 1}); quoted && r.Len() > Lines(f).Len() {
			return source.Range{Start: r.Start + in.Start - 1, End: r.Start + in.End - 1}
		}
		return r
	}
	// The same text may stand, correctly, elsewhere in the file. Take the copy that
	// was found only if the counts say that f's own lines moved or came back.
	old, known := m.tree.OldSource(f.Version)
	others := old.Count(f.Print)
	if source.Fingerprint(old.Lines, Lines(f)) == f.Print {
		others--
	}
	if !known || now.Count(f.Print) > others {
		return found
	}
	return r
}

// at reports whether f's own lines stand anywhere in a file.
func (m *mover) at(f *state.Finding, file string) bool {
	_, ok := m.tree.Source(file).Find(f.Print, f.Line)
	return ok
}

func (m *mover) holdsFunction(f *state.Finding, file string) bool {
	return m.at(f, file) && (slices.Contains(f.Former, file) || slices.ContainsFunc(f.Code, func(c state.Mark) bool {
		return c.File == f.File && stands(c, m.tree.Source(file))
	}))
}

// relocate moves f, whose function now stands in another file, and the marks of that function.
// With no lines given, it looks for them.
func (m *mover) relocate(f *state.Finding, file string, to *source.Range) {
	text, near := m.tree.Source(file), f.Line
	eachMarks(f, func(marks []state.Mark, removed bool) {
		for i, c := range marks {
			if r, ok := text.Find(c.Print, c.Line); ok && c.File == f.File && !removed {
				marks[i].File, marks[i].Line, marks[i].Version = file, r.Start, m.tree.Version(file)
				near = r.Start
			} else if c.File == f.File && removed {
				marks[i].File = file
			}
		}
	})
	r, _ := text.Find(f.Print, near)
	if to != nil {
		r, f.Print = *to, source.Fingerprint(text.Lines, *to)
	}
	f.Former = append(slices.DeleteFunc(slices.Clone(f.Former), func(s string) bool { return s == file }), f.File)
	f.File, f.Line, f.EndLine, f.Version = file, r.Start, r.End, m.tree.Version(file)
}

func eachMarks(f *state.Finding, visit func(marks []state.Mark, removed bool)) {
	visit(f.Code, false)
	for _, d := range f.Decisions {
		visit(d.RestsOn, false)
		visit(d.Removed, true)
	}
	for _, a := range f.Attempts {
		visit(a.Code, false)
	}
}
