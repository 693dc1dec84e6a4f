// Package recipe has the short, fixed ways to review: which finders are asked, and how their findings are judged.
package recipe

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/find"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// A Spec is how one recipe uses the stages.
type Spec struct {
	Finders int  // for each part, at least
	Later   int  // sessions after the finders, as an estimate
	Votes   bool // voters judge, and not a skeptic and a referee

	advises bool // it gives no verdicts, and its sessions have time limits of their own
	steps   func(*Run, context.Context) error
}

// Specs are the recipes, by name.
var Specs = map[string]Spec{
	"lite":    {Finders: FirstWave, Later: votingSessions, Votes: true, steps: (*Run).lite},
	"deep":    {Finders: FirstWave + dryAnalysts, Later: votingSessions, Votes: true, steps: (*Run).deep},
	"referee": {Finders: 1, Later: 2, steps: (*Run).refereed},
	"collab":  {Finders: 1, Later: 2, advises: true, steps: (*Run).collab},
}

// A Run is one review by a recipe.
type Run struct {
	Spec Spec
	*find.Finder
	Judge *judge.Judge

	parts []batch.Part

	mu       sync.Mutex
	report   Report
	reported map[string]bool // ids
	judged   map[string]bool
}

// Do takes the recipe's steps. A step that fails is part of the report, and no error.
func (r *Run) Do(ctx context.Context) error {
	r.parts = (&find.Planner{View: r.View}).Parts()
	r.reported, r.judged = map[string]bool{}, map[string]bool{}
	for _, file := range r.View.Selection.TooLarge {
		_ = r.fail("the review of "+file, errors.New("it is over the limit for a source file"))
	}
	r.Judge.Minor = true
	r.Judge.Report = func(c merge.Change) {
		merged := len(c.Finding.Aliases) > len(c.Before.Aliases) // which brings old decisions along
		if !merged && len(c.Finding.Decisions) > len(c.Before.Decisions) {
			r.mu.Lock()
			r.judged[c.Finding.ID] = true
			r.mu.Unlock()
		}
		r.Observer.FindingChanged(c)
	}
	if err := cmp.Or(r.ReadLints(), r.Observer.Began(stage.Review)); err != nil {
		return err
	}
	return cmp.Or(r.Spec.steps(r, ctx), ctx.Err())
}

// among returns how many of a finding's ids, those merged into it included, are in a set.
func among(set map[string]bool, f *state.Finding) (n int) {
	for _, id := range append([]string{f.ID}, f.Aliases...) {
		if set[id] {
			n++
		}
	}
	return n
}

// ours reports whether a finding is for this review to judge: one that it reported, or a serious one in scope that waits.
func (r *Run) ours(f *state.Finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return among(r.reported, f) > 0 || f.Waits == state.ForJudge && r.View.Counts(f)
}

// findJob returns the job of a finder, and a function that says afterwards whether it found anything new.
func (r *Run) findJob(f find.Task) (job session.Job, foundNew func() bool) {
	fresh := false
	f.Found = func(c merge.Change) {
		fresh = fresh || c.Finding.Live() && (c.Before == nil || c.Before.LintOnly())
		r.mu.Lock()
		defer r.mu.Unlock()
		r.report.Counts.Reports++
		r.reported[c.Finding.ID] = true
	}
	return r.Job(f), func() bool { return fresh }
}

// fail notes a step that was given up on. It returns err if that should end the review.
func (r *Run) fail(step string, err error) error {
	if err == nil || session.IsStop(err) || errors.Is(err, context.Canceled) {
		return session.FirstFatal([]error{err})
	}
	failed := Step{step, errors.Is(err, session.ErrTimedOut), session.ScrubPaths(err.Error(), r.View.Repo.Root)}
	if failed.TimedOut && r.Spec.advises {
		failed.Reason = session.ScrubPaths(fault.CauseOf(err), r.View.Repo.Root) // no --timeout raises the recipe's own limits
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Failed = append(r.report.Failed, failed)
	return nil // an error of bugbot's own has halted the pool, and the run ends on it
}

// survivors returns copies of this review's findings that are still open, worst first.
func (r *Run) survivors(keep func(*state.Finding) bool) (findings []*state.Finding, err error) {
	err = r.Store.View(func(s *state.State) {
		for _, f := range s.Sorted() {
			if f.Live() && r.ours(f) && keep(f) {
				findings = append(findings, f.Clone())
			}
		}
	})
	return findings, err
}
