package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

const (
	listedRows = 20 // lesser entries that are listed, before the rest are only counted
	widestKey  = 36
	shortText  = 240 // bytes of a scenario, a proof or a suggestion in a list
)

// openFindings writes the open findings and their tally.
func (p *Printer) openFindings(findings []*state.Finding) {
	if len(findings) == 0 {
		return
	}
	p.openEntries(findings)
	p.Line(Plain.Of(Tally(findings)))
	p.Line()
}

// openEntries lists the open findings. Of a long list it leaves out only lesser ones, and counts those.
func (p *Printer) openEntries(findings []*state.Finding) {
	var listed []order.Entry
	lesser, more := 0, 0
	for _, e := range order.Entries(findings) {
		switch {
		case !e.Live():
		case serious(e.Finding) || slices.ContainsFunc(e.Also, serious):
			listed = append(listed, e)
		case lesser < listedRows:
			lesser++
			listed = append(listed, e)
		default:
			more += 1 + len(e.Also)
		}
	}
	spaced := p.entries(listed, order.Whole, nil)
	if more > 0 {
		p.Line(Dim.Of(fmt.Sprintf("and %s more; `bugbot state --status open` lists them all", text.Number(more))))
	}
	if !spaced {
		p.Line()
	}
}

func serious(f *state.Finding) bool { return f.Priority.Blocks() || f.Waits == state.ForPerson }

// entries writes so many of the first entries whole, and the rest a line each. Findings that inScope lacks are
// marked, unless it is nil. It reports whether what follows needs no empty line before it.
func (p *Printer) entries(entries []order.Entry, whole int, inScope map[*state.Finding]bool) (spaced bool) {
	var heads []*state.Finding
	for _, e := range entries {
		heads = append(heads, e.Finding)
	}
	keys, width := p.addresses(heads)
	spaced = true
	for i, e := range entries {
		if i < whole && e.Live() && (serious(e.Finding) || e.Scenario != "" || e.Proof != nil || suggestion(e.Finding) != "") {
			if !spaced {
				p.Line()
			}
			p.whole(e, inScope)
			p.Line()
			spaced = true
			continue
		}
		f := e.Finding
		p.Row(PriorityStyle(f).Pad(string(f.Priority), labelWidth), Dim.Of(f.ID+"  "), Plain.Pad(keys[i], width), Cyan.Of("  "+marks(f, inScope)), Plain.Of(f.Title))
		p.members(e, inScope)
		spaced = false
	}
	return spaced
}

// whole writes what an author needs to act on an entry. The analysis is left to [Printer.Finding].
func (p *Printer) whole(e order.Entry, inScope map[*state.Finding]bool) {
	f, indent := e.Finding, Plain.Pad("", labelWidth)
	rating := Rating(f)
	if inScope != nil && !inScope[f] {
		rating += ", outside the scope"
	}
	p.Line(PriorityStyle(f).Pad(string(f.Priority), labelWidth), Bold.Of(f.Key()), Dim.Of("  "+f.ID+"  "+rating))
	p.Hang(indent, Plain.Of(short(f.Title)))
	if f.Scenario != "" {
		p.Hang(indent, Dim.Of(short(f.Scenario)))
	}
	if f.Proof != nil {
		p.Hang(indent, proofStyle(f.Proof).Of(short(f.Proof.String())))
		if f.Proof.Command != "" { // neither wrapped nor cut, so that it can be copied
			p.Line(indent, Dim.Of("$ "+f.Proof.Command))
		}
	}
	if change := suggestion(f); change != "" {
		p.Hang(Plain.Of(indent.Text+"Fix: "), Plain.Of(short(change)))
	}
	p.members(e, inScope)
}

// members names the other findings of an entry's group.
func (p *Printer) members(e order.Entry, inScope map[*state.Finding]bool) {
	keys, _ := p.addresses(e.Also)
	for i, f := range e.Also {
		p.Row(Plain.Pad("", labelWidth), Dim.Of("same edit: "+f.ID+"  "), PriorityStyle(f).Of(string(f.Priority)),
			Plain.Of("  "+keys[i]), Cyan.Of("  "+marks(f, inScope)), Plain.Of(f.Title))
	}
}

// rows writes findings a line each, in the order given.
func (p *Printer) rows(findings []*state.Finding) {
	entries := make([]order.Entry, len(findings))
	for i, f := range findings {
		entries[i].Finding = f
	}
	p.entries(entries, 0, nil)
}

// marks returns what goes before the title of a finding that has only a line.
func marks(f *state.Finding, inScope map[*state.Finding]bool) (marks string) {
	if standing := Standing(f); standing != "" {
		marks = "[" + standing + "] "
	} else if inScope != nil && !inScope[f] {
		marks = "[outside the scope] "
	}
	switch {
	case !f.Live() || f.Proof == nil:
	case f.Proof.Regression():
		marks += "[regression] "
	case f.Proof.Reproduced():
		marks += "[reproduced] "
	case f.Proof.Head != state.ProofFail:
		marks += "[not reproduced] "
	}
	if f.Cell > 0 {
		marks += fmt.Sprintf("cell %d: ", f.Cell)
	}
	return marks
}

func proofStyle(proof *state.Proof) Style {
	if proof.Reproduced() {
		return Cyan
	}
	return Dim
}

// suggestion returns the latest change that a binding decision proposed, or "".
func suggestion(f *state.Finding) string {
	for _, d := range slices.Backward(f.Decisions) {
		if d.Binding() && !d.Overruled && d.Suggestion != "" {
			return d.Suggestion
		}
	}
	return ""
}

func short(s string) string { return text.Clip(text.Line(s), shortText) }

// addresses returns the findings' addresses and the width of their column.
// If they would crowd the titles off a terminal, their folders are left out.
func (p *Printer) addresses(findings []*state.Finding) (keys []string, width int) {
	for _, f := range findings {
		keys = append(keys, Safe(f.Key()))
	}
	crowded := p.Width > 0 && slices.ContainsFunc(keys, func(key string) bool { return ansi.StringWidth(key) > p.Width/3 })
	for i, key := range keys {
		if slash := strings.LastIndex(key, "/"); crowded && slash >= 0 {
			keys[i] = "…" + key[slash:]
		}
		width = max(width, min(ansi.StringWidth(keys[i]), widestKey))
	}
	return keys, width
}
