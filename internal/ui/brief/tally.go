package brief

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// Tally counts findings as the Findings gate does: one that waits is not yet counted under its priority.
func Tally(findings []*state.Finding) string {
	open, n := 0, map[string]int{}
	for _, f := range findings {
		switch {
		case f.Live():
			open++
			n[countedAs(f)]++
		case !f.Absent:
			n[string(f.Status)]++
		}
	}
	var levels, closed []string
	add := func(to *[]string, name string) {
		if n[name] > 0 {
			*to = append(*to, text.Number(n[name])+" "+strings.ToLower(name))
		}
	}
	for _, priority := range slices.Backward(state.Priorities()) {
		add(&levels, string(priority))
	}
	add(&levels, waiting(state.ForPerson))
	add(&levels, waiting(state.ForJudge))
	for _, status := range state.Statuses() {
		add(&closed, string(status))
	}
	line := "No open finding"
	if open > 0 {
		line = text.Count(open, "open finding") + ": " + strings.Join(levels, ", ")
	}
	if len(closed) > 0 {
		line += "; " + strings.Join(closed, ", ")
	}
	return line
}

func countedAs(f *state.Finding) string {
	if f.Waits == "" || f.Waits == state.ForJudge && f.Priority.Blocks() && f.Confirmed && f.Changed {
		return string(f.Priority)
	}
	return waiting(f.Waits)
}

func waiting(w state.Wait) string { return "waiting for a " + string(w) }
