package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

func TestListNamesEveryBlockerAndTellsTheFirstFew(t *testing.T) {
	s := state.New()
	for i := range 50 {
		s.Add(&state.Finding{File: "a.go", Line: i + 1, Title: fmt.Sprint("Bug ", i), Scenario: "scenario", Description: "analysis", Status: state.Open, Priority: state.High})
	}
	all := s.Sorted()
	proven := all[49]
	proven.Group, all[7].Group = "g", "g"
	proven.Proof = &state.Proof{Head: state.ProofFail, Base: state.ProofPass, Command: "go test", Output: "got 1", Patch: "+test\n"}
	proven.Decisions = []state.Decision{{By: state.ByReferee, Suggestion: "Check it."}, {By: state.ByProof}}

	lines := Lines(0, false, func(p *Printer) { p.openFindings(all) })
	first, list := strings.Join(lines[:7], "\n"), strings.Join(lines, "\n")
	for _, want := range []string{proven.Proof.String(), "$ go test", "Fix: Check it.", "same edit: " + all[7].ID} {
		if !strings.Contains(first, want) {
			t.Errorf("the first entry lacks %q:\n%s", want, first)
		}
	}
	for _, f := range all {
		if !strings.Contains(list, f.ID) {
			t.Errorf("%s is not listed", f.Key())
		}
	}
	if strings.Count(list, "scenario") != order.Whole || strings.Contains(list, "analysis") || !strings.Contains(list, "50 high") {
		t.Errorf("got:\n%s", list)
	}
	shown := strings.Join(Lines(0, false, func(p *Printer) { p.Finding(proven, all...) }), "\n")
	for _, want := range []string{"analysis", "got 1", "+test", all[7].ID} {
		if !strings.Contains(shown, want) {
			t.Errorf("no %q in:\n%s", want, shown)
		}
	}
}

func TestUnreviewedCodeGetsNoTickAndANextCommand(t *testing.T) {
	for _, stop := range []state.StopKind{"", state.StopUnderWay, state.StopSessionCap, state.StopNoAgent, state.StopError, "of a later release"} {
		r := &bugbot.Result{Command: bugbot.CommandCheck, Verdict: state.Incomplete}
		r.Gates = state.Gates{Files: 1, Stop: stop, Unfinished: string(stop), Findings: state.FindingsGate{Pass: true}}
		lines := Lines(0, false, func(p *Printer) { p.Check(r) })
		if !strings.Contains(lines[1], "? Findings  not yet known") || !strings.Contains(lines[len(lines)-1], "`bugbot run`") {
			t.Errorf("%q: got %q", stop, lines)
		}
	}
}
