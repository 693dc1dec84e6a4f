// Package judge puts findings before fresh sessions that try to refute them.
//
// Judges see the claim and the code, never how many finders agreed. A finding
// changes only on a verdict that was read and checked; a failed session leaves it waiting.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// Roles are those of the sessions that give verdicts.
var Roles = []agent.Role{agent.Skeptic, agent.Referee, agent.Vote}

// GroupSize is how many neighbouring findings one judge is given.
const GroupSize = 8

// rank puts judging ahead of all finding, so that a run that is cut short still has results.
const rank = -1000

// A Judge judges the findings of one tree. It is safe for concurrent use.
type Judge struct {
	Pool    *session.Pool
	Store   *state.Store
	View    *scope.View
	Rejudge bool               // open findings that have been judged are due again
	Minor   bool               // so are the S1 findings of agents that have no verdict
	Vote    bool               // voters judge, and not a skeptic and a referee
	Budget  int                // if not 0, how many findings may be taken up; an S3 one is even past it
	Report  func(merge.Change) // is given copies

	mu    sync.Mutex
	taken map[string]int // how many sightings a finding had when it was last taken up, by id
	busy  map[string]bool
	left  map[string]bool // were due when the budget was spent
}

func (j *Judge) tracker() *track.Tracker { return j.View.Tracker }

// Due reports whether a finding needs a judge: a serious one that has no standing
// verdict, or any that an agent reported and whose code has changed since.
func Due(f *state.Finding, rejudge bool) bool {
	return f.Live() && (f.Waits == state.ForJudge || f.Changed && !f.LintOnly() || rejudge && f.Severity >= state.S2)
}

// Run judges the chosen findings that are due, worst first. A finding whose
// judges failed is not taken up again unless it is reported again.
func (j *Judge) Run(ctx context.Context, chosen func(*state.Finding) bool) error {
	due, err := j.take(chosen)
	if err != nil {
		return err
	}
	defer j.release(due)
	if j.Vote {
		return j.vote(ctx, due)
	}
	groups := j.group(due)
	errs := make([]error, len(groups))
	var wg sync.WaitGroup
	for i, g := range groups {
		// The skeptics are queued here, in order; each referee then goes ahead of the skeptics that still wait.
		wait := j.Pool.Start(ctx, j.skeptic(g, rank+i))
		wg.Go(func() {
			errs[i] = wait()[0]
			if errs[i] == nil {
				errs[i] = j.Pool.Do(ctx, j.referee(g, 2*rank+i))
			}
		})
	}
	wg.Wait()
	return session.FirstFatal(errs)
}

// take returns copies of the findings to judge, worst first, and keeps other callers from taking them too.
func (j *Judge) take(chosen func(*state.Finding) bool) (due []*state.Finding, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.taken == nil {
		j.taken, j.busy, j.left = map[string]int{}, map[string]bool{}, map[string]bool{}
	}
	err = j.Store.View(func(s *state.State) {
		var wanted []*state.Finding
		for _, f := range s.Findings {
			if !f.Live() || j.busy[f.ID] {
				continue
			}
			sightings, before := j.taken[f.ID]
			needed := Due(f, j.Rejudge && !before) || j.Minor && !f.LintOnly() && j.tracker().Holding(f) == nil
			if needed && (!before || sightings != len(f.Sightings)) && chosen(f) {
				wanted = append(wanted, f)
			}
		}
		slices.SortFunc(wanted, state.WorstFirst)
		for _, f := range wanted {
			_, before := j.taken[f.ID]
			j.left[f.ID] = j.Budget > 0 && len(j.taken) >= j.Budget && !before && f.Severity < state.S3
			if !j.left[f.ID] {
				j.taken[f.ID], j.busy[f.ID] = len(f.Sightings), true
				due = append(due, f.Clone())
			}
		}
	})
	return due, err
}

// OverBudget reports whether a finding went unjudged for lack of budget.
func (j *Judge) OverBudget(id string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.left[id]
}

func (j *Judge) release(findings []*state.Finding) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range findings {
		delete(j.busy, f.ID)
	}
}

// group cuts findings into groups of neighbours, the group with the worst finding first.
// With several agents, a group holds the findings of one, so that another can judge it.
func (j *Judge) group(findings []*state.Finding) [][]*state.Finding {
	byFinder := map[string][]*state.Finding{}
	for _, f := range findings {
		key := ""
		if len(j.Pool.Agents) > 1 {
			key = finder(f)
		}
		byFinder[key] = append(byFinder[key], f)
	}
	var groups [][]*state.Finding
	for _, rest := range byFinder {
		slices.SortFunc(rest, func(x, y *state.Finding) int {
			return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Title, y.Title))
		})
		for left := Groups(len(rest)); left > 0; left-- {
			n := (len(rest) + left - 1) / left
			groups, rest = append(groups, rest[:n]), rest[n:]
		}
	}
	slices.SortFunc(groups, func(x, y []*state.Finding) int {
		return state.WorstFirst(slices.MinFunc(x, state.WorstFirst), slices.MinFunc(y, state.WorstFirst))
	})
	return groups
}

// Groups returns how many groups so many findings make.
func Groups(findings int) int { return (findings + GroupSize - 1) / GroupSize }

// finder returns the agent that first reported f.
func finder(f *state.Finding) string {
	for _, s := range f.Sightings {
		if s.Agent != "" {
			return s.Agent
		}
	}
	return ""
}

func subject(group []*state.Finding) string {
	if len(group) == 1 {
		return group[0].Key()
	}
	return fmt.Sprintf("%s and %d more", group[0].Key(), len(group)-1)
}
