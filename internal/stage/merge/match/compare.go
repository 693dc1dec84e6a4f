package match

import (
	"math"
	"slices"
	"strings"
)

// Thresholds say how alike two wordings must be, as a cosine.
type thresholds struct {
	sure  float64 // to merge two reports on one place
	doubt float64 // to ask about two reports anywhere; half of it is enough on one place
}

// standard is what the labelled reports give; docs/measurements.md has the method.
var standard = thresholds{sure: 0.65, doubt: 0.4}

const (
	restated = 0.85 // so alike that one report only repeats the other
	slack    = 0.1  // how far one of a finding's reports may fall short
	reach    = 3    // lines between two reports on one place
)

// A profile is a report made ready for comparing.
type profile struct {
	session, file string
	start, end    int
	code          string // the snippet without white space
	moved         bool   // that code no longer stands there
	titleTerms    []term
	title, all    vector
	bare          bool // it has only a title
}

func newProfile(r Report) *profile {
	title, description, scenario := terms(r.Title), terms(r.Description), terms(r.Scenario)
	return &profile{
		session:    r.Session,
		file:       r.File,
		start:      r.Line,
		end:        max(r.Line, r.EndLine),
		code:       strings.Join(strings.Fields(r.Snippet), ""),
		moved:      r.Moved,
		titleTerms: title,
		title:      newVector(title),
		all:        newVector(title, description, scenario),
		bare:       len(description)+len(scenario) == 0,
	}
}

func (p *profile) likeness(q *profile) float64 {
	if p.bare || q.bare {
		return p.title.cosine(q.title)
	}
	return p.all.cosine(q.all)
}

// gap is the distance in lines between two reports on one file: 0 if they overlap.
func (p *profile) gap(q *profile) int { return max(0, p.start-q.end, q.start-p.end) }

// near reports whether two reports are on one place.
func (p *profile) near(q *profile) bool { return p.file == q.file && p.gap(q) <= reach }

// A fit says how well a report suits a finding.
type fit struct {
	same   bool
	doubt  bool
	margin float64 // likeness beyond what a doubt needs; ranks the findings
	gap    int     // ranks the findings that tie
}

// compare compares p with each report of f, and not just the most similar, so that a
// report which resembles two bugs cannot join them together.
func (t thresholds) compare(p *profile, f *finding) fit {
	var (
		sum, count    float64
		best, worst   = 0.0, 1.0
		gap           = math.MaxInt
		here          bool // p is on f's place, or on the code that left it
		moved         bool // some of f's code has left its place
		twin, repeats bool
		titled        bool // some title shares a word with p's
	)
	hasText := slices.ContainsFunc(f.reports, func(q *profile) bool { return !q.bare })
	for _, q := range f.reports {
		likeness, sameCode := p.likeness(q), p.code != "" && p.code == q.code
		if p.file == q.file {
			gap = min(gap, p.gap(q))
			repeats = repeats || p.gap(q) == 0 && likeness >= restated
		}
		here = here || p.near(q) || sameCode && q.moved
		moved = moved || q.moved
		twin = twin || sameCode && !q.moved
		titled = titled || p.title.dot(q.title) > 0
		best = max(best, likeness)
		// A title alone says too little to speak against a fuller report.
		if !q.bare || !hasText {
			sum, count, worst = sum+likeness, count+1, min(worst, likeness)
		}
	}
	need, floor := restated, t.doubt
	if here {
		need, floor = t.sure, t.doubt/2
	}
	if repeats && titled {
		return fit{same: true, doubt: true, margin: best - floor}
	}
	// The same code in a second place is a second bug: fixing one leaves the other.
	twin = twin && gap > 0
	// Two places may hold one kind of bug in the same words, so wording alone merges nothing.
	placed := (here || moved) && !twin
	mean := sum / count
	return fit{
		same:   placed && titled && mean >= need && worst >= need-slack,
		doubt:  best >= floor && (moved || !twin),
		margin: mean - floor,
		gap:    gap,
	}
}
