package bugbot

import (
	"cmp"
	"context"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

// fixRounds is how often a run fixes and rechecks.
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
	for {
		if err := r.thenCatchUp(ctx, round(ctx, r, p)); err != nil {
			return err
		}
		if p.Round > fixRounds {
			break
		}
		fixed, err := r.fixBlockers(ctx)
		if err != nil {
			return err
		}
		if !fixed {
			break
		}
		if err := r.store.View(func(s *state.State) { p = r.planRound(r.current(), s, p.Round+1) }); err != nil {
			return err
		}
		if r.opts.MaxSessions == 0 {
			r.pool.Allow(p.FindSessions + p.JudgeSessions)
		}
		r.announce(r.current(), p.Plan)
	}
	return verdict.RunTests(ctx, r.testConfig())
}

// round lints, finds and judges on the current view.
func round(ctx context.Context, r *run, p plan) error {
	v := r.current()
	refused := r.askConsent(p.Plan)
	if err := r.lint(ctx, v.Files()); err != nil || refused != nil {
		return cmp.Or(err, refused)
	}
	if len(r.opts.Agents) > 0 {
		return r.findAndJudge(ctx, p)
	}
	var waiting []string
	if err := r.store.View(func(s *state.State) { waiting = verdict.FindingsGate(v.InScope(s)).ForJudge }); err != nil {
		return err
	}
	if len(p.batches)+len(waiting) > 0 {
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
