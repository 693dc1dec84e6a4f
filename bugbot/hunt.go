package bugbot

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// MaxHuntRounds is the most rounds that one [Hunt] may have.
const MaxHuntRounds = 25

// Hunt finds one new bug a round, proves it and fixes it. A round that ends fixed-and-verified
// or no-proven-bug is followed by the next; any other ends the hunt. Result.Fixes has one entry a
// round, and Result.Passed says whether all rounds were run. A hunt earns no coverage.
func Hunt(ctx context.Context, o Options, rounds int) (*Result, error) {
	if rounds < 1 || rounds > MaxHuntRounds {
		return nil, fault.Causef("a hunt cannot have %d rounds", rounds).
			Remedyf("Give --rounds a number from 1 to %d.", MaxHuntRounds)
	}
	o.MaxFixes = cmp.Or(o.MaxFixes, rounds)
	done := false
	return executeFixing(ctx, o, command{
		name: CommandHunt, showsGates: true,
		plan: func(set *setup, v *scope.View, _ *state.State) (plan, error) {
			return set.planFixes(v, rounds, rounds), nil
		},
		stages: func(ctx context.Context, r *run, _ plan) (err error) {
			done, err = hunt(ctx, r, rounds)
			return err
		},
		finish: func(_ *run, result *Result) { result.Passed = done },
	})
}

// hunt reports whether it ran all of its rounds.
func hunt(ctx context.Context, r *run, rounds int) (done bool, err error) {
	if len(r.opts.Agents) == 0 {
		return false, stopNoAgent
	}
	if len(r.current().Targets) == 0 {
		return false, session.NewStop(state.StopEmptyScope, nothingToReview, "Name a scope that holds code.")
	}
	if err := r.lint(ctx, r.current().Files()); err != nil {
		return false, err
	}
	if err := r.begin(); err != nil {
		return false, err
	}
	r.fixer.IgnoreTries = true
	var hunted []string
	for round := 1; round <= rounds; round++ {
		r.fixer.Round = round
		r.emit(Event{Kind: StageBegan, Stage: StageReview, Message: fmt.Sprintf("round %d of %d", round, rounds)})
		id, err := r.newFinder().NewBug(ctx, r.newJudge(), round, hunted)
		switch {
		case session.IsFailure(err):
			return false, nil
		case err != nil:
			return false, err
		case id == "":
			r.fixer.Record(fix.Result{Outcome: state.NoProvenBug, Reason: "the finder had no new bug to report"})
			continue
		}
		hunted = append(hunted, id)
		if err := r.fixer.Fix(ctx, []string{id}); err != nil {
			return false, err
		}
		results := r.fixer.Results()
		if last := results[len(results)-1]; !r.fixer.Delivered(last) && last.Outcome != state.NoProvenBug {
			return false, nil
		}
	}
	return true, nil
}
