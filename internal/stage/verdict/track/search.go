package track

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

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
	homes, quote := m.homes(f), source.NewQuote(f.Snippet)
	for _, w := range homes {
		if r, ok := w.passages().Locate(quote); ok {
			m.moveTo(f, Place{w.file, r})
			return
		}
	}
	if len(lines) > 0 && (!m.functionGone(f) || f.Status != state.Open && m.Holding(f) != nil) {
		return
	}
	if p, ok := mostSimilar(f, homes); ok {
		m.moveTo(f, p)
	}
}

func (m *mover) moveTo(f *state.Finding, p Place) {
	if p.File == f.File {
		f.Line, f.EndLine = p.Range.Start, p.Range.End
	} else {
		m.relocate(f, p.File, &p.Range)
	}
}

// functionGone reports whether f's file no longer has a function of the name that f was last seen in.
func (m *mover) functionGone(f *state.Finding) bool {
	for _, c := range f.Code {
		old, _ := m.tree.OldSource(c.Version)
		if r, ok := old.Find(c.Print, c.Line); ok && c.File == f.File {
			name := functionName(slice(old.Lines, r))
			return name != "" && name != functionName(m.function(f))
		}
	}
	return false
}
