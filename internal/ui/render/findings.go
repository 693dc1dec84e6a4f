package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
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
