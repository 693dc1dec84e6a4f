package merge

import (
	"cmp"
	"slices"

	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// Group merges findings that were ruled to share a root cause into the one that
// is best established, and returns that. Findings that one session reported apart stay apart.
func (m *Merger) Group(s *state.State, ids []string) *state.Finding {
	var members []*state.Finding
	for _, id := range ids {
		if f := s.Lookup(id); f != nil && !slices.Contains(members, f) {
			members = append(members, f)
		}
	}
	if len(members) == 0 {
		return nil
	}
	slices.SortStableFunc(members, func(a, b *state.Finding) int {
		return cmp.Or(cmp.Compare(m.precedence(b), m.precedence(a)), cmp.Compare(a.Run, b.Run), cmp.Compare(len(b.Decisions), len(a.Decisions)), cmp.Compare(b.Hits, a.Hits))
	})
	for _, other := range members[1:] {
		first := members[0]
		elsewhere := m.settled(first) && !m.Tracker.SameCode(first, track.Place{File: other.File, Range: track.Lines(other)})
		if !ReportedApart(first, other) && !elsewhere {
			m.Join(s, first, other)
		}
	}
	return members[0]
}

// precedence puts first a finding whose dismissal comes from outside the state, as that may have arrived after its duplicates.
func (m *Merger) precedence(f *state.Finding) int {
	if f.Status == state.Dismissed {
		if d := m.Tracker.Holding(f); d != nil && d.Source != "" {
			return 1
		}
	}
	return 0
}

// ReportedApart reports whether one session gave a and b as two reports.
func ReportedApart(a, b *state.Finding) bool {
	return slices.ContainsFunc(a.Sightings, func(x state.Sighting) bool {
		return x.Session != "" && slices.ContainsFunc(b.Sightings, func(y state.Sighting) bool { return x.Session == y.Session })
	})
}

// Join makes other a part of f. Its reports count as new ones, so they can bring f back before a judge.
func (m *Merger) Join(s *state.State, f, other *state.Finding) {
	m.prepare(s)
	spellOut(other)
	for _, report := range other.Sightings {
		if other.Live() && !other.Changed {
			m.Tracker.Sight(f, report)
		} else {
			f.Sightings = append(f.Sightings, report)
		}
	}
	// What was decided on the other is kept as history. Only a confirmation carries
	// over: neither a closing of the other nor a lower severity may hide what f says.
	// The history goes first, so that it is not taken for the latest word on f.
	var history, carried []state.Decision
	for _, d := range other.Decisions {
		d.Sightings = len(f.Sightings)
		d.Overruled = d.Overruled || d.By == state.ByVoter || d.Call != state.CallReal || cmp.Or(d.Severity, other.Severity) < f.Severity
		if d.Overruled {
			history = append(history, d)
		} else {
			carried = append(carried, d)
		}
	}
	f.Decisions = slices.Concat(history, f.Decisions, carried)
	f.Attempts = append(f.Attempts, other.Attempts...)
	f.Lint, f.Proof, f.Odds = cmp.Or(f.Lint, other.Lint), cmp.Or(f.Proof, other.Proof), cmp.Or(f.Odds, other.Odds)
	f.Publication = f.Publication.Merge(other.Publication)
	s.Absorb(f, other)
	m.Tracker.Rate(f)

	m.lints[other.File] = slices.DeleteFunc(m.lints[other.File], func(l *state.Finding) bool { return l == other })
	m.index.Remove(other.ID)
	m.index.Remove(f.ID)
	m.enter(f)
}
