package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	// Voters is the size of the panel.
	Voters = 5
	// kills is how many refutations close a finding.
	kills = 2
)

// nextVoters returns how many more voters must be asked before the result can be certain: 0 once it is.
func nextVoters(confirmed, refuted int) int {
	return max(0, min(kills-refuted, Voters-kills+1-confirmed))
}

// vote puts each finding before its own voters. The findings are worst first.
func (j *Judge) vote(ctx context.Context, findings []*state.Finding) error {
	errs := make([]error, len(findings))
	var wg sync.WaitGroup
	for i, f := range findings {
		// Worse findings go first, even ahead of those that arrived earlier.
		rank := rank - 100*f.Priority.Rank()
		wait := j.ask(ctx, f, rank)
		wg.Go(func() {
			for wait != nil {
				if ended := wait(); cmp.Or(ended...) != nil {
					errs[i] = session.FirstFatal(ended)
					return
				}
				var now *state.Finding
				now, errs[i] = j.count(f.ID)
				if now == nil {
					return
				}
				wait = j.ask(ctx, now, rank-1)
			}
		})
	}
	wg.Wait()
	return session.FirstFatal(errs)
}

// ask queues as many voters as could settle a finding.
func (j *Judge) ask(ctx context.Context, f *state.Finding, rank int) (wait func() []error) {
	confirming, refuting := j.ballots(f)
	jobs := make([]session.Job, nextVoters(len(confirming), len(refuting)))
	for i := range jobs {
		jobs[i] = j.hear(agent.Vote, state.ByVoter, []*state.Finding{f}, rank, func(*state.Finding) bool { return true })
	}
	return j.Pool.Start(ctx, jobs...)
}

// ballots returns the votes that have been cast on this tree and not yet counted, the most certain first.
func (j *Judge) ballots(f *state.Finding) (confirming, refuting []state.Decision) {
	for _, d := range slices.Backward(f.Decisions) {
		if d.By != state.ByVoter || d.Tree != j.tracker().Tree.ID || d.Replay && !j.tracker().Replay {
			break
		}
		switch {
		case d.Overruled: // it was cast on a finding that has been merged into f
		case d.Call == state.CallReal:
			confirming = append(confirming, d)
		default:
			refuting = append(refuting, d)
		}
	}
	for _, side := range [][]state.Decision{confirming, refuting} {
		slices.SortStableFunc(side, func(x, y state.Decision) int { return cmp.Compare(y.Certainty, x.Certainty) })
	}
	return confirming, refuting
}

// count records the result of a vote if that is certain. Otherwise it returns a copy of the finding, to be voted on further.
func (j *Judge) count(id string) (undecided *state.Finding, err error) {
	var change merge.Change
	err = j.Store.Update(func(s *state.State) {
		f := s.Lookup(id)
		if f == nil || f.ID != id || !f.Live() {
			return
		}
		confirming, refuting := j.ballots(f)
		if nextVoters(len(confirming), len(refuting)) > 0 {
			undecided = f.Clone()
			return
		}
		d := outcome(confirming, refuting)
		var cited []track.Place
		for _, ballot := range slices.Concat(confirming[:min(1, len(confirming))], refuting) {
			if (ballot.Call == state.CallReal) == (d.Call == state.CallReal) {
				cited = append(cited, j.cited(ballot.Reason, "", f.File)...)
			}
		}
		change.Before = f.Clone()
		j.tracker().Decide(f, d, cited...)
		s.Readdress(f)
		change.Finding = f.Clone()
	})
	if change.Finding != nil && err == nil {
		j.Report(change)
	}
	return undecided, err
}

// outcome returns the decision that a finished vote makes, in the words of its most certain ballot.
func outcome(confirming, refuting []state.Decision) state.Decision {
	side := confirming
	if len(refuting) >= kills {
		// A voter who calls it older than the change says that it is real, and that must not be lost.
		order := []state.Call{state.CallPreexisting, state.CallGone, state.CallRefuted, state.CallUnsure}
		side = slices.Clone(refuting)
		slices.SortStableFunc(side, func(x, y state.Decision) int { return slices.Index(order, x.Call) - slices.Index(order, y.Call) })
	}
	best := side[0]
	d := state.Decision{
		By: state.ByVote, Call: best.Call, Certainty: best.Certainty, Reason: best.Reason, Suggestion: best.Suggestion,
		For: len(confirming), Against: len(refuting), Agent: best.Agent, NoTools: best.NoTools,
		Replay: slices.ContainsFunc(slices.Concat(confirming, refuting), func(d state.Decision) bool { return d.Replay }),
	}
	switch d.Call {
	case state.CallUnsure:
		d.Call = state.CallRefuted // in doubt, a voter refutes
	case state.CallReal:
		d.Severity = median(confirming)
	}
	return d
}

// median returns the middle severity, or the graver of the two in the middle. It is "" unless most ballots give one.
func median(ballots []state.Decision) state.Severity {
	sorted := slices.SortedFunc(slices.Values(ballots), func(x, y state.Decision) int { return strings.Compare(string(x.Severity), string(y.Severity)) })
	if sorted[(len(sorted)-1)/2].Severity == "" {
		return ""
	}
	return sorted[len(sorted)/2].Severity
}
