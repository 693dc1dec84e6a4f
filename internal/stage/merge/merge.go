// Package merge turns what finders and linters report into findings, one for each bug.
package merge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/merge/evidence"
	"github.com/bugbot/bugbot/internal/stage/merge/match"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// A Merger merges reports into a state. Call its methods, except Check, under the lock of the state.
type Merger struct {
	Tracker *track.Tracker
	Checker *evidence.Checker

	indexed *state.State
	index   *match.Index
	lints   map[string][]*state.Finding // by file
}

// An Origin is the session that reports came from.
type Origin struct {
	Session, Angle, Agent string
	Files                 []string // those it was to review
	Told                  bool     // it was shown other finders' results, so it earns no hit
	Shown                 []string // ids of the closed findings that it was asked to check
}

// A Checked is a report whose evidence has been compared with the code.
type Checked struct {
	answer.Report
	evidence.Placement
}

// Check compares a finder's answer with the code. dir is the copy that it worked in.
// The error says why the session earns no coverage; its reports are kept even so.
func (m *Merger) Check(a answer.Findings, dir string, files []string) ([]Checked, error) {
	var problem error
	checked := make([]Checked, len(a.Reports))
	for i, r := range a.Reports {
		p := m.Checker.Place(r, dir, files)
		r.Title = text.Line(text.Stored(r.Title, dir))
		r.Description, r.Snippet, r.Scenario = text.Stored(r.Description, dir), text.Stored(r.Snippet, dir), text.Stored(r.Scenario, dir)
		if p.File == "" {
			r.File = text.Line(text.Stored(strings.ReplaceAll(r.File, `\`, "/"), dir))
			if path.IsAbs(r.File) || strings.Contains(r.File, ":") || strings.HasPrefix(r.File, "..") {
				r.File = path.Base(r.File)
			}
			if state.Severity(r.Severity) >= state.S2 {
				problem = fmt.Errorf("the %s report %q names %q, which is no file of the repository", r.Severity, r.Title, r.File)
			}
		}
		checked[i] = Checked{r, p}
	}
	for _, cited := range a.Unread {
		if file, ok := m.Checker.Resolve(cited, dir, files); ok && slices.Contains(files, file) || slices.Contains(files, cited) {
			problem = fmt.Errorf("it left %s unread", cmp.Or(file, cited))
		}
	}
	return checked, problem
}

// A Change is what a report did to a finding.
type Change struct {
	Finding *state.Finding
	Before  *state.Finding // nil for a new one
}

// Add adds the reports of one session to the state.
func (m *Merger) Add(s *state.State, o Origin, reports []Checked) []Change {
	if len(reports) == 0 {
		return nil
	}
	m.prepare(s)
	var changes []Change
	var placed []Checked
	var claims []match.Report
	for _, c := range reports {
		if c.Placement.File == "" {
			changes = append(changes, reject(s, o, c)...)
			continue
		}
		placed = append(placed, c)
		claims = append(claims, match.Report{
			Session: o.Session, File: c.Placement.File, Line: c.Range.Start, EndLine: c.Range.End,
			Title: c.Title, Description: c.Description, Scenario: c.Scenario, Snippet: c.Snippet,
		})
	}
	for i, result := range m.index.Assign(claims) {
		report := sighting(m.Tracker, o, placed[i])
		if f := s.Lookup(result.Finding); f != nil && slices.Contains(o.Shown, f.ID) {
			report.Hit = false
			m.Tracker.Doubt(f)
		}
		if f := s.Lookup(m.admit(s, report, result).Finding); o.Told && f != nil && !f.Live() {
			continue // it only repeats what it was told
		}
		changes = append(changes, m.add(s, report, placed[i].Trigger, claims[i], result))
	}
	return changes
}

func (m *Merger) add(s *state.State, report state.Sighting, trigger string, claim match.Report, result match.Result) Change {
	result = m.admit(s, report, result)
	f, lint := s.Lookup(result.Finding), m.lintFor(claim)
	if lint != nil && m.settled(lint) { // what was decided of a linter's message is no answer to an agent's claim
		lint = nil
	}
	switch {
	case f == nil:
		f = lint
	case lint != nil && f.Lint == nil:
		m.Join(s, f, lint)
	}
	change := Change{Finding: f}
	if f == nil {
		f = &state.Finding{File: report.File, Line: report.Line, EndLine: report.EndLine, Title: report.Title, Run: s.LastRun.Number}
		s.Add(f)
		change.Finding = f
	} else {
		change.Before = f.Clone()
	}
	if result.Finding == "" {
		f.Doubts = result.Doubts
	}
	if leads(f, report) {
		lead(f, &report, trigger)
		s.Readdress(f)
	}
	m.Tracker.Sight(f, report)
	f.Cell = shown.Cell(f.File, m.Tracker.Tree.Text(f.File), f.Snippet, track.Lines(f))
	m.index.Add(f.ID, claim)
	return change
}

// Insert adds a finding that comes with its reports, for later ones to be matched with.
func (m *Merger) Insert(s *state.State, f *state.Finding) {
	s.Add(f)
	m.indexed = nil
}

func sighting(k *track.Tracker, o Origin, c Checked) state.Sighting {
	s := state.Sighting{
		Angle: o.Angle, Title: c.Title, Description: c.Description, Snippet: c.Snippet, Scenario: c.Scenario,
		File: c.Placement.File, Line: c.Range.Start, EndLine: c.Range.End, Version: k.Tree.Version(c.Placement.File),
		Severity: state.Severity(c.Severity), Confidence: min(state.Confidence(c.Confidence), state.C2),
		Hit: !c.Invented && !o.Told, Session: o.Session, Agent: o.Agent,
	}
	switch {
	case c.Invented:
		s.Confidence, s.Flaw = state.C1, "its snippet is not in the file"
	case !c.Complete:
		s.Confidence, s.Flaw = state.C1, "it lacks a line, a snippet or a scenario"
	}
	if !slices.Contains(o.Files, s.File) {
		s.Via = slices.Sorted(slices.Values(o.Files))
	}
	return s
}

// leads reports whether a new report describes the bug better than those before it:
// it is the first with full evidence, or the first since the code changed, or the gravest.
func leads(f *state.Finding, s state.Sighting) bool {
	switch {
	case len(f.Sightings) == 0 || f.LintOnly():
		return true
	case s.Flaw != "" || f.Status == state.Dismissed || f.Status == state.Refuted:
		return false
	case f.Changed || f.Absent || f.Status == state.Fixed || f.Status == state.Resolved:
		return true
	}
	return !f.Confirmed && !slices.ContainsFunc(f.Sightings, func(o state.Sighting) bool { return o.Flaw == "" && o.Severity >= s.Severity })
}

// lead makes a report's words and place the finding's own.
func lead(f *state.Finding, s *state.Sighting, trigger string) {
	spellOut(f)
	f.File, f.Line, f.EndLine, f.Trigger = s.File, s.Line, s.EndLine, cmp.Or(trigger, f.Trigger)
	f.Title, f.Description, f.Snippet, f.Scenario = s.Title, s.Description, s.Snippet, s.Scenario
	s.Description, s.Snippet, s.Scenario = "", "", ""
}

// spellOut gives each report its own copy of the words that it shared with the finding.
func spellOut(f *state.Finding) {
	for i, s := range f.Sightings {
		f.Sightings[i] = spelled(f, s)
	}
}

func spelled(f *state.Finding, s state.Sighting) state.Sighting {
	if s.Description == "" && s.Snippet == "" && s.Scenario == "" {
		s.Description, s.Snippet, s.Scenario = f.Description, f.Snippet, f.Scenario
	}
	return s
}

// reject keeps a report that fits no file, once.
func reject(s *state.State, o Origin, c Checked) []Change {
	f := &state.Finding{
		File: cmp.Or(c.Report.File, "(no file)"), Line: c.Line, EndLine: c.EndLine, Trigger: c.Trigger,
		Title: c.Title, Description: c.Description, Snippet: c.Snippet, Scenario: c.Scenario,
		Severity: state.Severity(c.Severity), Confidence: state.C1, Status: state.Rejected, Run: s.LastRun.Number,
	}
	f.Priority = state.PriorityOf(f.Severity, f.Confidence)
	f.Sightings = []state.Sighting{{Angle: o.Angle, Title: c.Title, Session: o.Session, Agent: o.Agent, Flaw: "it fits no file"}}
	for _, old := range s.Findings {
		if old.Status == state.Rejected && old.File == f.File && old.Title == f.Title {
			return nil
		}
	}
	s.Add(f)
	return []Change{{Finding: f}}
}

// prepare indexes a state, unless it is the one that was indexed last.
func (m *Merger) prepare(s *state.State) {
	if m.indexed == s {
		return
	}
	m.indexed, m.index, m.lints = s, match.NewIndex(), map[string][]*state.Finding{}
	for _, f := range s.Sorted() {
		if f.Status == state.Rejected || f.Absent && m.Tracker.Tree.Version(f.File) == "" {
			continue
		}
		if f.LintOnly() {
			m.lints[f.File] = append(m.lints[f.File], f)
		}
		m.enter(f)
	}
}

func (m *Merger) enter(f *state.Finding) {
	for _, s := range f.Sightings {
		if s.Session != "" {
			m.index.Add(f.ID, m.claim(f, s))
		}
	}
}

func (m *Merger) claim(f *state.Finding, s state.Sighting) match.Report {
	s, at := spelled(f, s), m.Tracker.Where(f, s)
	return match.Report{
		Session: s.Session, File: at.File, Line: at.Range.Start, EndLine: at.Range.End,
		Title: s.Title, Description: s.Description, Scenario: s.Scenario, Snippet: s.Snippet,
		Moved: !m.Tracker.Stands(f, s),
	}
}

func excerpt(lines []string, r source.Range) string {
	if len(lines) == 0 {
		return ""
	}
	r = r.Clamp(len(lines))
	return strings.Join(lines[r.Start-1:r.End], "\n")
}
