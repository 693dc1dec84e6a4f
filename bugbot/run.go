package bugbot

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/state"
)

const (
	firstBackoff     = time.Second
	throttlePatience = 10 * time.Minute

	runUnderWay = "a run is under way, or was cut off"
)

// A run is a project whose state is locked, with the means to hold sessions.
type run struct {
	*project
	*reporter
	store  *state.Store
	unlock func()
	pass   atomic.Pointer[pass] // the code that the state is synced with

	shelf *patch.Store
	repairs

	only       func(*state.Finding) bool // if not nil, the findings that may be matched and judged
	testAnyway bool                      // the tests do not wait for the other gates

	unfinished string        // why the run did less than it was asked to
	succeeded  bool          // for a command that gives no verdict
	conclude   func(*Result) // if not nil, has the last word on the result
}

// Run reviews the scope, fixes its blockers and rechecks the fixes, until the verdict is known
// or a cap is reached. It saves what it learns as it goes, and another Run resumes where this one stopped.
//
// Whatever goes wrong with agents, linters or tests is part of the Result. An error
// means that the options, the settings or the state cannot be used, or that ctx
// ended; in the last case there is a Result too, if the run had begun.
func Run(ctx context.Context, o Options) (*Result, error) {
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	p.command, p.PatchOnly = CommandRun, false
	if p.DryRun {
		return p.dryRun(ctx)
	}
	if p.Shard.Of > 0 {
		return p.hold(ctx, (*run).shard)
	}
	return p.hold(ctx, (*run).loop)
}

// hold locks the state, does some stages, and gives the verdict.
func (p *project) hold(ctx context.Context, stages func(*run, context.Context) error) (*Result, error) {
	r, err := p.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer r.unlock()
	defer r.pool.Close()
	defer r.closeShop()
	return r.end(ctx, stages(r, ctx))
}

func (r *run) loop(ctx context.Context) error {
	for round := 1; ; round++ {
		if err := cmp.Or(r.round(ctx, round), ctx.Err()); err != nil {
			return err
		}
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if round > fixRounds {
			break
		}
		fixed, err := r.fixBlockers(ctx)
		if err != nil {
			return err
		}
		if !fixed {
			break
		}
	}
	if r.unfinished != "" {
		return nil
	}
	return r.test(ctx)
}

// catchUp looks at the code again: time has passed, and both a fix and a verdict are for the code as it is now.
func (r *run) catchUp(ctx context.Context) error {
	before := r.current()
	after, err := r.relook(ctx)
	if err != nil {
		return err
	}
	if changed := after.tree.Differences(before.tree.Snapshot); len(changed) > 0 {
		r.notef("changed during the run: %s", text.List(changed, 3))
	}
	return nil
}

// round plans, lints, finds and judges on the current pass.
func (r *run) round(ctx context.Context, number int) error {
	p := r.current()
	var plan Plan
	var works []work
	if err := r.store.View(func(s *state.State) { plan, works = p.plan(s, number) }); err != nil {
		return err
	}
	if number == 1 {
		r.pool.Allow(plan.MaxSessions)
	} else if r.MaxSessions == 0 {
		r.pool.Allow(plan.FindSessions + plan.JudgeSessions)
	}
	r.announce(p, plan)
	agreed := r.agreed(plan)

	broken, err := r.lint(ctx, p, p.files())
	switch {
	case err != nil:
		return err
	case len(broken) > 0:
		r.unfinished = doesNotCompile(broken)
		return nil
	case r.unfinished != "":
		return nil
	case !agreed:
		r.unfinished = needsConsent(plan)
		return nil
	case len(r.Agents) == 0:
		return r.withoutAgent(p, len(works))
	}
	return r.carryOut(ctx, p, plan, works)
}

// carryOut holds the sessions of a plan.
func (r *run) carryOut(ctx context.Context, p *pass, plan Plan, works []work) error {
	if err := r.repo.Keep(p.versions(works)...); err != nil {
		return err
	}
	if len(works) > 0 || plan.ToJudge > 0 {
		r.emit(Event{Kind: StageBegan, Stage: StageReview})
	}
	r.expect(plan.FindSessions)
	return r.review(ctx, p, works, r.Rejudge && plan.Round == 1)
}

// agreed reports whether a plan is small, capped by the user, or confirmed.
func (r *run) agreed(plan Plan) bool {
	return plan.FindSessions <= ConfirmAbove || r.MaxSessions > 0 || len(r.Agents) == 0 || r.Confirm != nil && r.Confirm(plan)
}

func needsConsent(plan Plan) string {
	return fmt.Sprintf("%s need your consent, and none was started\nPass --max-sessions N to run whole batches up to N sessions, or name a smaller scope.",
		text.Count(plan.FindSessions, "find session"))
}

func (r *run) withoutAgent(p *pass, batches int) error {
	return r.store.View(func(s *state.State) {
		if batches > 0 || len(p.findingsGate(p.inScope(s)).ForJudge) > 0 {
			r.unfinished = noAgent
		}
	})
}

// versions returns the file versions that later edits will be compared with.
func (p *pass) versions(works []work) (versions []string) {
	for _, w := range works {
		for _, n := range w.Pending {
			versions = append(versions, n.Version)
		}
	}
	return versions
}

func (r *reporter) announce(p *pass, plan Plan) {
	r.emit(Event{Kind: Planned, Plan: &plan})
	for _, c := range p.conventions() {
		if c.Cut && plan.Round == 1 && plan.FindSessions > 0 {
			r.notef("only the first %d KB of %s are quoted to the agent", prompt.MaxConvention>>10, c.Path)
		}
	}
}

func (p *project) dryRun(ctx context.Context) (*Result, error) {
	s, ps, err := p.inspect(ctx, false)
	if err != nil {
		return nil, err
	}
	plan, _ := ps.plan(s, 1)
	(&reporter{events: p.Events}).announce(ps, plan)
	return ps.result(s), nil
}
