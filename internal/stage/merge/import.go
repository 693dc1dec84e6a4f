package merge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/stage/merge/match"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// A reportID tells one report from every other, in any state.
type reportID struct {
	session, title, file string
	line                 int
	severity             state.Severity
}

func idOf(s state.Sighting) reportID { return reportID{s.Session, s.Title, s.File, s.Line, s.Severity} }

// An importer is the merging of other states into one.
type importer struct {
	*Merger
	state     *state.State
	findingOf map[reportID]string // the id of the finding that holds each report
	pending   map[string][]loose  // by session
}

// A loose report is one that is to be matched anew.
type loose struct {
	sighting state.Sighting
	from     *state.Finding
}

// Import brings the findings of other states into s. All must be synced with the tree.
//
// A finding that has a history comes over whole. The reports of any other are matched
// again, session by session, in an order that does not depend on that of the states.
func (m *Merger) Import(s *state.State, others []*state.State) {
	im := &importer{Merger: m, state: s, findingOf: map[reportID]string{}, pending: map[string][]loose{}}
	for _, f := range s.Findings {
		im.note(f)
	}
	var all []*state.Finding
	for _, other := range others {
		all = append(all, other.Sorted()...)
	}
	slices.SortStableFunc(all, func(a, b *state.Finding) int {
		return cmp.Or(cmp.Compare(len(b.Decisions), len(a.Decisions)), cmp.Compare(a.ID, b.ID))
	})
	for _, g := range all {
		im.take(g)
	}

	m.indexed = nil
	m.prepare(s)
	sessions := slices.SortedFunc(maps.Keys(im.pending), func(a, b string) int {
		x, y := im.pending[a][0].sighting, im.pending[b][0].sighting
		return cmp.Or(cmp.Compare(x.Angle, y.Angle), cmp.Compare(x.File, y.File), cmp.Compare(a, b))
	})
	for _, session := range sessions {
		im.replay(im.pending[session])
	}
}

func (im *importer) note(f *state.Finding) {
	for _, s := range f.Sightings {
		if s.Session != "" {
			im.findingOf[idOf(s)] = f.ID
		}
	}
}

// twin returns the finding that shares a report, or a linter's message, with g.
func (im *importer) twin(g *state.Finding) *state.Finding {
	for _, s := range g.Sightings {
		if f := im.state.Lookup(im.findingOf[idOf(s)]); f != nil {
			return f
		}
	}
	if !g.LintOnly() {
		return nil
	}
	for _, f := range im.state.Findings {
		if f.Lint != nil && f.File == g.File && f.Lint.Message == g.Lint.Message && f.Lint.Column == g.Lint.Column && track.Lines(f).Contains(g.Line) {
			return f
		}
	}
	return nil
}

func (im *importer) take(g *state.Finding) {
	f := im.twin(g)
	whole := len(g.Decisions)+len(g.Attempts) > 0 || !g.Live() || g.Changed ||
		!slices.ContainsFunc(g.Sightings, func(s state.Sighting) bool { return s.Session != "" })
	switch {
	case f == nil && whole:
		f = g.Clone()
		f.Aliases = slices.DeleteFunc(f.Aliases, func(id string) bool { return im.state.Lookup(id) != nil })
		im.state.Add(f)
	case whole:
		im.extend(f, g)
	default:
		for _, s := range g.Sightings {
			if _, known := im.findingOf[idOf(s)]; !known && s.Session != "" {
				im.findingOf[idOf(s)] = ""
				im.pending[s.Session] = append(im.pending[s.Session], loose{spelled(g, s), g})
			}
		}
		return
	}
	im.note(f)
}

// extend gives f what its twin has gained since the two states parted.
func (im *importer) extend(f, g *state.Finding) {
	had := len(f.Sightings)
	im.contest(f, g)
	im.contest(g, f)
	for _, d := range g.Decisions {
		if i := indexOf(f, &d); i >= 0 {
			f.Decisions[i].Overruled = f.Decisions[i].Overruled || d.Overruled
			continue
		}
		if d.By == state.ByLinter {
			continue // its result is about other code, and the next run lints again
		}
		d.Sightings = min(d.Sightings, had)
		f.Decisions = append(f.Decisions, d)
	}
	slices.SortStableFunc(f.Decisions, func(a, b state.Decision) int { return a.Time.Compare(b.Time) })
	for _, s := range g.Sightings {
		switch {
		case im.findingOf[idOf(s)] != "" || s.Session == "":
		case g.Live() && !g.Changed:
			im.Tracker.Sight(f, spelled(g, s))
		default:
			f.Sightings = append(f.Sightings, spelled(g, s))
		}
	}
	for _, a := range g.Attempts {
		if !slices.ContainsFunc(f.Attempts, func(own state.Attempt) bool { return own.Time.Equal(a.Time) && own.Reason == a.Reason }) {
			f.Attempts = append(f.Attempts, a)
		}
	}
	f.Publication = f.Publication.Merge(g.Publication)
	im.Tracker.Rate(f)
}

// contest overrules a judge's milder ruling on g, if f was confirmed and neither ruling knew of the other.
// Otherwise whichever ruling happened to come later would win.
func (im *importer) contest(f, g *state.Finding) {
	grave, mild := im.Tracker.Holding(f), im.Tracker.Holding(g)
	if grave == nil || mild == nil || grave.Call != state.CallReal || mild.By == state.ByPerson || indexOf(g, grave) >= 0 || indexOf(f, mild) >= 0 {
		return
	}
	mild.Overruled = mild.Call != state.CallFixed && (mild.Call != state.CallReal || g.Severity < f.Severity)
}

func indexOf(f *state.Finding, d *state.Decision) int {
	return slices.IndexFunc(f.Decisions, func(own state.Decision) bool {
		return own.Time.Equal(d.Time) && own.By == d.By && own.Call == d.Call && own.Reason == d.Reason && own.Severity == d.Severity
	})
}

// replay matches the reports of one session as if it had just ended.
func (im *importer) replay(reports []loose) {
	reports = slices.DeleteFunc(reports, func(r loose) bool { return im.findingOf[idOf(r.sighting)] != "" })
	claims := make([]match.Report, len(reports))
	for i, r := range reports {
		claims[i] = im.claim(r.from, r.sighting)
	}
	for i, result := range im.index.Assign(claims) {
		s, c := reports[i].sighting, claims[i]
		s.File, s.Line, s.EndLine, s.Version = c.File, c.Line, c.EndLine, im.Tracker.Tree.Version(c.File)
		f := im.add(im.state, s, reports[i].from.Trigger, c, result).Finding
		f.Lint = cmp.Or(f.Lint, reports[i].from.Lint)
		// The report keeps the place at which it was made, by which a later merge knows it.
		kept, was := &f.Sightings[len(f.Sightings)-1], reports[i].sighting
		kept.File, kept.Line, kept.EndLine, kept.Version = was.File, was.Line, was.EndLine, was.Version
	}
}
