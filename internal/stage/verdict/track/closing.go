package track

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// maxEdits is how many edits a closing can rest on. Past that, it holds only for the code that it was made on.
const maxEdits = 64

// An edit is one changed stretch of a file, or with no hunk the whole of a file that is gone or cannot be compared.
type edit struct {
	file string
	old  *source.Text
	hunk *source.Hunk
}

// lines returns the edited lines with their two neighbours.
func (e edit) lines() source.Range {
	if e.hunk == nil {
		return source.Range{Start: 1, End: math.MaxInt32}
	}
	return source.Range{Start: e.hunk.NewStart - 1, End: e.hunk.NewStart + e.hunk.NewLines}
}

// close records in d what ended f's bug. Nobody knows which edit did, so that is all of them since the bug was
// last seen, unless a judge points at some. Judges cite the quoted lines whatever their reason, so those count
// only the second time, and if more than their names has changed.
func (k *Tracker) close(f *state.Finding, d *state.Decision, cited []Place) {
	d.Removed = append(d.Removed, k.removed(f)...)
	own := k.reported(f)
	if len(d.Removed) == 0 && d.By != state.ByLinter {
		d.RestsOn = k.Marks(slices.Concat(own, cited)...) // nothing tells when the bug is back, so any edit here calls for a new look
	}
	if f.Severity < state.S2 || d.Exact {
		return
	}
	// If it was refuted once, what keeps its code harmless may be an old guard, and no edit at all.
	if k.sameShape(f) && slices.ContainsFunc(f.Decisions, func(old state.Decision) bool { return old.Binding() && old.Call == state.CallRefuted }) {
		d.Uncited, d.RestsOn = true, append(d.RestsOn, k.Marks(cited...)...)
		k.Tree.Remember()
	}
	again := slices.ContainsFunc(f.Decisions, func(old state.Decision) bool { return k.counts(&old) && removal(&old) })
	pointed := cited
	if !again || k.sameShape(f) {
		pointed = slices.DeleteFunc(slices.Clone(cited), func(p Place) bool { return slices.ContainsFunc(own, p.overlaps) })
	}
	edits, known := k.editsSince(f)
	if slices.ContainsFunc(edits, func(e edit) bool { return slices.ContainsFunc(pointed, e.changes) }) {
		functions := k.functions(slices.Concat(own, cited))
		edits = slices.DeleteFunc(edits, func(e edit) bool { return !slices.ContainsFunc(functions, Place{e.file, e.lines()}.overlaps) })
	}
	switch {
	case known && len(edits) <= maxEdits:
		d.RestsOn = append(d.RestsOn, k.editMarks(edits)...)
	case again && (len(d.Removed) > 0 || len(pointed) > 0): // or it would be judged again after every edit, for ever
		d.RestsOn = k.Marks(slices.Concat(own, cited)...)
	default:
		d.Exact = true
	}
}

// sameShape reports whether f's function still has the quoted code.
func (k *Tracker) sameShape(f *state.Finding) bool {
	return hasShape(f, slices.Concat(k.function(f), shown.Code(f.File, k.Tree.Text(f.File), Lines(f))))
}

// hasShape reports whether lines have the code that f quotes, apart from names, layout and comments.
func hasShape(f *state.Finding, lines []string) bool {
	return strings.Contains(shape(lines), shape(strings.Split(f.Snippet, "\n")))
}

// shape returns bare code with "w" for each name.
func shape(lines []string) string {
	inName := false
	return strings.Map(func(c rune) rune {
		was := inName
		inName = c == '_' || unicode.IsLetter(c) || was && unicode.IsNumber(c)
		switch {
		case !inName:
			return c
		case was:
			return -1
		}
		return 'w'
	}, bareCode(lines))
}

// changes reports whether an edit wrote one of a place's lines.
func (e edit) changes(p Place) bool {
	return e.hunk != nil && p.overlaps(Place{e.file, source.Range{Start: e.hunk.NewStart, End: e.hunk.NewStart + e.hunk.NewLines - 1}})
}

func (k *Tracker) functions(places []Place) []Place {
	for i, p := range places {
		places[i].Range = k.block(p)
	}
	return places
}

// editsSince returns the edits since f was last seen, or false if that tree is not known here.
func (k *Tracker) editsSince(f *state.Finding) (edits []edit, known bool) {
	files, known := k.Tree.Since(f.Tree, f.File)
	for _, e := range files {
		edits = append(edits, k.editsIn(e)...)
	}
	return edits, known
}

func (k *Tracker) editsIn(e tree.Edit) []edit {
	known, _ := k.edits.Load(e)
	edits, ok := known.([]edit)
	if !ok {
		edits = []edit{{file: e.Path}}
		if old, readable := k.Tree.Old(e.Before); readable || e.Before == "" {
			edits = k.editsOf(e.Path, old)
		}
		k.edits.Store(e, edits)
	}
	return edits
}

// editsOf returns how a file differs from an earlier text in more than white space.
func (k *Tracker) editsOf(file string, old []string) (edits []edit) {
	now := k.Tree.Text(file)
	if len(now) == 0 {
		return []edit{{file: file}}
	}
	text := source.NewText(old)
	for _, h := range source.Diff(old, now) {
		before, after := old[h.OldStart-1:][:h.OldLines], now[h.NewStart-1:][:h.NewLines]
		all := source.Range{Start: 1, End: math.MaxInt32}
		if source.Fingerprint(before, all) != source.Fingerprint(after, all) || indentOf(file, before, all) != indentOf(file, after, all) {
			edits = append(edits, edit{file, text, &h})
		}
	}
	return edits
}

