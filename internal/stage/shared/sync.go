package shared

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// Sync is [track.Tracker.Sync] that also makes the state's shared dismissals those of the folder.
func (d *Folder) Sync(k *track.Tracker, merger func() *merge.Merger, s *state.State) (reopened []*state.Finding) {
	records := d.current()
	mirrored := prune(s, records)
	reopened = k.Sync(s)
	byFile := map[string][]*state.Finding{}
	if len(mirrored) < len(records) {
		for _, f := range s.Sorted() {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	for _, r := range records {
		if mirrored[r.path] {
			continue
		}
		if at, ok := k.Locate(r.anchor()); ok {
			byFile[at.File] = append(byFile[at.File], r.apply(merger(), s, at, byFile[at.File])...)
		}
	}
	return slices.DeleteFunc(reopened, func(f *state.Finding) bool { return !f.Live() })
}

func fromFolder(d state.Decision) bool {
	return strings.HasPrefix(d.Source, workspace.DismissedDir+"/")
}

// prune drops the decisions that no longer mirror a file, and returns the paths of the files that still have one.
// One that was overruled or reopened goes too: only its file says whether it counts.
func prune(s *state.State, records []*record) (mirrored map[string]bool) {
	byPath, mirrored := map[string]*record{}, map[string]bool{}
	for _, r := range records {
		byPath[r.path] = r
	}
	for _, f := range s.Findings {
		reopened := false
		for i, d := range slices.Backward(f.Decisions) {
			reopened = reopened || reopens(d)
			switch r := byPath[d.Source]; {
			case !fromFolder(d):
			case r == nil || reopened || d.Overruled || d.Print != r.Print || d.Owner != r.Owner:
				f.Decisions = slices.Delete(f.Decisions, i, i+1)
			default:
				f.Decisions[i].Reason, mirrored[r.path] = r.Reason.stored(), true
			}
		}
	}
	return mirrored
}

func reopens(d state.Decision) bool { return d.Call == state.CallReopened && !d.Overruled }

// apply dismisses the findings of a file that make r's claims on its lines, and returns those that it adds. If none does,
// it adds one, which new reports then meet as any dismissed finding. Other words on those lines are left to a match session.
func (r *record) apply(m *merge.Merger, s *state.State, at track.Place, findings []*state.Finding) (added []*state.Finding) {
	k := m.Tracker
	claimed, linted := len(r.Claims) == 0, r.Lint == nil
	for _, f := range findings {
		if !r.names(k, f, at) {
			continue
		}
		claimed, linted = claimed || !f.LintOnly(), linted || f.Lint != nil
		if others := slices.DeleteFunc(m.OtherClaims(f), r.covers); len(others) > 0 {
			if !f.Live() {
				continue
			}
			rest := m.Split(s, f, others)
			rest.Doubts = []string{f.ID}
			k.Rate(rest)
			added = append(added, rest)
		}
		trim(k, s, f)
		r.dismiss(k, f)
	}
	if claimed && (linted || len(r.Claims) > 0) {
		return added
	}
	seed := r.seed(m, s, at, !linted)
	for _, f := range findings {
		if !seed.LintOnly() && !f.LintOnly() && stands(f) && k.SameCode(f, at) && !slices.Contains(f.Doubts, seed.ID) {
			f.Doubts = append(f.Doubts, seed.ID)
		}
	}
	return append(added, seed)
}

// trim takes blank lines off the ends of f's, as they can change which function counts as its owner.
func trim(k *track.Tracker, s *state.State, f *state.Finding) {
	code := k.Tree.Source(f.File)
	if r, ok := code.Find(source.Fingerprint(code.Lines, track.Lines(f)), f.Line); ok {
		f.Line, f.EndLine = r.Start, r.End
		s.Readdress(f)
	}
}

func stands(f *state.Finding) bool { return f.Status != state.Rejected && !f.Absent }

// names reports whether f is on exactly r's lines, which stand at a place, and its own claim is one of r's.
func (r *record) names(k *track.Tracker, f *state.Finding, at track.Place) bool {
	lines := track.Lines(f)
	if !stands(f) || f.File != at.File || !lines.Contains(at.Range.Start) || !lines.Contains(at.Range.End) ||
		source.Fingerprint(k.Tree.Text(f.File), lines) != r.Print {
		return false
	}
	if f.LintOnly() {
		return r.Lint != nil && *r.Lint == *lintOf(f)
	}
	return r.covers(state.Sighting{Title: f.Title, Description: f.Description})
}

func (r *record) covers(s state.Sighting) bool {
	return slices.ContainsFunc(r.Claims, func(c claim) bool { return merge.SameWords(c.sighting(), s) })
}

func (c claim) sighting() state.Sighting {
	return state.Sighting{Title: text.Line(c.Title.stored()), Description: c.Description.stored(), Scenario: c.Scenario.stored()}
}

// dismiss gives f the decision that mirrors r. It has no time or tree, so it is the same whenever it is made.
func (r *record) dismiss(k *track.Tracker, f *state.Finding) {
	f.Print = r.Print
	f.Decisions = append(f.Decisions, state.Decision{
		By: state.ByPerson, Call: state.CallDismissed, Reason: r.Reason.stored(), Source: r.path,
		Sightings: len(f.Sightings), Print: r.Print, Owner: r.Owner,
	})
	k.Rate(f)
}

// seed adds the finding that r dismisses. Its reports earn no hit.
func (r *record) seed(m *merge.Merger, s *state.State, at track.Place, withLint bool) *state.Finding {
	lines := m.Tracker.Tree.Text(at.File)
	f := &state.Finding{
		ID: r.id(), File: at.File, Line: at.Range.Start, EndLine: at.Range.End,
		Snippet: text.Stored(strings.Join(lines[at.Range.Start-1:at.Range.End], "\n"), ""),
	}
	f.Cell = shown.Cell(f.File, lines, f.Snippet, at.Range)
	var reports []state.Sighting
	for _, c := range r.Claims {
		report := c.sighting()
		report.Angle, report.Session, report.Snippet = "shared", r.path, f.Snippet
		reports = append(reports, report)
	}
	if l := r.Lint; withLint {
		f.Lint = &state.Lint{Linter: l.Linter.stored(), Rule: l.Rule.stored(), Message: text.Line(l.Message.stored()), Column: l.Column}
		if len(reports) == 0 {
			reports = []state.Sighting{{Angle: f.Lint.Linter, Title: f.Lint.Message}}
		}
	}
	f.Title, f.Description, f.Scenario = reports[0].Title, reports[0].Description, reports[0].Scenario
	reports[0].Description, reports[0].Scenario, reports[0].Snippet = "", "", ""
	for _, report := range reports {
		report.File, report.Line, report.EndLine, report.Version = f.File, f.Line, f.EndLine, m.Tracker.Tree.Version(f.File)
		report.Severity, report.Confidence = r.Severity, state.C2
		m.Tracker.Sight(f, report)
	}
	r.dismiss(m.Tracker, f)
	m.Insert(s, f)
	return f
}
