package discuss

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	maxWords = 800 // bytes of each text of a record
	maxVia   = 5

	// restoredAngle stands for the sessions that first reported a restored finding.
	restoredAngle = "earlier-comment"
)

// A record is enough of a finding to open it again. It holds no command and no test, as others can edit a comment.
type record struct {
	ID          string         `json:"id"`
	File        string         `json:"file"`
	Line        int            `json:"line"`
	EndLine     int            `json:"end_line"`
	Version     string         `json:"version"`
	Severity    state.Severity `json:"severity"`
	Title       string         `json:"title"`
	Description string         `json:"description,omitzero"`
	Snippet     string         `json:"snippet,omitzero"`
	Scenario    string         `json:"scenario,omitzero"`
	Suggestion  string         `json:"suggestion,omitzero"`
	Print       string         `json:"print"`
	Code        []state.Mark   `json:"code,omitempty"`
	Via         []string       `json:"via,omitempty"`
	Lint        *state.Lint    `json:"lint,omitzero"`

	// The ruling that made it block, while that stands. Without one it waits for a judge.
	Call  state.Call `json:"call,omitzero"`
	Ruled time.Time  `json:"ruled,omitzero"`

	Shown pin            `json:"shown"`          // the code that the comment is about
	Pins  map[string]pin `json:"pins,omitempty"` // the code that each reply was about, by its id
}

// A pin is the code that a dismissal holds for, as in [state.Decision].
type pin struct {
	Print string `json:"print"`
	Owner string `json:"owner,omitzero"`
}

func pinOf(k *track.Tracker, f *state.Finding) (p pin) {
	p.Print, p.Owner = k.Prints(f)
	return p
}

func (d *Discussion) newRecord(k *track.Tracker, f *state.Finding) record {
	r := record{
		ID: f.ID, File: f.File, Line: f.Line, EndLine: f.EndLine, Version: f.Version, Severity: f.Severity, Title: f.Title,
		Description: text.Clip(f.Description, maxWords), Scenario: text.Clip(f.Scenario, maxWords), Snippet: text.Clip(f.Snippet, maxWords),
		Print: f.Print, Code: f.Code, Lint: f.Lint, Shown: pinOf(k, f), Pins: d.pinsOf(f),
	}
	for _, s := range f.Sightings {
		r.Via = append(r.Via, s.Via...)
		if s.File != f.File && s.File != "" {
			r.Via = append(r.Via, s.File)
		}
	}
	r.Via = slices.Compact(slices.Sorted(slices.Values(r.Via)))
	r.Via = r.Via[:min(len(r.Via), maxVia)]
	if ruling := lastRuling(f); ruling != nil && blocking(ruling.Call) && (f.Status == state.Open || f.Status == state.Dismissed) {
		r.Call, r.Ruled, r.Suggestion = ruling.Call, ruling.Time, text.Clip(suggestion(f), maxWords)
	}
	return r
}

func blocking(c state.Call) bool { return c == state.CallReal || c == state.CallUnsure }

// lastRuling returns the latest decision on f that no person made, or nil.
func lastRuling(f *state.Finding) *state.Decision {
	for i := range slices.Backward(f.Decisions) {
		if d := &f.Decisions[i]; d.Binding() && !d.Overruled && d.By != state.ByPerson {
			return d
		}
	}
	return nil
}

// suggestion returns the latest change that a judge has suggested.
func suggestion(f *state.Finding) string {
	for _, d := range slices.Backward(f.Decisions) {
		if d.Binding() && d.Suggestion != "" {
			return d.Suggestion
		}
	}
	return ""
}

func (r record) valid() bool {
	return r.ID != "" && filepath.IsLocal(r.File) && r.Line >= 0 && r.EndLine >= 0 &&
		slices.Contains([]state.Severity{state.S1, state.S2, state.S3}, r.Severity) && (r.Call == "" || blocking(r.Call))
}

// followVia keeps a blocker in the change when the file whose review turned it up is gone. It may have
// been renamed, which only the memory could tell, so the new files stand in for it and a judge looks again.
func (r *record) followVia(v *scope.View) {
	if r.Call == "" || !slices.ContainsFunc(r.Via, func(file string) bool { return v.Tree.Version(file) == "" }) {
		return
	}
	var added []string
	for _, t := range v.Targets {
		if !t.Deleted && t.BasePath != t.Path {
			added = append(added, t.Path)
		}
	}
	probe := &state.Finding{File: r.File, Sightings: []state.Sighting{{Via: r.Via}}}
	if len(added) > 0 && !v.Counts(probe) {
		r.Via, r.Call = added, ""
	}
}

// restore opens the finding in a state that lacks it, or that is from before its ruling.
func (r record) restore(v *scope.View, s *state.State) bool {
	f := s.Lookup(r.ID)
	if f == nil {
		f = &state.Finding{ID: r.ID, File: r.File, Line: r.Line, Run: s.LastRun.Number}
		s.Add(f)
	} else if r.Call == "" || r.Severity < state.S2 || slices.ContainsFunc(f.Decisions, r.knownBy) {
		return false
	}
	r.followVia(v)
	f.File, f.Line, f.EndLine, f.Version, f.Print, f.Code = r.File, r.Line, r.EndLine, r.Version, r.Print, slices.Clone(r.Code)
	f.Title, f.Description, f.Snippet, f.Scenario = r.Title, r.Description, r.Snippet, r.Scenario
	f.Status, f.Absent, f.Severity, f.Confidence = state.Open, false, r.Severity, state.C2
	f.Lint = cmp.Or(f.Lint, r.Lint)
	f.Sightings = append(f.Sightings, state.Sighting{
		Angle: restoredAngle, Session: restoredAngle + "-" + r.ID, Title: r.Title, File: r.File, Line: r.Line, EndLine: r.EndLine, Version: r.Version,
		Severity: r.Severity, Confidence: state.C2, Hit: true, Via: r.Via,
	})
	for i := range f.Decisions {
		f.Decisions[i].Overruled = f.Decisions[i].Overruled || f.Decisions[i].By != state.ByPerson
	}
	if r.Call != "" && len(r.Code) > 0 {
		f.Decisions = append(f.Decisions, state.Decision{
			By: state.ByReferee, Call: r.Call, Severity: r.Severity, Time: r.Ruled, Reason: "An earlier run ruled so.", Suggestion: r.Suggestion,
			Sightings: len(f.Sightings), RestsOn: slices.Clone(r.Code),
		})
	}
	return true
}

// knownBy reports whether d is the record's ruling, or a later one.
func (r record) knownBy(d state.Decision) bool {
	return d.Binding() && (d.Time.After(r.Ruled) || d.Time.Equal(r.Ruled) && d.Call == r.Call)
}
