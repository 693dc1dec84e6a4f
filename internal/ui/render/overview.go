package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
	"github.com/bugbot/bugbot/triggers"
)

const (
	fewestRows  = 3 // findings listed on even the smallest terminal
	promptLines = 1 // left free for the shell
)

// Overview writes the screen of `bugbot state`, with these findings listed.
// Unless all is set, it lists only as many as fit on a terminal with the rest.
func (p *Printer) Overview(r *bugbot.Result, listed []*state.Finding, all bool) {
	entries := order.Entries(listed)
	rows, whole, brief := len(entries), order.Whole, false
	write := func(p *Printer) { p.overview(r, entries, rows, whole, brief) }
	fits := func() bool { return all || p.height == 0 || p.measure(write) <= p.height-promptLines }
	if !all {
		rows = min(rows, max(listedRows, p.height))
	}
	brief = !fits()
	for rows > fewestRows && !fits() {
		rows--
	}
	for whole > 0 && !fits() {
		whole--
	}
	for rows < len(entries) && brief { // lines may have come free
		if rows++; !fits() {
			rows--
			break
		}
	}
	write(p)
}

func (p *Printer) overview(r *bugbot.Result, entries []order.Entry, rows, whole int, brief bool) {
	s, shown := r.State, *r
	field := p.field
	if brief {
		shown.Gates.Tests.Output = ""
		field = func(label, text string) { p.Row(Dim.Pad(label, labelWidth), Plain.Of(text)) }
	}
	p.Verdict(&shown)
	p.Line()
	p.triggers(r.Gates)
	if used := r.Gates.Angles.Used; len(used) > 0 {
		field("Angles", strings.Join(used, ", "))
	}
	if last := s.LastRun; last.Number > 0 {
		field("Spent", Spend(s.Spent())+byRole(s))
		field("Last run", fmt.Sprintf("%s on %s, %s", last.Verdict, last.Scope, last.Started.Local().Format("2 Jan 15:04")))
	}
	p.Line()

	inScope := make(map[*state.Finding]bool, len(r.Findings))
	for _, f := range r.Findings {
		inScope[f] = true
	}
	p.Line(Bold.Of(Tally(r.Findings)))
	spaced := p.entries(entries[:rows], whole, inScope) && rows > 0
	more := 0
	for _, e := range entries[rows:] {
		more += 1 + len(e.Also)
	}
	if more > 0 {
		p.Line(Dim.Of(fmt.Sprintf("and %s more; --status open lists them all", text.Number(more))))
	}
	if next := NextStep(r); next != "" {
		if !spaced {
			p.Line()
		}
		p.Hang(Bold.Of("Next: "), Plain.Of(next))
	}
}

func (p *Printer) triggers(g state.Gates) {
	line := []Span{Dim.Pad("Triggers", labelWidth)}
	for _, t := range triggers.All() {
		if g.Files == 0 || slices.Contains(g.Triggers.Missing, t) {
			line = append(line, Dim.Of("✗"+string(t)+" "))
		} else {
			line = append(line, Green.Of("✓"), Plain.Of(string(t)+" "))
		}
	}
	p.Line(line...)
}

func byRole(s *state.State) string {
	var parts []string
	for _, role := range slices.Sorted(maps.Keys(s.Spend)) {
		part := fmt.Sprintf("%s %s", role, text.Number(s.Spend[role].Sessions))
		if cost := text.Dollars(s.Spend[role].Cost, s.Spend[role].EstimatedCost); cost != "" {
			part += " for " + cost
		}
		parts = append(parts, part)
	}
	if len(parts) < 2 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
