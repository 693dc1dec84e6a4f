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
		if s.Session != "" && !slices.ContainsFunc(said, func(o state.Sighting) bool { return SameWords(s, o) }) {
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

// SameWords reports whether two reports make one claim.
func SameWords(a, b state.Sighting) bool {
	same := func(x, y string) bool {
		return strings.EqualFold(strings.Join(strings.Fields(x), " "), strings.Join(strings.Fields(y), " "))
	}
	return same(a.Title, b.Title) && same(a.Description, b.Description)
}

// Split takes the reports that make these claims out of f, and returns the finding that they now are.
// A decision goes with the reports that it was made on, which may be on both sides.
func (m *Merger) Split(s *state.State, f *state.Finding, claims []state.Sighting) *state.Finding {
	spellOut(f)
	at := m.Tracker.Where(f, claims[0])
	g := &state.Finding{Run: f.Run, Former: slices.Clone(f.Former)}
	first := claims[0]
	first.File, first.Line, first.EndLine = at.File, at.Range.Start, at.Range.End
	lead(g, &first, f.Trigger)
	s.Add(g)

	leaves := func(report state.Sighting) bool {
		return slices.ContainsFunc(claims, func(c state.Sighting) bool { return SameWords(c, report) })
	}
	whole := f.Clone()
	for _, report := range whole.Sightings {
		if leaves(report) {
			m.Tracker.Sight(g, report)
		}
	}
	f.Sightings = slices.DeleteFunc(f.Sightings, leaves)
	f.Decisions = decisionsOn(f.Decisions, whole.Sightings, func(report state.Sighting) bool { return !leaves(report) })
	g.Decisions = decisionsOn(whole.Decisions, whole.Sightings, leaves)
	m.indexed = nil
	return g
}

// decisionsOn returns the decisions that were made on any of the chosen reports, with only those counted.
func decisionsOn(decisions []state.Decision, reports []state.Sighting, chosen func(state.Sighting) bool) (on []state.Decision) {
	for _, d := range decisions {
		known := reports[:min(d.Sightings, len(reports))]
		d.Sightings = 0
		for _, report := range known {
			if chosen(report) {
				d.Sightings++
			}
		}
		if d.Sightings > 0 || len(known) == 0 {
			on = append(on, d)
		}
	}
	return on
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
	repeats := func(f *state.Finding) bool {
		return slices.ContainsFunc(f.Sightings, func(o state.Sighting) bool { return SameWords(spelled(f, o), report) })
	}
	result.Doubts = slices.DeleteFunc(result.Doubts, elsewhere)
	switch f := s.Lookup(result.Finding); {
	case f != nil && f.Changed && len(f.Decisions) > 0 && !m.Tracker.SameCode(f, at) && !repeats(f):
		return match.Result{Doubts: []string{f.ID}} // it would take the place of a claim that a judge or a person has read
	case f == nil || !m.settled(f):
		return result
	case elsewhere(f.ID):
		return match.Result{}
	case repeats(f):
		return result
	default:
		return match.Result{Doubts: []string{f.ID}}
	}
}
