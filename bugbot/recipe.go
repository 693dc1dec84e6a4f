package bugbot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// A Recipe is a short, fixed way to review.
type Recipe string

// The recipes.
const (
	Lite    Recipe = "lite"    // five finders at once, then a vote on each finding
	Deep    Recipe = "deep"    // Lite, with more analysts until three in a row find nothing new
	Referee Recipe = "referee" // a hunter, a skeptic and a referee
	Collab  Recipe = "collab"  // a scanner, a planner and a critic
)

// A method is how a recipe uses the stages.
type method struct {
	finders int // for each page, at least
	later   int // sessions after the finders, as an estimate
	cook    func(*tasting, context.Context) error
}

var methods = map[Recipe]method{
	Lite:    {firstWave, votingSessions, (*tasting).lite},
	Deep:    {firstWave + dryAnalysts, votingSessions, (*tasting).deep},
	Referee: {1, 2, (*tasting).refereed},
	Collab:  {1, 2, (*tasting).collab},
}

// A ReviewReport is what one [Review] found and decided.
type ReviewReport struct {
	Recipe   Recipe   `json:"recipe"`
	Skipped  string   `json:"skipped,omitempty"` // why nothing was reviewed
	Findings []string `json:"findings"`          // ids of those that it reported or judged, and of the scope's blockers, worst first
	Unjudged []string `json:"unjudged"`          // those among them that got no verdict
	Summary  string   `json:"summary,omitempty"`

	Plan     string `json:"plan,omitempty"`     // of Collab
	Critique string `json:"critique,omitempty"` // of Collab: approve, revise, reject or no-verdict
	Reason   string `json:"reason,omitempty"`   // for the critique

	Failed  []FailedStep `json:"failed"`
	Stopped string       `json:"stopped,omitempty"` // why it ended early, beyond the steps that failed
	Notes   []string     `json:"notes,omitempty"`   // what it rests on or leaves out
	Counts  ReviewCounts `json:"counts"`
}

// A FailedStep is a part of a review that was not done.
type FailedStep struct {
	Step     string `json:"step"`
	TimedOut bool   `json:"timed_out"`
	Reason   string `json:"reason"`
}

// ReviewCounts are the figures of a review.
type ReviewCounts struct {
	Reports     int `json:"reports"`
	Duplicates  int `json:"duplicates"` // reports of a bug that another had reported
	Judged      int `json:"judged"`
	Confirmed   int `json:"confirmed"`
	Refuted     int `json:"refuted"`
	Preexisting int `json:"preexisting"` // real, but older than the change
	Unsure      int `json:"unsure"`
	OverBudget  int `json:"over_budget"`
	Sessions    int `json:"sessions"`
}

// Review reviews the scope once by a recipe. It changes no code and earns no coverage,
// and its findings go into the state. Result.Verdict is NOT_CLEAN if a blocker is confirmed and
// otherwise INCOMPLETE, never ALL_CLEAN. Result.Passed says that no blocker is
// confirmed, no step failed, and the budget left no S2 or S3 finding unjudged.
func Review(ctx context.Context, o Options, recipe Recipe) (*Result, error) {
	recipe = cmp.Or(recipe, Lite)
	m, ok := methods[recipe]
	if !ok {
		return nil, fault.Causef("there is no recipe %q", recipe).Remedyf("Use lite, deep, referee or collab.")
	}
	o.NoFix, o.PatchOnly, o.Jobs, o.Verify = true, false, cmp.Or(o.Jobs, firstWave), VerifyReferee
	if recipe == Lite || recipe == Deep {
		o.Verify = VerifyVote
	}
	t := &tasting{report: ReviewReport{Recipe: recipe}, reported: map[string]bool{}, judged: map[string]bool{}}
	result, err := oneShot(ctx, o, CommandReview, func(r *run, ctx context.Context) error {
		t.run, t.pass = r, r.current()
		t.cause = t.taste(ctx, m)
		return t.cause
	}, func(p *pass, _ *state.State) (Plan, error) {
		plan := p.outline(1)
		plan.Recipe = recipe
		if t.report.Skipped = p.nothingToReview(); t.report.Skipped == "" {
			t.pages = p.pages()
			plan.FindSessions, plan.JudgeSessions = m.finders*len(t.pages), m.later
		}
		plan.MaxSessions = cmp.Or(p.MaxSessions, plan.FindSessions+plan.JudgeSessions+spareSessions)
		return plan, nil
	}, t.conclude)
	if o.DryRun && err == nil {
		result.Verdict, result.Passed = state.Incomplete, false // whatever an earlier run has earned
	}
	return result, err
}

// nothingToReview returns why a review is to spend nothing, or "".
func (p *pass) nothingToReview() string {
	switch {
	case p.unchanged:
		return "nothing differs from the default branch\nName a PATH, or pass --all or --base REV."
	case len(p.targets) == 0 && len(p.selection.TooLarge) == 0:
		return "the scope holds nothing to review"
	}
	return ""
}

// A tasting is one review by a recipe.
type tasting struct {
	*run
	pass  *pass
	pages []batch.Part
	bench *judge.Judge
	lints map[string][]string
	cause error // what cut it short

	mu       sync.Mutex
	report   ReviewReport
	reported map[string]bool // ids
	judged   map[string]bool
}

