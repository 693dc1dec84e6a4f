package bugbot

import (
	"cmp"
	"context"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/find/recipe"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A Recipe is a short, fixed way to review.
type Recipe string

// The recipes.
const (
	RecipeLite    Recipe = "lite"    // five finders at once, then a vote on each finding
	RecipeDeep    Recipe = "deep"    // lite, with more analysts until three in a row find nothing new
	RecipeReferee Recipe = "referee" // a hunter, a skeptic and a referee
	RecipeCollab  Recipe = "collab"  // a scanner, a planner and a critic
)

// CritiqueNone is the critique of a plan that no critic has answered for.
const CritiqueNone = recipe.NoCritique

const nothingToReview = "the scope holds nothing to review"

// A ReviewReport is what one [Review] found and decided.
type ReviewReport struct {
	Recipe   Recipe   `json:"recipe"`
	Skipped  string   `json:"skipped,omitempty"` // why nothing was reviewed
	Findings []string `json:"findings"`          // ids of those that it reported or judged, and of the scope's blockers, worst first
	Unjudged []string `json:"unjudged"`          // those among them that got no verdict
	Summary  string   `json:"summary,omitempty"`

	Plan     string `json:"plan,omitempty"`     // of RecipeCollab
	Critique string `json:"critique,omitempty"` // of RecipeCollab: approve, revise, reject or no-verdict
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
func Review(ctx context.Context, o Options, name Recipe) (*Result, error) {
	name = cmp.Or(name, RecipeLite)
	spec, ok := recipe.Specs[string(name)]
	if !ok {
		return nil, fault.Causef("there is no recipe %q", name).Remedyf("Use lite, deep, referee or collab.")
	}
	o.PatchOnly, o.Verify, o.Jobs = false, "", cmp.Or(o.Jobs, recipe.FirstWave)
	q := &review{spec: spec, report: ReviewReport{Recipe: name}}
	cmd := command{
		name: CommandReview, verify: VerifyReferee, readOnly: "a review only reads", neverClean: true, freshScope: true, showsGates: true,
		plan: q.plan, stages: q.stages, finish: q.finish,
	}
	if spec.Votes {
		cmd.verify = VerifyVote
	}
	result, err := execute(ctx, o, cmd)
	if o.DryRun && err == nil {
		result.Verdict, result.Passed = state.Incomplete, false // whatever an earlier run has earned
	}
	return result, err
}

// A review is one call of [Review].
type review struct {
	spec   recipe.Spec
	run    *recipe.Run // nil until it has consent
	done   bool        // the recipe has taken all of its steps
	report ReviewReport
}

func (q *review) plan(set *setup, v *scope.View, s *state.State) (plan, error) {
	p := plan{Plan: set.outline(v, 1)}
	p.Recipe = q.report.Recipe
	switch {
	case set.unchanged:
		q.report.Skipped = "nothing differs from the default branch\nName a PATH, or pass --all or --base REV."
	case len(v.Targets) == 0 && len(v.Selection.TooLarge) == 0:
		q.report.Skipped = nothingToReview
	default:
		parts := set.newPlanner(v).Parts()
		p.FindSessions, p.JudgeSessions = q.spec.Finders*len(parts), q.spec.Later
		p.addParts(v, parts, p.FindSessions)
	}
	p = set.withCap(p)
	p.estimate(s.Sessions)
	return p, nil
}

func (q *review) stages(ctx context.Context, r *run, p plan) error {
	if err := r.askConsent(p.Plan); err != nil || q.report.Skipped != "" {
		return err
	}
	q.run = &recipe.Run{Spec: q.spec, Finder: r.newFinder(), Judge: r.newJudge()}
	if err := r.lint(ctx, r.current().Files()); err != nil {
		return err
	}
	if len(r.opts.Agents) == 0 {
		return stopNoAgent
	}
	if err := r.rerunProofs(ctx); err != nil {
		return err
	}
	err := q.run.Do(ctx)
	if q.done = err == nil && r.pool.Stopped() == nil; q.done {
		return r.proveBlockers(ctx)
	}
	return err
}

// finish turns the state into the review's own report and verdict.
func (q *review) finish(r *run, result *Result) {
	to := &q.report
	result.Review, result.Verdict, to.Stopped = to, state.Incomplete, result.Gates.Unfinished
	if q.run == nil {
		result.Passed = to.Skipped != "" && (r.unchanged || r.opts.AllowEmpty)
		return
	}
	from := q.run.Report(result.State)
	from.Counts.Sessions = result.Spend.Sessions
	to.Findings, to.Unjudged, to.Notes, to.Counts = from.Findings, from.Unjudged, from.Notes, ReviewCounts(from.Counts)
	to.Summary, to.Plan, to.Critique, to.Reason = from.Summary, from.Plan, from.Critique, from.Reason
	for _, step := range from.Failed {
		to.Failed = append(to.Failed, FailedStep(step))
	}
	if len(to.Failed) > 0 && q.done {
		to.Stopped = "" // it would only repeat them
	}
	if from.Blocked {
		result.Verdict = state.NotClean
	}
	result.Passed = !from.Blocked && !from.Waiting && len(to.Failed) == 0 && to.Stopped == ""
}
