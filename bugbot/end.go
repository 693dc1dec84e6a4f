package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// end computes the verdict and saves it, whatever cut the stages short.
func (r *run) end(ctx context.Context, cause error) (*Result, error) {
	p := r.current()
	var result *Result
	err := r.store.Update(func(s *state.State) {
		g := p.gates(s)
		g.Unfinished = session.ScrubPaths(r.why(ctx, cause, g), r.repo.Root)
		s.SetGates(g)
		if s.LastRun.Verdict = s.Verdict; s.Verdict == state.AllClean && (r.command == CommandReview || r.Shard.Of > 0) {
			s.LastRun.Verdict = state.Incomplete // neither claims it
		}
		result = p.result(s)
	})
	if err = cmp.Or(err, r.store.Flush()); err != nil {
		return nil, err
	}
	if cause != nil && ctx.Err() == nil {
		return nil, cause
	}
	_, result.Spend = r.pool.Load()
	result.Fixes = r.fixes
	if r.command != CommandRun {
		result.Passed = r.succeeded && cause == nil
	}
	if r.PatchOnly && r.shop != nil {
		result.Patch = r.shop.Accepted().Diff()
	}
	if r.conclude != nil {
		r.conclude(result)
	}
	result.Capped = r.capped(result)
	r.emit(Event{Kind: Finished, Result: result})
	if cause != nil {
		return result, ctx.Err()
	}
	return result, nil
}

// capped reports whether the reason that a result gives for stopping short is one of the caps.
func (r *run) capped(result *Result) bool {
	why := result.Gates.Unfinished
	if result.Publish != nil {
		why = result.Publish.Stopped
	}
	return why == session.CapReached(r.pool.MaxSessions).Error() || why != "" && r.MaxCost > 0 && result.Spend.Cost >= r.MaxCost
}

// why returns the reason that the run did less than it was asked to, or "".
func (r *run) why(ctx context.Context, cause error, g state.Gates) string {
	failures := r.pool.Failures(agent.Find)
	if len(g.Findings.ForJudge) > 0 {
		failures = append(failures, r.pool.Failures(judgingRoles...)...)
	}
	switch stop := r.pool.Stopped(); {
	case cause != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "the run reached its time limit\nRun again to go on from here."
	case cause != nil && ctx.Err() != nil:
		return "the run was interrupted\nRun again to go on from here."
	case cause != nil:
		return cause.Error()
	case stop != nil:
		return stop.Error()
	case r.unfinished == "" && len(failures) > 0:
		return fmt.Sprintf("%s failed twice; the last: %v\nRun again to retry.", text.Count(len(failures), "session"), failures[len(failures)-1])
	}
	return r.unfinished
}
