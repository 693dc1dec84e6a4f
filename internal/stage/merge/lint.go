package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/merge/match"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/state"
)

// LintRules say which lint findings to take in, and how grave they are.
type LintRules struct {
	Severities map[string]string                // by "linter", "rule" or "linter/rule"; S1 otherwise
	InScope    func(file string, line int) bool // for a change, whether the line changed
	Kept       func(*state.Finding)             // told of each finding that stays open though its linter ran and is silent; may be nil
}

func (r LintRules) severity(l prepass.Finding) state.Severity {
	for _, name := range []string{l.Linter + "/" + l.Rule, l.Rule, l.Linter} {
		for key, severity := range r.Severities {
			if strings.EqualFold(key, name) {
				return state.Severity(severity)
			}
		}
	}
	return state.S1
}

// Lint brings the state in line with what the linters say now: it adds what is
// new, and resolves what a linter has looked for again and no longer reports.
func (m *Merger) Lint(s *state.State, result prepass.Result, rules LintRules) []Change {
	byFile := map[string][]*state.Finding{}
	for _, f := range s.Sorted() {
		if f.Status != state.Rejected {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	spokenFor, standsIn := map[[2]string]bool{}, map[string]string{}
	for _, o := range result.Outcomes {
		standsIn[o.Linter] = cmp.Or(o.StandsInFor, standsIn[o.Linter])
		for _, file := range o.Files {
			spokenFor[[2]string{o.Linter, file}] = spokenFor[[2]string{o.Linter, file}] || o.Status == prepass.Ran
		}
	}

	var changes []Change
	known, reported := m.pair(result.Findings, byFile)
	for i, l := range result.Findings {
		lint := &state.Lint{Linter: l.Linter, Rule: l.Rule, Message: message(l), Column: l.Column, StandsInFor: standsIn[l.Linter], Settings: l.Settings}
		f := known[i]
		if f == nil {
			f = m.reportedByAgent(l, byFile[l.File])
			if f != nil {
				f.Lint = lint
			} else if rules.InScope(l.File, l.Line) && !saidBefore(lint, l.Line, byFile[l.File]) {
				changes = append(changes, Change{Finding: m.addLint(s, l, lint, rules.severity(l))})
			}
		} else if f.LintOnly() {
			changes = append(changes, Change{Finding: f, Before: f.Clone()})
			f.Lint = lint
			m.placeLint(f, l, rules.severity(l))
			s.Readdress(f)
		}
	}
	for file, findings := range byFile {
		for _, f := range findings {
			if f.LintOnly() && f.Live() && !reported[f] && spokenFor[[2]string{f.Lint.Linter, file}] {
				if l := asLint(f); slices.Contains(result.Unchecked, l) || slices.Contains(result.Unsure, l) && m.lineRemains(f) {
					if rules.Kept != nil {
						rules.Kept(f)
					}
					continue
				}
				changes = append(changes, Change{Finding: f, Before: f.Clone()})
				m.Tracker.Decide(f, state.Decision{By: state.ByLinter, Call: state.CallGone, Reason: "The linter no longer reports it."})
			}
		}
	}
	m.indexed = nil
	return changes
}

// OpenLints returns the findings that a linter's silence could resolve, for [prepass.Options.Open].
func OpenLints(s *state.State) (open []prepass.Finding) {
	for _, f := range s.Sorted() {
		if f.LintOnly() && f.Live() {
			open = append(open, asLint(f))
		}
	}
	return open
}

func asLint(f *state.Finding) prepass.Finding {
	return prepass.Finding{Linter: f.Lint.Linter, Rule: f.Lint.Rule, File: f.File, Message: f.Lint.Message, Settings: f.Lint.Settings}
}

// lineRemains reports whether the line that a linter reported is still anywhere in its file.
func (m *Merger) lineRemains(f *state.Finding) bool {
	t := m.Tracker.Tree
	if len(f.Sightings) > 0 && f.Sightings[0].Version == t.Version(f.File) {
		return true
	}
	return slices.ContainsFunc(t.Text(f.File), func(line string) bool {
		return strings.TrimSpace(text.Stored(line, "")) == strings.TrimSpace(f.Snippet)
	})
}

// pair finds the finding that each lint is already known as: the one on its line, or
// else one with the same message whose own line was edited.
func (m *Merger) pair(lints []prepass.Finding, byFile map[string][]*state.Finding) ([]*state.Finding, map[*state.Finding]bool) {
	known, taken := make([]*state.Finding, len(lints)), map[*state.Finding]bool{}
	for _, exact := range []bool{true, false} {
		for i, l := range lints {
			if known[i] != nil {
				continue
			}
			text := message(l)
			for _, f := range byFile[l.File] {
				if taken[f] || f.Lint == nil || f.Lint.Linter != l.Linter || f.Lint.Rule != l.Rule || f.Lint.Message != text {
					continue
				}
				if track.Lines(f).Contains(l.Line) || !exact && f.Live() && (f.Changed || !f.LintOnly()) {
					known[i], taken[f] = f, true
					break
				}
			}
		}
	}
	return known, taken
}

// saidBefore reports whether a stand-in only repeats what the linter that it replaces has on record.
func saidBefore(l *state.Lint, line int, findings []*state.Finding) bool {
	return slices.ContainsFunc(findings, func(f *state.Finding) bool {
		return f.Lint != nil && f.Lint.Linter == l.StandsInFor && f.Live() && track.Lines(f).Contains(line) && strings.HasSuffix(f.Lint.Message, l.Message)
	})
}

func message(l prepass.Finding) string { return text.Line(text.Stored(l.Message, "")) }

func (m *Merger) addLint(s *state.State, l prepass.Finding, lint *state.Lint, severity state.Severity) *state.Finding {
	by := l.Linter
	if l.Rule != "" {
		by += " (" + l.Rule + ")"
	}
	f := &state.Finding{
		File: l.File, Line: l.Line, Title: lint.Message, Description: "Reported by " + by + ".", Lint: lint, Run: s.LastRun.Number,
	}
	m.placeLint(f, l, severity)
	s.Add(f)
	return f
}

// placeLint records that the linter reports f, here and now. Only a linter's latest report is kept.
func (m *Merger) placeLint(f *state.Finding, l prepass.Finding, severity state.Severity) {
	t := m.Tracker.Tree
	f.Line, f.EndLine = max(1, l.Line), max(1, l.Line)
	f.Snippet = text.Stored(excerpt(t.Text(l.File), source.Range{Start: f.Line, End: f.Line}), "")
	f.Decisions = slices.DeleteFunc(f.Decisions, func(d state.Decision) bool { return d.By == state.ByLinter })
	sightings, tree := f.Sightings, f.Tree
	unchanged := len(sightings) > 0 && sightings[0].Version == t.Version(l.File)
	m.Tracker.Sight(f, state.Sighting{
		Angle: l.Linter, Title: f.Title, File: l.File, Line: f.Line, EndLine: f.Line, Version: t.Version(l.File),
		Severity: severity, Confidence: state.C2,
	})
	f.Sightings = slices.Delete(f.Sightings, 0, len(sightings))
	for i := range f.Decisions {
		f.Decisions[i].Sightings = min(f.Decisions[i].Sightings, 1)
	}
	if unchanged {
		f.Tree = tree // keeps a committed state from changing with every edit elsewhere
	}
	m.Tracker.Rate(f)
}

// lintFor returns the lint finding that an agent's report takes over, or nil.
func (m *Merger) lintFor(claim match.Report) *state.Finding {
	for _, f := range m.lints[claim.File] {
		lint := match.Report{File: f.File, Line: f.Line, EndLine: f.EndLine, Title: f.Lint.Message, Snippet: f.Snippet}
		if f.LintOnly() && !f.Absent && f.Status != state.Resolved && match.TakesOver(lint, claim) {
			return f
		}
	}
	return nil
}

// reportedByAgent returns the finding in which an agent has already said what a linter says now, or nil.
func (m *Merger) reportedByAgent(l prepass.Finding, findings []*state.Finding) *state.Finding {
	at := source.Range{Start: l.Line, End: l.Line}
	for _, f := range findings {
		if f.Lint != nil || !f.Live() || !track.Lines(f).Contains(l.Line) {
			continue
		}
		lint := match.Report{File: l.File, Line: l.Line, EndLine: l.Line, Title: l.Message, Snippet: excerpt(m.Tracker.Tree.Text(l.File), at)}
		if slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return match.TakesOver(lint, m.claim(f, s)) }) {
			return f
		}
	}
	return nil
}
