package regress

import (
	"testing"

	"github.com/bugbot/bugbot/state"
)

func TestAResultSpeaksOnlyForWhatItRan(t *testing.T) {
	part := []string{"a/a.go"}
	for _, c := range []struct {
		name     string
		status   state.TestStatus
		narrowed string
		suite    Suite
		required []state.Regression
		want     state.TestStatus
	}{
		{"same tree and command", state.TestsPassed, "", Suite{tree: "t", Key: "k"}, nil, state.TestsPassed},
		{"another tree", state.TestsPassed, "", Suite{tree: "u", Key: "k"}, nil, state.TestsNotRun},
		{"another command", state.TestsPassed, "", Suite{tree: "t", Key: "l"}, nil, state.TestsNotRun},
		{"the whole for a part", state.TestsPassed, "", Suite{tree: "t", Key: "k", Changed: part}, nil, state.TestsPassed},
		{"a part for the whole", state.TestsPassed, sum(part), Suite{tree: "t", Key: "k"}, nil, state.TestsNotRun},
		{"an empty change for the whole", state.TestsPassed, sum([]string{}), Suite{tree: "t", Key: "k"}, nil, state.TestsNotRun},
		{"a part for another", state.TestsPassed, sum(part), Suite{tree: "t", Key: "k", Changed: []string{"b"}}, nil, state.TestsNotRun},
		{"a failed part for the whole", state.TestsFailed, sum(part), Suite{tree: "t", Key: "k"}, nil, state.TestsFailed},
		{"an unreported regression test", state.TestsPassed, "", Suite{tree: "t", Key: "k"}, []state.Regression{{Names: []string{"TestX"}}}, state.TestsNotRun},
	} {
		s := state.New()
		Store(s, state.TestRun{Key: "k", Status: c.status, Narrowed: c.narrowed}, "t")
		if g := c.suite.Gate(s, c.required); g.Status != c.want || g.Pass != (c.want == state.TestsPassed) {
			t.Errorf("%s: %+v, want %s", c.name, g, c.want)
		}
	}
}
