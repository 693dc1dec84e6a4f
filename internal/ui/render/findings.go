package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

const (
	detailed   = 20 // findings that the end of a run tells in full
	listedRows = 20 // findings that get one line, before the rest are only counted
	widestKey  = 36
)

// PriorityStyle returns the style of a finding's priority.
func PriorityStyle(f *state.Finding) Style {
	switch {
	case !f.Live():
		return Dim
	case f.Priority == state.Critical:
		return Red
	case f.Priority == state.High:
		return Bold + ";" + Yellow
	case f.Priority == state.Medium:
		return Yellow
	}
	return Plain
}

// Level returns how an editor is to mark a finding: "error", "warning" or "info".
func Level(f *state.Finding) string {
	switch {
	case f.Priority.Blocks():
		return "error"
	case f.Priority == state.Medium || f.Waits == state.ForPerson:
		return "warning"
	}
	return "info"
}

// Standing says in a few words what sets a finding apart from a plain open one, or "".
func Standing(f *state.Finding) string {
	switch {
	case f.Absent:
		return "not in this tree"
	case f.Status != state.Open:
		return string(f.Status)
	case f.Changed:
		return "code changed"
	case f.Waits != "":
		return "waits for a " + string(f.Waits)
	}
	return ""
}

// Rating says how grave and how sure a finding is, and who says so.
func Rating(f *state.Finding) string {
	parts := []string{string(f.Severity) + " " + string(f.Confidence), text.Count(f.Hits, "hit")}
	if f.LintOnly() {
		parts[1] = f.Lint.Linter
	}
	if d := f.Ruling(); d != nil && d.By == state.ByVote {
		parts = append(parts, fmt.Sprintf("voted %d to %d", d.For, d.Against))
	} else if f.Confirmed {
		parts = append(parts, "confirmed")
	}
	if f.Cell > 0 {
		parts = append(parts, fmt.Sprint("cell ", f.Cell))
	}
	if standing := Standing(f); standing != "" {
		parts = append(parts, standing)
	}
	return strings.Join(parts, ", ")
}

// Tally counts findings: the open ones by priority, the others by status.
func Tally(findings []*state.Finding) string {
	open, byPriority, closed := 0, map[state.Priority]int{}, map[state.Status]int{}
	for _, f := range findings {
		if f.Live() {
			open++
			byPriority[f.Priority]++
		} else if !f.Absent {
			closed[f.Status]++
		}
	}
	var levels []string
	for _, priority := range slices.Backward(state.Priorities()) {
		if n := byPriority[priority]; n > 0 {
			levels = append(levels, text.Number(n)+" "+strings.ToLower(string(priority)))
		}
	}
	line := "No open finding"
	if open > 0 {
		line = text.Count(open, "open finding") + ": " + strings.Join(levels, ", ")
	}
	if others := counts(closed, state.Statuses()); others != "none" {
		line += "; " + others
	}
	return line
}

// openFindings writes the serious findings with their scenarios, and the rest a line each.
func (p *Printer) openFindings(findings []*state.Finding) {
	if len(findings) == 0 {
		return
	}
	var rest []*state.Finding
	told := 0
	for _, f := range findings {
		switch {
		case !f.Live():
		case told < detailed && (f.Priority.Blocks() || f.Waits == state.ForPerson):
			told++
			p.Line(PriorityStyle(f).Pad(string(f.Priority), labelWidth), Bold.Of(f.Key()), Dim.Of("  "+f.ID+"  "+Rating(f)))
			p.field("", f.Title)
			if f.Scenario != "" {
				p.Hang(Plain.Pad("", labelWidth), Dim.Of(text.Line(f.Scenario)))
			}
			p.Line()
		default:
			rest = append(rest, f)
		}
	}
	p.rows(rest[:min(len(rest), listedRows)], nil)
	if more := len(rest) - listedRows; more > 0 {
		p.Line(Dim.Of(fmt.Sprintf("and %s more; `bugbot state --status open` lists them all", text.Number(more))))
	}
	if len(rest) > 0 {
		p.Line()
	}
	p.Line(Plain.Of(Tally(findings)))
	p.Line()
}

// rows writes findings a line each. Those that inScope lacks are marked, unless it is nil.
func (p *Printer) rows(findings []*state.Finding, inScope map[*state.Finding]bool) {
	keys, width := p.addresses(findings)
	for i, f := range findings {
		standing := Standing(f)
		if standing == "" && inScope != nil && !inScope[f] {
			standing = "outside the scope"
		}
		if standing != "" {
			standing = "[" + standing + "] "
		}
		if f.Cell > 0 {
			standing += fmt.Sprintf("cell %d: ", f.Cell)
		}
		p.Row(PriorityStyle(f).Pad(string(f.Priority), labelWidth), Dim.Of(f.ID+"  "), Plain.Pad(keys[i], width), Cyan.Of("  "+standing), Plain.Of(f.Title))
	}
}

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
