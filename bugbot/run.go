package bugbot

import (
	"cmp"
	"context"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/backend/replay"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

// fixRounds is how often a run fixes after the sweeps, and again after the other angles.
const fixRounds = 3

// Run reviews the scope, fixes its blockers and rechecks the fixes, until the verdict is known
// or a cap is reached. It saves what it learns as it goes, and another Run resumes where this one stopped.
//
// Whatever goes wrong with agents, linters or tests is part of the Result. An error
// means that the options, the settings or the state cannot be used, or that ctx
// ended; in the last case there is a Result too, if the run had begun.
func Run(ctx context.Context, o Options) (*Result, error) {
	o.PatchOnly = false
	if o.Shard.Of > 0 {
		return execute(ctx, o, shardCommand(o.Shard))
	}
	return execute(ctx, o, runCommand())
}

func runCommand() command {
	return command{
		name: CommandRun, setsTerms: true, showsGates: true,
		plan:   func(set *setup, v *scope.View, s *state.State) (plan, error) { return set.planRound(v, s, 1), nil },
		stages: loop,
		finish: func(r *run, result *Result) { result.Passed = passed(result.Gates, r.allowsEmpty()) },
	}
}

// loop reviews and fixes until no fix changes the code, and then runs the tests.
func loop(ctx context.Context, r *run, p plan) error {
	r.fixer.OnlyBlockers = true
	for fixes := 0; ; fixes++ {
		last, err := sweepsThenAngles(ctx, r, p)
		if err := r.thenCatchUp(ctx, err); err != nil {
			return err
		}
		if fixes == fixRounds {
			break
		}
		fixed, err := r.fixBlockers(ctx)
		if err != nil {
			return err
		}
		if !fixed {
			break
		}
		if p, err = r.nextRound(last, plan{}); err != nil {
			return err
		}
	}
	return verdict.RunTests(ctx, r.testConfig())
}

// sweepsThenAngles carries out a plan. What the sweeps find is judged and fixed first, so that the
// other angles are spent on the code that is to be certified. That takes new plans, and it returns the last.
func sweepsThenAngles(ctx context.Context, r *run, p plan) (plan, error) {
	for fixes := 0; ; fixes++ {
		first, rest, err := r.split(p)
		if err != nil {
			return p, err
		}
		if err = round(ctx, r, first); err == nil {
			err = r.proveBlockers(ctx)
		}
		if err != nil || len(rest.batches) == 0 {
			return p, err
		}
		swept := r.current()
		switch g := r.findingsGate(); {
		case r.opts.FailFast && len(g.Blockers) > 0:
			r.notef("stopped at the first blockers, with %s left for a later run", text.Count(rest.FindSessions, "find session"))
			return p, nil
		case len(g.Blockers)+len(g.ForPerson) > 0 && r.cannotFix() == "" && fixes < fixRounds:
			if err = r.thenCatchUp(ctx, nil); err == nil {
				_, err = r.fixBlockers(ctx)
			}
		}
		if err != nil {
			return p, err
		}
		if r.current() == swept {
			if err := r.findAndJudge(ctx, rest); err != nil {
				return p, err
			}
			return p, r.proveBlockers(ctx)
		}
		if p, err = r.nextRound(p, rest); err != nil {
			return p, err
		}
	}
}

// split parts a plan into the sessions that give the first answer, and the rest.
func (r *run) split(p plan) (first, rest plan, err error) {
	if len(r.opts.Agents) == 0 || slices.ContainsFunc(r.opts.Agents, replay.NeedsAnglesFirst) {
		return p, rest, nil
	}
	p.judge = r.judgeFor(p)
	first, rest = p, p
	err = r.store.View(func(s *state.State) { first.batches, rest.batches = p.planner.Split(s, p.batches) })
	rest.FindSessions = 0
	for _, b := range rest.batches {
		rest.FindSessions += b.Sessions
	}
	return first, rest, err
}

// nextRound plans and announces the round after p. The sessions of unspent were allowed already.
func (r *run) nextRound(p, unspent plan) (next plan, err error) {
	if err := r.store.View(func(s *state.State) { next = r.planRound(r.current(), s, p.Round+1) }); err != nil {
		return next, err
	}
	next.agreed = unspent.FindSessions
	if r.opts.MaxSessions == 0 {
		r.pool.Allow(max(0, next.FindSessions-unspent.FindSessions) + next.JudgeSessions)
	}
	r.announce(r.current(), next.Plan)
	return next, nil
}

// round lints, finds and judges on the current view.
func round(ctx context.Context, r *run, p plan) error {
	v := r.current()
	var refused error
	if p.FindSessions > p.agreed+ConfirmAbove {
		refused = r.askConsent(p.Plan)
	}
	if err := r.lint(ctx, v.Files()); err != nil || refused != nil {
		return cmp.Or(err, refused)
	}
	if err := r.rerunProofs(ctx); err != nil {
		return err
	}
	if len(r.opts.Agents) > 0 {
		return r.findAndJudge(ctx, p)
	}
	if len(p.batches)+len(r.findingsGate().ForJudge) > 0 {
		return stopNoAgent
	}
	return ctx.Err()
}

// thenCatchUp looks at the code again after a stage that ended so: time has passed, and both
// a fix and a verdict are for the code as it is now.
func (r *run) thenCatchUp(ctx context.Context, ended error) error {
	if ended != nil && !session.IsStop(ended) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), ended)
	}
	before := r.current()
	after, err := r.refresh(ctx)
	if err != nil {
		return err
	}
	if changed := after.Tree.Differences(before.Snapshot); len(changed) > 0 {
		r.notef("changed during the run: %s", text.List(changed, 3))
	}
	return ended
}

// fixBlockers fixes what stands in the way of ALL_CLEAN, and reports whether that changed the code.
func (r *run) fixBlockers(ctx context.Context) (changed bool, err error) {
	if r.cannotFix() != "" || r.pool.Stopped() != nil {
		return false, nil //nolint:nilerr // the pool keeps its stop for the end of the run
	}
	var ids []string
	if err := r.store.View(func(s *state.State) { ids = blockers(r.current(), s) }); err != nil || len(ids) == 0 {
		return false, err
	}
	before := len(r.fixer.Results())
	err = r.thenCatchUp(ctx, r.fixer.Fix(ctx, ids))
	return slices.ContainsFunc(r.fixer.Results()[before:], func(f fix.Result) bool { return f.Applied }), err
}

// findingsGate is empty if the state cannot be read, which the next save reports.
func (r *run) findingsGate() (g state.FindingsGate) {
	_ = r.store.View(func(s *state.State) { g = verdict.FindingsGate(r.current().InScope(s)) })
	return g
}
