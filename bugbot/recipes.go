package bugbot

import (
	"cmp"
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
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

const (
	firstWave   = 5  // three scanners and two analysts
	dryAnalysts = 3  // in a row that find nothing new end a deep review of a page
	maxAnalysts = 30 // on one page, however fruitful

	voteBudget     = 20                          // findings; an S3 one is judged even past it
	votingSessions = voteBudget*judge.Voters + 1 // at most, with the summary

	scannerLimit = 10 * time.Minute
	plannerLimit = 8 * time.Minute
	criticLimit  = 6 * time.Minute
)

// NoVerdict is the critique of a plan that no critic has answered for.
const NoVerdict = "no-verdict"

var judgingRoles = []agent.Role{agent.Skeptic, agent.Referee, agent.Vote}

func (t *tasting) lite(ctx context.Context) error { return t.voted(ctx, false) }
func (t *tasting) deep(ctx context.Context) error { return t.voted(ctx, true) }

// voted runs the first wave on every page, with the vote following each finder as it ends.
func (t *tasting) voted(ctx context.Context, deeper bool) error {
	t.bench.Budget = voteBudget
	var g errgroup.Group
	// Minor findings wait for the last finder, so that they cannot use up the budget of graver ones yet to come.
	serious := func(f *state.Finding) bool { return f.Severity >= state.S2 && t.ours(f) }
	var matching sync.Mutex
	vote := func() {
		g.Go(func() error {
			matching.Lock()
			err := t.bench.Match(ctx, t.ours)
			matching.Unlock()
			return cmp.Or(err, t.bench.Run(ctx, func(f *state.Finding) bool { return serious(f) && len(f.Doubts) == 0 }))
		})
	}
	change := t.pass.view.Base != nil
	for rank, page := range t.pages {
		var wave sync.WaitGroup
		files := page.Files()
		for _, slot := range []angles.Angle{
			prompt.Scanner(1, files), prompt.Scanner(2, files), prompt.Scanner(3, files), prompt.Analyst(1, change), prompt.Analyst(2, change),
		} {
			job, _ := t.seek(finder{iteration: iteration{slot, page}, rank: rank})
			wait := t.pool.Start(ctx, job)
			wave.Add(1)
			g.Go(func() error {
				defer wave.Done()
				defer vote()
				return t.fail(slot.Name+" on "+page.Subject(), wait()[0])
			})
		}
		if deeper {
			g.Go(func() error { wave.Wait(); return t.dig(ctx, page, rank, vote) })
		}
	}
	if err := g.Wait(); err != nil {
		return err
	}
	if err := t.bench.Run(ctx, t.ours); err != nil {
		return err
	}
	confirmed, err := t.survivors(func(f *state.Finding) bool { return f.Confirmed })
	if err != nil || len(confirmed) < 2 {
		return err
	}
	t.report.Summary, err = t.bench.Sum(ctx, confirmed)
	return t.fail("the summary", err)
}

// dig starts one analyst after another on a page, each told what is known, until three in a row find nothing new.
func (t *tasting) dig(ctx context.Context, page batch.Part, rank int, vote func()) error {
	for n, dry := 3, 0; dry < dryAnalysts; n++ {
		if n > maxAnalysts {
			return t.fail("the analysis of "+page.Subject(), fmt.Errorf("new findings were still coming after %d analysts", maxAnalysts))
		}
		f := finder{iteration: iteration{prompt.Analyst(n, t.pass.view.Base != nil), page}, rank: rank}
		err := t.store.View(func(s *state.State) {
			for _, known := range s.Sorted() {
				if !known.LintOnly() && !known.Absent && touches(known, func(file string) bool { return slices.Contains(page.Files(), file) }) {
					f.known = append(f.known, known.Key()+": "+known.Title)
				}
			}
		})
		if err != nil {
			return err
		}
		job, fruitful := t.seek(f)
		err = t.pool.Do(ctx, job)
		if vote(); err != nil {
			return t.fail(f.angle.Name+" on "+page.Subject(), err)
		}
		if dry++; fruitful() {
			dry = 0
		}
	}
	return nil
}

// everyPage holds one finder on each page, and matches what they report.
func (t *tasting) everyPage(ctx context.Context, f finder, limit time.Duration) error {
	jobs := make([]session.Job, len(t.pages))
	for i, page := range t.pages {
		f.page = page
		jobs[i], _ = t.seek(f)
		jobs[i].Timeout = limit
	}
	for i, err := range t.pool.Start(ctx, jobs...)() {
		if err := t.fail(f.angle.Name+" on "+jobs[i].Subject, err); err != nil {
			return err
		}
	}
	return t.bench.Match(ctx, t.ours)
}

func (t *tasting) refereed(ctx context.Context) error {
	if err := t.everyPage(ctx, finder{iteration: iteration{angle: prompt.Hunter()}}, 0); err != nil {
		return err
	}
	return t.bench.Run(ctx, t.ours)
}

func (t *tasting) collab(ctx context.Context) error {
	scanner := finder{iteration: iteration{angle: prompt.Collaborator(min(scannerLimit, t.Timeout))}, piecemeal: true}
	if err := t.everyPage(ctx, scanner, scannerLimit); err != nil {
		return err
	}
	findings, err := t.survivors(func(*state.Finding) bool { return true })
	if err != nil || len(findings) == 0 {
		return err
	}
	r := &t.report
	r.Critique = NoVerdict
	err = t.pool.Do(ctx, t.bench.Consult(agent.Plan, findings, "", plannerLimit, func(a session.Answer) (string, error) {
		plan, err := answer.ParsePlan(a.Text)
		r.Plan = text.Scrubbed(plan, a.Dir)
		return "written", err
	}))
	if err != nil {
		r.Plan = ""
		return t.fail("the planner", err)
	}
	var critique answer.Critique
	err = t.pool.Do(ctx, t.bench.Consult(agent.Critic, findings, r.Plan, criticLimit, func(a session.Answer) (summary string, err error) {
		critique, err = answer.ParseCritique(a.Text)
		critique.Reason = text.Stored(critique.Reason, a.Dir)
		return critique.Verdict, err
	}))
	if err == nil {
		r.Critique, r.Reason = critique.Verdict, critique.Reason
	}
	return t.fail("the critic", err)
}
