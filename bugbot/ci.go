package bugbot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A request is what the review of a pull request asks of the life cycle. Its own code runs confined,
// and its edits are rechecked.
type request struct {
	name     string // whose memory it is
	baseName string
	recall   func(context.Context, *scope.View, *state.State) // adds to the state that the run starts from
}

// startsAfresh reports whether the state file is passed over, as the change could have written it or a memory takes its place.
func (p *project) startsAfresh() bool { return p.stateFromBase() || p.memory != nil }

// stateFromBase reports whether the state file is one that the change could have written.
func (p *project) stateFromBase() bool {
	_, inside := paths.InTree(p.repo.Root, p.statePath)
	return p.opts.CI && inside
}

// startingState returns what a run in CI may believe: the base's state, the memory, and what was said on the request.
func (set *setup) startingState(ctx context.Context, v *scope.View) (*state.State, error) {
	s, err := set.baseState(ctx)
	if err != nil || set.memory == nil {
		return s, err
	}
	q := set.cmd.request
	if q != nil { // or a small change to reviewed code would pass on a recheck alone
		clear(s.Coverage)
		clear(s.Spend)
		s.Trees, s.LastReviewed = nil, ""
	}
	switch remembered, err := set.memory.Load(); {
	case err != nil:
		set.notef("the memory is not used, so the review starts anew: %s", fault.CauseOf(err))
	case remembered != nil:
		v.Sync(remembered)
		set.newPlanner(v).Join(remembered, []*state.State{s})
		s = remembered
	}
	if q != nil {
		q.recall(ctx, v, s)
	}
	return s, nil
}

// baseState returns the state as the trusted commit has it.
func (set *setup) baseState(ctx context.Context) (*state.State, error) {
	name, inside := paths.InTree(set.repo.Root, set.statePath)
	if !inside {
		name = state.FileName
	}
	data, err := set.repo.ReadAt(ctx, set.trustedCommit, name, state.MaxSize+1)
	if errors.Is(err, fs.ErrNotExist) {
		return state.New(), nil
	}
	if err != nil {
		return nil, err
	}
	return state.Decode(fmt.Sprintf("%s (at %.7s)", name, set.trustedCommit), data)
}

// remember saves the memory, if there is one. A failure costs the next run sessions, and says nothing of the code.
func (r *run) remember(s *state.State) {
	if r.memory == nil {
		return
	}
	if err := r.memory.Save(s, r.config.TrustedTree); err != nil {
		r.notef("could not save the memory, so the next run repeats this one's work: %v", err)
	}
}
