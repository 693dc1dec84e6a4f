package judge

import (
	"context"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// matchSize is about how many findings one match session is given.
const matchSize = 60

// Match asks which of the chosen findings are the same bug as one that they resemble.
// If that session fails, they stay apart.
func (j *Judge) Match(ctx context.Context, chosen func(*state.Finding) bool) error {
	var sets [][]*state.Finding
	err := j.Store.View(func(s *state.State) {
		var doubtful []*state.Finding
		for _, f := range s.Findings {
			if len(f.Doubts) > 0 && f.Live() && chosen(f) {
				doubtful = append(doubtful, f)
			}
		}
		slices.SortFunc(doubtful, state.WorstFirst)
		for _, f := range doubtful {
			for _, id := range f.Doubts {
				if other := s.Lookup(id); other != nil && other != f && !merge.ReportedApart(f, other) {
					sets = addPair(sets, f, other)
				}
			}
		}
	})
	if err != nil {
		return err
	}
	var errs []error
	for _, set := range sets {
		err := j.Pool.Do(ctx, j.matching(set, false))
		if session.IsFailure(err) {
			err = j.Store.Update(func(s *state.State) { dropDoubts(s, set) })
		}
		errs = append(errs, err)
	}
	return session.FirstFatal(errs)
}

func addPair(sets [][]*state.Finding, pair ...*state.Finding) [][]*state.Finding {
	if len(sets) == 0 || len(sets[len(sets)-1]) >= matchSize {
		sets = append(sets, nil)
	}
	set := &sets[len(sets)-1]
	for _, f := range pair {
		if !slices.ContainsFunc(*set, func(o *state.Finding) bool { return o.ID == f.ID }) {
			*set = append(*set, f.Clone())
		}
	}
	return sets
}

func (j *Judge) matching(set []*state.Finding, summary bool) session.Job {
	var d caseFile
	d.Summary = summary
	for _, f := range set {
		claim := Claim(f)
		claim.Severity = ""
		d.Claims = append(d.Claims, claim)
	}
	return session.Job{
		Role: agent.Match, Subject: subject(set), Rank: rank, Snapshot: j.tracker().Tree.Snapshot,
		Ask: func() (agent.Task, string, error) { return d.ask(agent.Match) },
		Read: func(a session.Answer) (session.Reading, error) {
			groups, err := answer.ParseGroups(a.Text, d.ids())
			var changes []merge.Change
			merged := 0
			return session.Reading{
				Credit: func(s *state.State) {
					dropDoubts(s, set)
					merged = len(s.Findings)
					for _, ids := range groups {
						if f := j.View.Merger().Group(s, ids); f != nil {
							i := slices.IndexFunc(set, func(o *state.Finding) bool { return o.ID == f.ID })
							changes = append(changes, merge.Change{Finding: f.Clone(), Before: set[max(i, 0)]})
						}
					}
					merged -= len(s.Findings)
				},
				Summary: func() string { return text.Count(merged, "duplicate") },
				After:   func() { j.report(changes) },
			}, err
		},
	}
}

// dropDoubts drops the doubts between findings that were put to one session.
func dropDoubts(s *state.State, set []*state.Finding) {
	for _, old := range set {
		if f := s.Lookup(old.ID); f != nil {
			f.Doubts = slices.DeleteFunc(slices.Clone(f.Doubts), func(id string) bool {
				other := s.Lookup(id)
				return other == nil || slices.ContainsFunc(set, func(o *state.Finding) bool { return o.ID == other.ID })
			})
		}
	}
}
