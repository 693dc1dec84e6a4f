package recipe

import (
	"cmp"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

// A Report is what one review found and decided.
type Report struct {
	Findings, Unjudged     []string // ids, worst first
	Blocked                bool     // a blocker is confirmed
	Waiting                bool     // a possible blocker got no verdict
	Summary                string
	Plan, Critique, Reason string
	Failed                 []Step
	Notes                  []string
	Counts                 Counts
}

// A Step is a part of a review that was not done.
type Step struct {
	Step     string
	TimedOut bool
	Reason   string
}

// Counts are the figures of a review.
type Counts struct {
	Reports, Duplicates, Judged, Confirmed, Refuted, Preexisting, Unsure, OverBudget, Sessions int
}

// Report sums the review up, from the state that it left.
func (r *Run) Report(s *state.State) Report {
	report := &r.report
	report.Counts.Duplicates = report.Counts.Reports
	earlier := 0
	for _, f := range s.Sorted() {
		blocker := f.Live() && f.Priority.Blocks() && (f.Confirmed || r.View.Unjudged) && r.View.Counts(f)
		if !blocker && among(r.judged, f) == 0 && !r.ours(f) {
			continue
		}
		report.Findings = append(report.Findings, f.ID)
		report.Blocked = report.Blocked || blocker
		r.count(f)
		if f.Live() && f.Confirmed && (among(r.judged, f) == 0 || r.View.Tracker.Holding(f) == nil) {
			earlier++
		}
		if f.Live() && r.View.Tracker.Holding(f) == nil {
			report.Unjudged = append(report.Unjudged, f.ID)
			report.Waiting = report.Waiting || f.Severity >= state.S2 && !r.Spec.advises
		}
	}
	if len(report.Unjudged) > 0 { // otherwise later judges have made up for any that failed
		for _, role := range judge.Roles {
			for _, f := range r.Pool.Failures(role) {
				_ = r.fail("a "+string(role)+" session", f)
			}
		}
	}
	slices.SortStableFunc(report.Failed, func(a, b Step) int { return cmp.Compare(a.Step, b.Step) })
	report.Notes = r.notes(s)
	if earlier > 0 { // they are listed and can block, so the count includes them
		report.Counts.Confirmed += earlier
		report.Notes = append(report.Notes, text.Count(earlier, "finding")+" confirmed before this review")
	}
	return *report
}

func (r *Run) count(f *state.Finding) {
	c, judged := &r.report.Counts, among(r.judged, f)
	c.Duplicates -= min(1, among(r.reported, f))
	c.Judged += judged
	switch {
	case f.Status == state.Preexisting:
		c.Preexisting += judged
	case !f.Live():
		c.Refuted += judged
	case r.View.Tracker.Holding(f) == nil:
		if r.Judge.OverBudget(f.ID) {
			c.OverBudget++
		}
	case f.Confirmed:
		c.Confirmed += judged
	default:
		c.Unsure += judged
	}
}

func (r *Run) notes(s *state.State) (notes []string) {
	if r.View.Replay {
		notes = append(notes, "replayed answers")
	}
	if slices.ContainsFunc(s.Sessions, func(session state.Session) bool { return session.Run == r.Pool.Run && session.NoTools }) {
		notes = append(notes, "reviewed without tools")
	}
	if unread := r.View.Selection.Skipped; len(unread) > 0 {
		notes = append(notes, "could not read "+text.List(unread, 3))
	}
	return slices.Concat(notes, r.View.Doubts(s), s.Prepass.Notes)
}
