package answer

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
)

var critiques = []string{"approve", "revise", "reject"}

// SummarySchema is the schema of a match session that also writes a summary.
func SummarySchema() json.RawMessage {
	return json.RawMessage(objectOf(property{"groups", listOf(listOf(textSchema))}, property{"summary", textSchema}))
}

// ParseSummary returns the summary that stands beside the groups of an answer, or "".
func ParseSummary(text string) string {
	summary, _ := parse(text, "groups", func(o *object) string { return o.text("summary") })
	return summary
}

// ParsePlan reads the answer of a plan session.
func ParsePlan(text string) (string, error) {
	plan, err := parse(text, "plan", func(o *object) string { return o.verbatim("plan") })
	if err == nil && strings.TrimSpace(plan) == "" {
		err = errors.New(`"plan" is empty`)
	}
	return strings.TrimSpace(plan), err
}

// A Critique is the answer of a critic.
type Critique struct {
	Verdict string // approve, revise or reject
	Reason  string
}

// ParseCritique reads the answer of a critic.
func ParseCritique(text string) (Critique, error) {
	return parse(text, "verdict", func(o *object) Critique {
		return Critique{Verdict: o.choice("verdict", critiques), Reason: o.text("reason")}
	})
}

// ParseFindingLines is [ParseFindings] for a session that may give its findings
// one at a time, as a line of JSON each, so that they outlive a time limit.
func ParseFindingLines(text string) (Findings, error) {
	whole, err := ParseFindings(text)
	if err == nil || len(text) > agent.MaxAnswer {
		return whole, err
	}
	var all Findings
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "{") {
			continue
		}
		if isReport(newObject(line)) {
			line = `{"findings":[` + line + `]}`
		}
		part, lineErr := ParseFindings(line)
		if lineErr != nil {
			return whole, err
		}
		all.Reports, all.Unread = append(all.Reports, part.Reports...), append(all.Unread, part.Unread...)
	}
	if all.Reports = distinct(all.Reports); len(all.Reports) == 0 || len(all.Reports) < len(whole.Reports) {
		return whole, err
	}
	return all, nil
}
