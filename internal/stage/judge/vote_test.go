package judge

import (
	"slices"
	"testing"

	"github.com/bugbot/bugbot/state"
)

func TestStoppingEarlyAgreesWithAskingAllFive(t *testing.T) {
	calls := []state.Call{state.CallReal, state.CallRefuted, state.CallUnsure, state.CallPreexisting, state.CallGone}
	panels := [][]state.Call{nil}
	for range Voters {
		var longer [][]state.Call
		for _, p := range panels {
			for _, call := range calls {
				longer = append(longer, append(slices.Clone(p), call))
			}
		}
		panels = longer
	}
	against := func(voters []state.Call) int {
		return len(slices.DeleteFunc(slices.Clone(voters), func(c state.Call) bool { return c == state.CallReal }))
	}
	for _, panel := range panels {
		var confirming, refuting []state.Decision
		asked := 0
		for n := nextVoters(0, 0); n > 0; n = nextVoters(len(confirming), len(refuting)) {
			for _, call := range panel[asked : asked+n] {
				if call == state.CallReal {
					confirming = append(confirming, state.Decision{Call: call})
				} else {
					refuting = append(refuting, state.Decision{Call: call})
				}
			}
			asked += n
		}
		d := outcome(confirming, refuting)
		if survives := against(panel) < 2; (d.Call == state.CallReal) != survives || d.Call == state.CallUnsure || d.For+d.Against != asked {
			t.Fatalf("%v: after %d voters the result is %s, %d to %d", panel, asked, d.Call, d.For, d.Against)
		}
		certain := 0 // after so many, no later voter can change the result
		for against(panel[:certain]) < 2 && against(panel[:certain])+Voters-certain >= 2 {
			certain++
		}
		if asked != certain {
			t.Fatalf("%v: %d voters were asked, but the result was certain after %d", panel, asked, certain)
		}
	}
}

func TestOneVoterCannotSetTheSeverity(t *testing.T) {
	for _, c := range []struct {
		given []state.Severity
		want  state.Severity
	}{
		{[]state.Severity{"S1", "S2", "S2", "S2"}, "S2"},
		{[]state.Severity{"S3", "S2", "S2", "S2"}, "S2"},
		{[]state.Severity{"S1", "S2", "S1", "S2"}, "S2"},
		{[]state.Severity{"S1", "", "", ""}, ""},
	} {
		var ballots []state.Decision
		for _, s := range c.given {
			ballots = append(ballots, state.Decision{Severity: s})
		}
		if got := median(ballots); got != c.want {
			t.Errorf("%v: got %q, want %q", c.given, got, c.want)
		}
	}
}
