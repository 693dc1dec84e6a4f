package track

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// dismissed reports whether f's lines are still those that d dismissed. The same text in
// another function is other code, unless the first function has only been renamed.
func dismissed(f *state.Finding, d *state.Decision, text *source.Text) bool {
	return d.Print == source.Fingerprint(text.Lines, Lines(f)) && (d.Owner == "" || d.Owner == owner(f, text) || text.Count(d.Owner) == 0)
}

// owner returns the fingerprint of the line that opens the function around f, or "" if f stands in none.
func owner(f *state.Finding, text *source.Text) (opening string) {
	lines := text.Lines
	above := source.Range{Start: text.Block(f.File, Lines(f)).Start, End: f.Line}
	least := -1
	for i, line := range slices.Backward(slice(lines, above)) {
		code := strings.TrimLeft(line, " \t")
		switch indent := len(line) - len(code); {
		case code == "":
		case least < 0:
			least = indent
		case indent < least && len(statements([]string{code})) > 0:
			least, opening = indent, source.Fingerprint(lines, source.Range{Start: above.Start + i, End: above.Start + i})
		}
	}
	return opening
}

// near reports whether a place is in a function in which f has been reported.
func (k *Tracker) near(f *state.Finding, p Place) bool {
	return slices.ContainsFunc(k.functions(k.reported(f)), p.overlaps)
}

// SameCode reports whether a place shares a line with what f, or one of its reports, is about.
func (k *Tracker) SameCode(f *state.Finding, p Place) bool {
	if slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool {
		_, intact := k.Tree.Follow(s.Version, s.File, source.Range{Start: s.Line, End: max(s.Line, s.EndLine)})
		return intact && p.overlaps(k.Where(f, s))
	}) {
		return true
	}
	return p.overlaps(Place{f.File, Lines(f)})
}

// Prints returns what a dismissal of f would rest on: its lines as they are, and the function that they are in.
func (k *Tracker) Prints(f *state.Finding) (lines, function string) {
	return source.Fingerprint(k.Tree.Text(f.File), Lines(f)), owner(f, k.Tree.Source(f.File))
}
