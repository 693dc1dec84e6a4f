package track

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// similarEnough is the share of its tokens that rewritten code must have in common with a finding's snippet.
const similarEnough = 0.6

// search moves a serious finding whose quoted code has left its place to where that code has been written since,
// whatever its layout and comments. If nothing is left of its place, similar code will do, and for a closed
// finding the same code under other names. A judge looks next.
func (m *mover) search(f *state.Finding) {
	if f.Severity < state.S2 || f.LintOnly() || f.Tree == m.tree.ID || len(bareCode(strings.Split(f.Snippet, "\n"))) < tellingLength {
		return
	}
	lines := m.tree.Text(f.File)
	if f.Status == state.Open && f.Print != "" && source.Fingerprint(lines, Lines(f)) == f.Print || quotedAt(f, lines) ||
		slices.ContainsFunc(f.Decisions, func(d state.Decision) bool { return m.counts(&d) && m.madeHere(f, &d) }) {
		return
	}
	places := m.homes(f)
	for _, p := range places {
		if r, ok := source.Locate(slice(m.tree.Text(p.File), p.Range), f.Snippet, source.Range{Start: 1, End: 1}); ok {
			m.moveTo(f, Place{p.File, source.Range{Start: p.Range.Start + r.Start - 1, End: p.Range.Start + r.End - 1}})
			return
		}
	}
	if len(lines) > 0 && (!m.functionGone(f) || f.Status != state.Open && m.Holding(f) != nil) {
		return
	}
	wanted, size := tokens(strings.Split(f.Snippet, "\n")), Lines(f).Len()
	best, score := Place{}, similarEnough
	for _, p := range places {
		for start := p.Range.Start; start <= p.Range.End; start++ {
			r := source.Range{Start: start, End: min(start+size-1, p.Range.End)}
			likeness := shared(wanted, tokens(slice(m.tree.Text(p.File), r)))
			if likeness > score && (f.Status == state.Open || hasShape(f, slice(m.tree.Text(p.File), source.Range{Start: start - size, End: r.End + size}))) {
				best, score = Place{p.File, r}, likeness
			}
		}
	}
	if best.File != "" {
		m.moveTo(f, best)
	}
}

func (m *mover) moveTo(f *state.Finding, p Place) {
	if p.File == f.File {
		f.Line, f.EndLine = p.Range.Start, p.Range.End
	} else {
		m.relocate(f, p.File, &p.Range)
	}
}

// homes returns where f's code may have gone: what has been written since it was last seen, and the files that it once left.
// Unless f is open or has just lost its file, only code that has had no review is searched, as each tree is searched before its review.
func (m *mover) homes(f *state.Finding) (places []Place) {
	edits, _ := m.tree.Since(f.Tree)
	byPath := map[string]tree.Edit{}
	for _, e := range edits {
		_, unseen := slices.BinarySearch(m.unseen(), e.Path)
		if unseen || f.Live() || !f.Absent && m.tree.Version(f.File) == "" {
			byPath[e.Path] = e
		}
	}
	files := nearest(f.File, slices.Sorted(maps.Keys(byPath)))
	for _, file := range files[:min(len(files), searchLimit)] {
		places = append(places, m.written(f, byPath[file])...)
	}
	for _, file := range f.Former {
		if lines := m.tree.Text(file); len(lines) > 0 {
			places = append(places, Place{file, source.Range{Start: 1, End: len(lines)}})
		}
	}
	return places
}

// written returns the stretches of code that an edit has put into its file. A generated
// file of another kind than f's, such as a report that quotes f, is no place for its code.
func (m *mover) written(f *state.Finding, e tree.Edit) (places []Place) {
	if file, _ := m.tree.File(e.Path); file.Reason == filekind.Generated && path.Ext(e.Path) != path.Ext(f.File) {
		return nil
	}
	lines := m.tree.Text(e.Path)
	hunks, known := m.tree.Hunks(e)
	if !known {
		hunks = source.Diff(nil, lines)
	}
	const joined = 2 // lines; a brace or a blank line that a diff happens to keep does not split a stretch
	for _, h := range hunks {
		r := source.Range{Start: h.NewStart, End: h.NewStart + h.NewLines - 1}
		if n := len(places) - 1; n >= 0 && h.NewLines > 0 && r.Start-places[n].Range.End <= joined+1 {
			places[n].Range.End = r.End
		} else if bareCode(slice(lines, r)) != "" {
			places = append(places, Place{e.Path, r})
		}
	}
	return places
}

// functionGone reports whether f's file no longer has a function of the name that f was last seen in.
func (m *mover) functionGone(f *state.Finding) bool {
	for _, c := range f.Code {
		old, _ := m.tree.Old(c.Version)
		if r, ok := source.Find(old, c.Print, c.Line); ok && c.File == f.File {
			name := functionName(slice(old, r))
			return name != "" && name != functionName(slice(m.tree.Text(f.File), source.Block(f.File, m.tree.Text(f.File), Lines(f))))
		}
	}
	return false
}

var token = regexp.MustCompile(`[\pL\pN]+|\S`)

func tokens(lines []string) (all []string) {
	for _, line := range lines {
		all = append(all, token.FindAllString(comment.ReplaceAllString(line, ""), -1)...)
	}
	slices.Sort(all)
	return all
}

// shared returns how much of two sorted lists is in both, from 0 to 1.
func shared(a, b []string) float64 {
	both := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := strings.Compare(a[i], b[j])
		if order == 0 {
			both++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return 2 * float64(both) / float64(max(1, len(a)+len(b)))
}