// editMarks marks what edits have made. Each mark takes in neighbouring lines until it stands
// only there, and did not before. Where no such stretch is found, it is the whole file.
func (k *Tracker) editMarks(edits []edit) (marks []state.Mark) {
	for _, e := range edits {
		m, now := state.Mark{File: e.file, Version: k.Tree.Version(e.file)}, k.Tree.Text(e.file)
		for context := 0; e.hunk != nil && context <= maxContext; context++ {
			r := e.lines()
			wide := mark(e.file, m.Version, now, source.Range{Start: r.Start - context, End: r.End + context}.Clamp(len(now)))
			if !stands(wide, e.old) && k.Tree.Source(e.file).Count(wide.Print) == 1 {
				m = wide
				break
			}
		}
		marks = append(marks, m)
	}
	return marks
}

// DecideFixed records a proven fix. before has the earlier text of each file that it changed. A test can pass
// for the wrong reason, so a fix that leaves f's function as it was, or removes it, needs a judge.
func (k *Tracker) DecideFixed(f *state.Finding, d state.Decision, before map[string][]string) {
	k.stamp(f, &d)
	var edits []edit
	for _, file := range slices.Sorted(maps.Keys(before)) {
		d.Removed = append(d.Removed, k.editedFrom(file, before[file])...)
		edits = append(edits, k.editsOf(file, before[file])...)
	}
	d.Exact, d.RestsOn = false, k.editMarks(edits)
	d.NeedsJudge = d.NeedsJudge || !k.mends(f, before[f.File])
	f.Absent = false
	f.Decisions = append(f.Decisions, d)
	k.Rate(f)
}

// mends reports whether the function that held f in an earlier text of its file is still there, with other statements.
func (k *Tracker) mends(f *state.Finding, old []string) bool {
	now := k.Tree.Text(f.File)
	at, found := source.Find(old, f.Print, f.Line)
	if !found || len(now) == 0 {
		return false
	}
	was := source.Block(f.File, old, at)
	moved, _ := source.Follow(source.Diff(old, now), at)
	before, after := slice(old, was), slice(now, source.Block(f.File, now, moved))
	return functionName(before) == functionName(after) && len(statements(after)) > 0 && bareCode(before) != bareCode(after)
}

// UnjudgedFix returns the fix of f's that stands in the tree and that no judge has ruled on, or nil.
func (k *Tracker) UnjudgedFix(f *state.Finding) *state.Decision {
	for i := range slices.Backward(f.Decisions) {
		if d := &f.Decisions[i]; k.counts(d) {
			if d.NeedsJudge && k.Intact(d.RestsOn) {
				return d
			}
			break
		}
	}
	return nil
}

// closingHolds reports whether the edit that d remembers is in the tree, and the bug's code has not come back.
func (k *Tracker) closingHolds(f *state.Finding, d *state.Decision) bool {
	switch {
	case d.NeedsJudge:
		return false
	case k.madeHere(f, d):
		return true
	case k.returned(f, d):
		d.Lapsed = true
		return false
	case d.Exact, f.Tree == k.Tree.ID, d.Rewritten && k.quoted(f), d.Uncited && k.lostACheck(d.Tree):
		return false
	case d.Lapsed:
		if slices.ContainsFunc(d.Removed, func(m state.Mark) bool { return k.Tree.Version(m.File) != m.Version }) {
			return false
		}
		d.Lapsed = false
	}
	return k.Intact(d.RestsOn)
}

// madeHere reports whether d was made on this very code.
func (k *Tracker) madeHere(f *state.Finding, d *state.Decision) bool {
	return d.Tree == k.Tree.ID || d.Code != "" && d.Version == k.Tree.Version(f.File) && d.Code == k.Tree.Code()
}

// quoted reports whether the code that f quotes stands at its place, however it is laid out.
func (k *Tracker) quoted(f *state.Finding) bool { return quotedAt(f, k.Tree.Text(f.File)) }

func quotedAt(f *state.Finding, lines []string) bool {
	const around = 3
	r := source.Range{Start: f.Line - around, End: f.EndLine + around}
	near := slices.Concat(slice(lines, r), shown.Code(f.File, lines, r))
	_, found := source.Locate(near, f.Snippet, source.Range{Start: 1, End: len(near)})
	return found
}

// upgrade ties the closings of the first release, which remember no edit, to the code that they were made on,
// and to the code at hand if that is what the release last reviewed.
func (m *mover) upgrade(f *state.Finding) {
	for i := range f.Decisions {
		d := &f.Decisions[i]
		if d.Code != "" || !d.Binding() || !removal(d) || d.By == state.ByLinter || f.Severity < state.S2 {
			continue
		}
		d.Exact, d.Code = true, "unknown"
		closed := f.Status == state.Fixed || f.Status == state.Resolved
		if d.Tree == m.tree.ID || closed && f.Tree != m.tree.ID && m.reviewed() {
			d.Code, d.Version = m.tree.Code(), m.tree.Version(f.File)
		}
	}
}

func (m *mover) lastReviewed() bool {
	for file, reviews := range m.state.Coverage {
		if len(reviews) > 0 && reviews[len(reviews)-1].Version != m.tree.Version(file) {
			return false
		}
	}
	return true
}
