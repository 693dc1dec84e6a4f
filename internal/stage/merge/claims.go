package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/merge/match"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// OtherClaims returns the reports of a finding that say something else than it does, the least alike first.
// Only the same words on the same code are the same claim, since a likeness is no reason to close a report unread.
func (m *Merger) OtherClaims(f *state.Finding) (others []state.Sighting) {
	said := []state.Sighting{{Title: f.Title, Description: f.Description}}
	for _, s := range f.Sightings {
		s = spelled(f, s)
		if s.Session != "" && !slices.ContainsFunc(said, func(o state.Sighting) bool { return sameWords(s, o) }) {
			said = append(said, s)
		}
	}
	others = said[1:]
	own := match.Report{Title: f.Title, Description: f.Description, Scenario: f.Scenario}
	likeness := func(s state.Sighting) float64 {
		return match.Likeness(own, match.Report{Title: s.Title, Description: s.Description, Scenario: s.Scenario})
	}
	slices.SortStableFunc(others, func(a, b state.Sighting) int { return cmp.Compare(likeness(a), likeness(b)) })
	return others
}

func sameWords(a, b state.Sighting) bool {
	same := func(x, y string) bool {
		return strings.EqualFold(strings.Join(strings.Fields(x), " "), strings.Join(strings.Fields(y), " "))
	}
	return same(a.Title, b.Title) && same(a.Description, b.Description)
}

// Split takes the reports that make these claims out of f, and returns the finding that they now are.
func (m *Merger) Split(s *state.State, f *state.Finding, claims []state.Sighting) *state.Finding {
	spellOut(f)
	at := m.Tracker.Where(f, claims[0])
	g := &state.Finding{Run: f.Run}
	first := claims[0]
	first.File, first.Line, first.EndLine = at.File, at.Range.Start, at.Range.End
	lead(g, &first, f.Trigger)
	s.Add(g)
	for i, report := range slices.Backward(f.Sightings) {
		if !slices.ContainsFunc(claims, func(c state.Sighting) bool { return sameWords(c, report) }) {
			continue
		}
		m.Tracker.Sight(g, report)
		f.Sightings = slices.Delete(f.Sightings, i, i+1)
		for j := range f.Decisions {
			if f.Decisions[j].Sightings > i {
				f.Decisions[j].Sightings--
			}
		}
	}
	m.indexed = nil
	return g
}

// settled reports whether a decision keeps f from blocking, and would so keep any report that joined it.
func (m *Merger) settled(f *state.Finding) bool {
	switch f.Status {
	case state.Dismissed, state.Refuted, state.Preexisting:
		return true
	}
	return f.Live() && f.Severity < state.S2 && m.Tracker.Holding(f) != nil
}

// admit checks a match with a settled finding. A report shares that decision at once only if it repeats a claim
// on the same code. In other words, a match session must read it first, and on other code it is judged for itself.
func (m *Merger) admit(s *state.State, report state.Sighting, result match.Result) match.Result {
	at := track.Place{File: report.File, Range: source.Range{Start: report.Line, End: report.EndLine}}
	elsewhere := func(id string) bool {
		f := s.Lookup(id)
		return f != nil && m.settled(f) && !m.Tracker.SameCode(f, at)
	}
	result.Doubts = slices.DeleteFunc(result.Doubts, elsewhere)
	switch f := s.Lookup(result.Finding); {
	case f == nil || !m.settled(f):
		return result
	case elsewhere(f.ID):
		return match.Result{}
	case slices.ContainsFunc(f.Sightings, func(o state.Sighting) bool { return sameWords(spelled(f, o), report) }):
		return result
	default:
		return match.Result{Doubts: []string{f.ID}}
	}
}
