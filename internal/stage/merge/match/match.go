// Package match decides which reports describe the same bug.
//
// A wrong merge hides a bug while a duplicate costs only a glance. So reports are merged
// only when both their place and their wording agree. Any other pair that may be one bug
// is kept apart and named as a doubt, for a model to settle. docs/matching.md has the rules.
package match

import (
	"cmp"
	"regexp"
	"slices"
)

// maxDoubts bounds the doubts of one report, as each takes up part of a session.
const maxDoubts = 3

// A Report is one claim of a defect, at the lines where its code stands now.
type Report struct {
	Session       string // who made it; empty if that is not known
	File          string
	Line, EndLine int
	Title         string
	Description   string
	Scenario      string
	Snippet       string
	Moved         bool // for a known report: its snippet no longer stands at its place
}

// A Result says where one report belongs.
type Result struct {
	Finding string   // empty for a new bug
	Doubts  []string // for a new bug, the findings that may yet be the same, likeliest first
}

// Assign matches the reports of one session with the findings added so far, and
// returns one result for each. It changes nothing. Two reports of one session are
// two bugs: no two get the same finding, and none gets or doubts a finding that
// holds another report of its session.
func (x *Index) Assign(reports []Report) []Result {
	type pair struct {
		report  int
		finding string
		fit
	}
	var pairs []pair
	for i, r := range reports {
		p := newProfile(r)
		for _, f := range x.candidates(p) {
			if fit := x.thresholds.compare(p, f); fit.same || fit.doubt {
				pairs = append(pairs, pair{i, f.id, fit})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.margin, a.margin), cmp.Compare(a.gap, b.gap), cmp.Compare(a.finding, b.finding))
	})

	results := make([]Result, len(reports))
	taken := map[string]bool{}
	for _, p := range pairs {
		if r := &results[p.report]; p.same && r.Finding == "" && !taken[p.finding] {
			r.Finding, taken[p.finding] = p.finding, true
		}
	}
	for _, p := range pairs {
		if r := &results[p.report]; r.Finding == "" && !taken[p.finding] && len(r.Doubts) < maxDoubts {
			r.Doubts = append(r.Doubts, p.finding)
		}
	}
	return results
}

// ornament is what linters write and people do not: a rule's name before the
// message, and the import path or receiver before a name.
var ornament = regexp.MustCompile(`^[\w-]+: |[\w./-]+\.\b`)

// TakesOver reports whether the agent's report r is about the linter's finding,
// whose Title is the linter's message. The report must cover the linted line and
// use most of the message's words. Any report on that line may use the names in
// its code, so it must also use half of the words that are not such names.
func TakesOver(lint, r Report) bool {
	l, p := newProfile(lint), newProfile(r)
	if l.file != p.file || l.gap(p) > 0 {
		return false
	}
	code := newVector(terms(lint.Snippet), terms(r.Snippet))
	var all, allUsed, plain, plainUsed int
	for _, t := range terms(ornament.ReplaceAllString(lint.Title, " ")) {
		used := 0
		if p.all.has(t) {
			used = 1
		}
		all, allUsed = all+1, allUsed+used
		if !code.has(t) {
			plain, plainUsed = plain+1, plainUsed+used
		}
	}
	return 2*allUsed > all && 2*plainUsed >= plain
}
