// Package brief words the few things that a reader needs of a finding, for the views that lay them out themselves.
// Its text is not yet safe for any of them.
package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// A Part is some text under a label.
type Part struct{ Label, Text string }

// Place returns a finding's address, with its cell if it is in a notebook.
func Place(f *state.Finding) string {
	if f.Cell > 0 {
		return fmt.Sprintf("%s, cell %d", f.Key(), f.Cell)
	}
	return f.Key()
}

// Suggestion returns the change that the ruling on a finding suggests, or "".
func Suggestion(f *state.Finding) string {
	if d := f.Ruling(); d != nil {
		return strings.TrimSpace(d.Suggestion)
	}
	return ""
}

// Analysis returns the long prose about a finding. It leaves out the suggested change.
func Analysis(f *state.Finding) (parts []Part) {
	if strings.TrimSpace(f.Description) != "" && f.Description != f.Title {
		parts = append(parts, Part{"Why", f.Description})
	}
	if d := f.Ruling(); d != nil {
		ruling := *d
		ruling.Suggestion = ""
		parts = append(parts, Part{"Verdict", string(d.By) + ": " + render.Decision(ruling)})
	}
	return parts
}

// Mates returns the other members of each finding's entry, by id.
func Mates(entries []order.Entry) map[string][]*state.Finding {
	mates := map[string][]*state.Finding{}
	for _, e := range entries {
		members := append([]*state.Finding{e.Finding}, e.Also...)
		for i, f := range members {
			mates[f.ID] = slices.Concat(members[:i], members[i+1:])
		}
	}
	return mates
}

// Names returns findings a line each.
func Names(findings []*state.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.ID+" "+Place(f)+": "+text.Line(f.Title))
	}
	return strings.Join(lines, "\n")
}
