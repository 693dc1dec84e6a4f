package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
	"github.com/bugbot/bugbot/triggers"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// A rig is a model, driven as the program would drive it.
type rig struct {
	*model
	t    *testing.T
	quit bool
}

func newRig(t *testing.T, c Config) *rig {
	c.Title = "bugbot run"
	return &rig{model: newModel(c, false, noon), t: t}
}

// send updates the model, draws it, and carries out its commands.
func (r *rig) send(messages ...tea.Msg) {
	for _, msg := range messages {
		if e, ok := msg.(bugbot.Event); ok {
			e.Time = noon
			msg = delivery{noon.Add(7 * time.Second), []tea.Msg{e}}
		}
		if _, ok := msg.(tea.QuitMsg); ok {
			r.quit = true
			continue
		}
		_, cmd := r.Update(msg)
		if r.View(); cmd != nil {
			r.send(cmd())
		}
	}
}

var namedKeys = map[string]tea.KeyPressMsg{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown},
	"pgup": {Code: tea.KeyPgUp}, "pgdown": {Code: tea.KeyPgDown}, "backspace": {Code: tea.KeyBackspace},
	"space": {Code: tea.KeySpace, Text: " "}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
}

// keys presses the keys that are named, and types any other word.
func (r *rig) keys(words string) {
	for word := range strings.FieldsSeq(words) {
		if k, ok := namedKeys[word]; ok {
			r.send(k)
			continue
		}
		for _, c := range word {
			r.send(tea.KeyPressMsg{Code: c, Text: string(c)})
		}
	}
}

func (r *rig) text() string { return r.View().Content }

// shows checks that the screen has each text, or lacks it if it begins with "!".
func (r *rig) shows(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if bare, lacks := strings.CutPrefix(text, "!"); strings.Contains(r.text(), bare) == lacks {
			r.t.Errorf("want %q on the screen:\n%s", text, r.text())
		}
	}
}

func finding(n int, priority state.Priority, title string) *state.Finding {
	f := &state.Finding{
		ID: fmt.Sprintf("b%06d", n), File: "store/items.go", Line: n, Title: title,
		Priority: priority, Severity: state.S2, Confidence: state.C2, Status: state.Open, Hits: 1,
		Description: "The count is read before the lock is taken.", Scenario: "Two orders for the last item both succeed.",
		Snippet:   "\tif n := s.count[\"id\"]; n > 0 {\n\t\treturn nil // in stock\n\t}",
		Sightings: []state.Sighting{{Angle: "open-sweep", Session: "1-1", Severity: state.S2, Title: title}},
	}
	state.New().Add(f) // which gives it its address
	return f
}

func changed(f *state.Finding) bugbot.Event {
	return bugbot.Event{Kind: bugbot.FindingChanged, Change: bugbot.ChangeNew, Finding: f}
}

// midRun returns the events of a run that is halfway, with x wherever text comes from outside.
func midRun(x string) []tea.Msg {
	proven := finding(33, state.Critical, "Stock goes below zero"+x)
	proven.File, proven.Snippet, proven.Scenario, proven.Confirmed = x+proven.File, proven.Snippet+x, proven.Scenario+x, true
	state.New().Add(proven)
	proven.Decisions = []state.Decision{{By: state.ByReferee, Call: state.CallReal, Severity: state.S3, Reason: "Nothing guards the read." + x}}
	proven.Proof = &state.Proof{Head: state.ProofFail, Base: state.ProofPass, BaseName: "main" + x, Command: "go test ./store" + x, Output: "got -1" + x, Patch: "+func TestStock" + x}
	proven.Decisions[0].Suggestion = "Take the lock first." + x
	proven.Attempts = []state.Attempt{{Outcome: state.Verified, Diff: "-old\n+new" + x + "\n",
		Runs: []state.ProofRun{{Step: "before", Result: "FAIL", Exit: 1, Command: "go test ./store" + x, Output: "got -1" + x}}}}
	refuted := finding(50, state.Low, "The name is never checked")
	refuted.Status = state.Refuted
	names := []string{"open-sweep", "boundaries", "error-paths", "own" + x, "concurrency", "resource-leaks", "input-validation", "persistence"}
	events := []tea.Msg{
		bugbot.Event{Kind: bugbot.GatesChanged, Findings: []*state.Finding{refuted}, Gates: &state.Gates{
			Scope: "everything" + x, Files: 9, Findings: state.FindingsGate{Pass: true, Detail: "none critical or high, none waiting"},
			Triggers: state.TriggersGate{Detail: "0 of 7", Missing: triggers.All()},
			Angles:   state.AnglesGate{Detail: "0 of 8 on 9 files" + x}, Tests: state.TestsGate{Detail: "not run"},
		}},
		bugbot.Event{Kind: bugbot.Planned, Plan: &bugbot.Plan{
			Command: bugbot.CommandRun, Round: 1, Root: "/src/shop" + x, Branch: "main" + x, Commit: "0123456789", Scope: "everything" + x, Files: 9, Lines: 1200,
			FindSessions: 8, JudgeSessions: 3, MaxSessions: 111, MaxCost: 5, Jobs: 4, Tests: []string{"go test ./..." + x},
			Agents: []bugbot.PlannedAgent{{Name: "claude", Model: "large" + x, Login: "subscription"}},
		}},
		bugbot.Event{Kind: bugbot.Noted, Message: "go vet: nothing found" + x},
		bugbot.Event{Kind: bugbot.StageBegan, Stage: bugbot.StageReview},
		bugbot.Event{Kind: bugbot.Queued, Angles: names},
	}
	for i, name := range names[:6] {
		s := &state.Session{ID: fmt.Sprint("1-", i+1), Role: "find", Angle: name, Subject: "store/items.go" + x, Seconds: 20}
		progress := &bugbot.Progress{Done: min(i+1, 3), Total: 8, SecondsLeft: 47, Cost: 0.42}
		events = append(events, bugbot.Event{Kind: bugbot.SessionStarted, Session: s, Progress: progress},
			bugbot.Event{Kind: bugbot.SessionActive, Session: s, Message: "Read store/db.go" + x})
		if i == 2 {
			s.Error = "timed out" + x
		}
		if i < 3 {
			events = append(events, bugbot.Event{Kind: bugbot.SessionFinished, Session: s, Progress: progress, Message: "2 reports"})
		}
	}
	return append(events, changed(finding(70, state.Medium, "The last page is skipped")), changed(proven))
}
