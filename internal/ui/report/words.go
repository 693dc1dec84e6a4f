package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/brief"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

var (
	harms = map[state.Severity]string{
		state.S1: "minor", state.S2: "wrong behaviour or a crash", state.S3: "data loss, corruption or an access bypass",
	}
	certainties = map[state.Confidence]string{state.C1: "possible", state.C2: "probable", state.C3: "confirmed"}

	// gateQuestions say what each gate asks, by its name.
	gateQuestions = map[string]string{
		"Findings": "Is nothing serious left open?",
		"Triggers": "Was each kind of condition that sets off bugs looked for?",
		"Angles":   "Was each file read from enough points of view?",
		"Tests":    "Do the project's own tests pass?",
	}
)

// plainRating is the rating for a reader who does not know bugbot's codes.
func (f finding) plainRating() string {
	parts := []string{harms[f.Severity], certainties[f.Confidence]}
	if f.Confirmed {
		parts[1] = certainties[state.C3]
	}
	if f.LintOnly() {
		parts = append(parts, "reported by "+f.Lint.Linter)
	} else if f.Hits > 0 {
		parts = append(parts, "found by "+text.Count(f.Hits, "reviewer"))
	}
	if d := f.Ruling(); d != nil && d.By == state.ByVote {
		parts = append(parts, fmt.Sprintf("voted %d to %d", d.For, d.Against))
	}
	return dotted(parts...)
}

// standing says what sets a finding apart from a plain open one, and so why the gate may count it apart.
func (f finding) standing() string {
	parts := []string{render.Standing(f.Finding)}
	if f.Live() && f.Changed && f.Waits != "" {
		parts = append(parts, "waits for a "+string(f.Waits))
	}
	if f.outside {
		parts = append(parts, "outside the scope")
	}
	return dotted(parts...)
}

func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// message returns a finding as plain paragraphs, for a tool that shows it beside the code.
func (f finding) message() string {
	parts := []string{f.Title}
	add := func(label, text string) {
		if strings.TrimSpace(text) != "" && text != f.Title {
			parts = append(parts, label+": "+text)
		}
	}
	if f.Cell > 0 {
		add("Where", brief.Place(f.Finding))
	}
	add("Scenario", f.Scenario)
	if f.Proof != nil {
		parts = append(parts, f.Proof.String())
		add("Command", f.Proof.Command)
	}
	add("Suggested fix", brief.Suggestion(f.Finding))
	add("The same edit mends", brief.Names(f.mates))
	for _, part := range brief.Analysis(f.Finding) {
		add(part.Label, part.Text)
	}
	return strings.Join(append(parts, fmt.Sprintf("%s, %s, %s", f.ID, f.Priority, f.rating())), "\n\n")
}
