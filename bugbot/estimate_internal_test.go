package bugbot

import (
	"testing"

	"github.com/bugbot/bugbot/state"
)

func TestEstimateGoesByTheSameAgentAndTheJobs(t *testing.T) {
	past := []state.Session{
		{Role: "find", Agent: "a", Seconds: 60, PromptBytes: 1000, InputTokens: 100, Cost: 1},
		{Role: "find", Agent: "a", Seconds: 9000, Error: "timed out"},
		{Role: "find", Agent: "b", Seconds: 9000, PromptBytes: 1000},
	}
	for agent, want := range map[string]Estimate{
		"a": {PromptBytes: 32_000, PastSessions: 1, Tokens: Span{1600, 3200}, Dollars: Span{16, 32}, Minutes: Span{4, 8}},
		"b": {PromptBytes: 32_000, PastSessions: 1, Minutes: Span{600, 1200}},
		"c": {PromptBytes: 32_000},
	} {
		p := Plan{FindSessions: 16, MaxSessions: 100, Jobs: 4, Agents: []PlannedAgent{{Name: agent}}, Estimate: Estimate{PromptBytes: 32_000}}
		if p.estimate(past); p.Estimate != want {
			t.Errorf("%s: got %+v, want %+v", agent, p.Estimate, want)
		}
	}
}
