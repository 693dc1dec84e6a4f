package recipe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

const (
	// FirstWave is three scanners and two analysts.
	FirstWave = 5

	dryAnalysts = 3  // in a row that find nothing new end a deep review of a part
	maxAnalysts = 30 // on one part, however many still find bugs

	voteBudget     = 20                          // findings; an S3 one is judged even past it
	votingSessions = voteBudget*judge.Voters + 1 // at most, with the summary

	scannerLimit = 10 * time.Minute
	plannerLimit = 8 * time.Minute
	criticLimit  = 6 * time.Minute
)

// NoCritique is the critique of a plan that no critic has answered for.
const NoCritique = "no-verdict"

func (r *Run) lite(ctx context.Context) error { return r.voted(ctx, false) }
func (r *Run) deep(ctx context.Context) error { return r.voted(ctx, true) }

// voted runs the first wave on every part, with the vote following each finder as it ends.
func (r *Run) voted(ctx context.Context, deeper bool) error {
	r.Judge.Budget = voteBudget
	var g errgroup.Group
	// Minor findings wait for the last finder, so that they cannot use up the budget of graver ones yet to come.
	serious := func(f *state.Finding) bool { return f.Severity >= state.S2 && r.ours(f) }
	var matching sync.Mutex
	vote := func() {
		g.Go(func() error {
			matching.Lock()
			err := r.Judge.Match(ctx, r.ours)
			matching.Unlock()
			if err != nil {
				return err
			}
			return r.Judge.Run(ctx, func(f *state.Finding) bool { return serious(f) && len(f.Doubts) == 0 })
		})
	}
	change := r.View.Base != nil
	for rank, part := range r.parts {
		var wave sync.WaitGroup
		files := part.Files()
		for _, slot := range []angles.Angle{
			prompt.Scanner(1, files), prompt.Scanner(2, files), prompt.Scanner(3, files), prompt.Analyst(1, change), prompt.Analyst(2, change),
		} {
			job, _ := r.findJob(find.Task{Angle: slot, Part: part, Rank: rank})
			wait := r.Pool.Start(ctx, job)
			wave.Add(1)
			g.Go(func() error {
				defer wave.Done()
				defer vote()
				return r.fail(slot.Name+" on "+part.Subject(), wait()[0])
			})
		}
		if deeper {
			g.Go(func() error { wave.Wait(); return r.deepen(ctx, part, rank, vote) })
		}
	}
	if err := g.Wait(); err != nil {
		return err
	}
	if err := r.Judge.Run(ctx, r.ours); err != nil {
		return err
	}
	confirmed, err := r.survivors(func(f *state.Finding) bool { return f.Confirmed })
	if err != nil || len(confirmed) < 2 {
		return err
	}
	r.report.Summary, err = r.Judge.Sum(ctx, confirmed)
	return r.fail("the summary", err)
}

// deepen starts one analyst after another on a part, each told what is known, until three in a row find nothing new.
func (r *Run) deepen(ctx context.Context, part batch.Part, rank int, vote func()) error {
	for n, dry := 3, 0; dry < dryAnalysts; n++ {
		if n > maxAnalysts {
			return r.fail("the analysis of "+part.Subject(), fmt.Errorf("new findings were still coming after %d analysts", maxAnalysts))
		}
		f := find.Task{Angle: prompt.Analyst(n, r.View.Base != nil), Part: part, Rank: rank}
		err := r.Store.View(func(s *state.State) {
			for _, known := range s.Sorted() {
				if !known.LintOnly() && !known.Absent && scope.Touches(known, func(file string) bool { return slices.Contains(part.Files(), file) }) {
					f.Known = append(f.Known, known.Key()+": "+known.Title)
				}
			}
		})
		if err != nil {
			return err
		}
		job, foundNew := r.findJob(f)
		err = r.Pool.Do(ctx, job)
		vote()
		if err != nil {
			return r.fail(f.Angle.Name+" on "+part.Subject(), err)
		}
		dry++
		if foundNew() {
			dry = 0
		}
	}
	return nil
}

// everyPart runs one finder on each part, and matches what they report.
func (r *Run) everyPart(ctx context.Context, f find.Task, limit time.Duration) error {
	jobs := make([]session.Job, len(r.parts))
	for i, part := range r.parts {
		f.Part = part
		jobs[i], _ = r.findJob(f)
		jobs[i].Timeout = limit
	}
	for i, err := range r.Pool.Start(ctx, jobs...)() {
		if err := r.fail(f.Angle.Name+" on "+jobs[i].Subject, err); err != nil {
			return err
		}
	}
	return r.Judge.Match(ctx, r.ours)
}

func (r *Run) refereed(ctx context.Context) error {
	if err := r.everyPart(ctx, find.Task{Angle: prompt.Hunter()}, 0); err != nil {
		return err
	}
	return r.Judge.Run(ctx, r.ours)
}

func (r *Run) collab(ctx context.Context) error {
	scanner := find.Task{Angle: prompt.Collaborator(min(scannerLimit, r.Pool.Timeout)), Piecemeal: true}
	if err := r.everyPart(ctx, scanner, scannerLimit); err != nil {
		return err
	}
	findings, err := r.survivors(func(*state.Finding) bool { return true })
	if err != nil || len(findings) == 0 {
		return err
	}
	r.report.Critique = NoCritique
	err = r.Pool.Do(ctx, r.Judge.Consult(agent.Plan, findings, "", plannerLimit, func(a session.Answer) (string, error) {
		plan, err := answer.ParsePlan(a.Text)
		r.report.Plan = text.Scrubbed(plan, a.Dir)
		return "written", err
	}))
	if err != nil {
		r.report.Plan = ""
		return r.fail("the planner", err)
	}
	var critique answer.Critique
	err = r.Pool.Do(ctx, r.Judge.Consult(agent.Critic, findings, r.report.Plan, criticLimit, func(a session.Answer) (summary string, err error) {
		critique, err = answer.ParseCritique(a.Text)
		critique.Reason = text.Stored(critique.Reason, a.Dir)
		return critique.Verdict, err
	}))
	if err == nil {
		r.report.Critique, r.report.Reason = critique.Verdict, critique.Reason
	}
	return r.fail("the critic", err)
}