func (t *tasting) taste(ctx context.Context, m method) error {
	if t.report.Skipped != "" {
		return nil
	}
	t.pages = t.pass.pages()
	broken, err := t.lint(ctx, t.pass, t.pass.files())
	if len(broken) > 0 {
		t.unfinished = doesNotCompile(broken)
	}
	if err != nil || t.unfinished != "" {
		return err
	}
	if len(t.Agents) == 0 {
		t.unfinished = noAgent
		return nil
	}
	if err := t.store.View(func(s *state.State) { t.lints = lintsByFile(s) }); err != nil {
		return err
	}
	for _, file := range t.pass.selection.TooLarge {
		_ = t.fail("the review of "+file, errors.New("it is over the limit for a source file"))
	}
	t.bench = t.newBench(t.pass, false)
	t.bench.Minor = true
	t.bench.Report = func(c merge.Change) {
		merged := len(c.Finding.Aliases) > len(c.Before.Aliases) // which brings old decisions along
		if !merged && len(c.Finding.Decisions) > len(c.Before.Decisions) {
			t.mu.Lock()
			t.judged[c.Finding.ID] = true
			t.mu.Unlock()
		}
		t.finding(c)
	}
	t.emit(Event{Kind: StageBegan, Stage: StageReview})
	return cmp.Or(m.cook(t, ctx), ctx.Err())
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
func (t *tasting) ours(f *state.Finding) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return among(t.reported, f) > 0 || f.Waits == state.ForJudge && t.pass.counts(f)
}

// seek returns the job of a finder, and a function that says afterwards whether it found anything new.
func (t *tasting) seek(f finder) (job session.Job, fruitful func() bool) {
	fresh := false
	f.lints = lintsFor(t.lints, f.page)
	f.found = func(c merge.Change) {
		fresh = fresh || c.Finding.Live() && (c.Before == nil || c.Before.LintOnly())
		t.mu.Lock()
		defer t.mu.Unlock()
		t.report.Counts.Reports++
		t.reported[c.Finding.ID] = true
	}
	return t.find(t.pass, f), func() bool { return fresh }
}

// fail notes a step that was given up on. It returns err if that should end the review.
func (t *tasting) fail(step string, err error) error {
	if err == nil || session.IsStop(err) || errors.Is(err, context.Canceled) {
		return session.FirstFatal([]error{err})
	}
	failed := FailedStep{step, errors.Is(err, session.ErrTimedOut), session.ScrubPaths(err.Error(), t.repo.Root)}
	if failed.TimedOut && t.report.Recipe == Collab {
		failed.Reason = text.FirstLine(failed.Reason) // no --timeout raises the recipe's own limits
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.report.Failed = append(t.report.Failed, failed)
	return nil // an error of bugbot's own has halted the pool, and the run ends on it
}

// survivors returns copies of this review's findings that are still open, worst first.
func (t *tasting) survivors(keep func(*state.Finding) bool) (findings []*state.Finding, err error) {
	err = t.store.View(func(s *state.State) {
		for _, f := range s.Sorted() {
			if f.Live() && t.ours(f) && keep(f) {
				findings = append(findings, f.Clone())
			}
		}
	})
	return findings, err
}

// conclude turns the state into the review's own report and verdict.
func (t *tasting) conclude(result *Result) {
	r := &t.report
	result.Review, result.Verdict, r.Stopped = r, state.Incomplete, result.Gates.Unfinished
	r.Counts.Sessions, r.Counts.Duplicates = result.Spend.Sessions, r.Counts.Reports
	if t.run == nil || r.Skipped != "" {
		result.Passed = t.run != nil && (t.pass.unchanged || t.AllowEmpty)
		return
	}
	waiting := false
	for _, f := range result.State.Sorted() {
		blocker := f.Live() && f.Confirmed && f.Priority.Blocks() && t.pass.counts(f)
		if !blocker && among(t.judged, f) == 0 && !t.ours(f) {
			continue
		}
		r.Findings = append(r.Findings, f.ID)
		t.count(f)
		if blocker {
			result.Verdict = state.NotClean
		}
		if f.Live() && t.pass.tracker.Holding(f) == nil {
			r.Unjudged = append(r.Unjudged, f.ID)
			waiting = waiting || f.Severity >= state.S2 && r.Recipe != Collab
		}
	}
	if len(r.Unjudged) > 0 { // otherwise later judges have made up for any that failed
		for _, role := range judgingRoles {
			for _, f := range t.pool.Failures(role) {
				_ = t.fail("a "+string(role)+" session", f)
			}
		}
	}
	slices.SortStableFunc(r.Failed, func(a, b FailedStep) int { return cmp.Compare(a.Step, b.Step) })
	if len(r.Failed) > 0 && t.cause == nil && t.unfinished == "" && t.pool.Stopped() == nil {
		r.Stopped = "" // it would only repeat them
	}
	r.Notes = t.notes(result.State)
	result.Passed = result.Verdict != state.NotClean && !waiting && len(r.Failed) == 0 && r.Stopped == ""
}

func (t *tasting) count(f *state.Finding) {
	c, judged := &t.report.Counts, among(t.judged, f)
	c.Duplicates -= min(1, among(t.reported, f))
	c.Judged += judged
	switch {
	case f.Status == state.Preexisting:
		c.Preexisting += judged
	case !f.Live():
		c.Refuted += judged
	case t.pass.tracker.Holding(f) == nil:
		if t.bench != nil && t.bench.OverBudget(f.ID) {
			c.OverBudget++
		}
	case f.Confirmed:
		c.Confirmed += judged
	default:
		c.Unsure += judged
	}
}

func (t *tasting) notes(s *state.State) (notes []string) {
	if t.replay {
		notes = append(notes, "replayed answers")
	}
	if unread := t.pass.selection.Skipped; len(unread) > 0 {
		notes = append(notes, "could not read "+text.List(unread, 3))
	}
	return append(notes, s.Prepass.Notes...)
}
