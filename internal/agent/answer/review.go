package answer

import (
	"encoding/json"
	"errors"
	"strings"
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
// one at a time, as a JSON object each, so that they outlive a time limit.
func ParseFindingLines(text string) (Findings, error) {
	whole, err := ParseFindings(text)
	r, unread := read(text, "findings")
	if err == nil || unread != nil || r.damage != nil || len(whole.Reports) == 0 {
		return whole, err
	}
	var all Findings
	for _, o := range r.candidates {
		part := decodeFindings(&o)
		if o.err != nil {
			return whole, o.err
		}
		all.Reports, all.Unread = append(all.Reports, part.Reports...), append(all.Unread, part.Unread...)
	}
	for _, o := range r.others {
		if isReport(o) {
			report, err := decodeReport(o)
			if err != nil {
				return whole, err
			}
			all.Reports = append(all.Reports, report)
		}
	}
	all.Reports = distinct(all.Reports)
	return all, nil
}
