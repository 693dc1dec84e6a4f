package contract

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

func failureCases() []testCase {
	fails := func(key string, kind agent.Kind, r mock.Response) func(*testing.T, Backend) {
		return func(t *testing.T, b Backend) {
			a, _ := b.open(t, key, r)
			_, err := run(t, a, Session(t, agent.Find))
			WantFailure(t, err, kind, "")
		}
	}
	const key = mock.Key
	return []testCase{
		{"logged out", fails("", agent.Login, mock.Response{Status: 401, Text: "no key was given"})},
		{"401", fails(key, agent.Login, mock.Response{Status: 401, Text: "bad key " + key})},
		{"429", fails(key, agent.Throttled, mock.Response{Status: 429, Text: "slow down"})},
		{"quota", fails(key, agent.Quota, mock.Response{Status: 429, Code: "insufficient_quota", Text: "You exceeded your current quota."})},
		{"500", fails(key, agent.Failed, mock.Response{Status: 500, Text: "oops " + key})},
		{"overflow", fails(key, agent.Overflow, mock.Response{Status: 400, Code: "context_length_exceeded", Text: "prompt is too long: 300000 tokens > 200000 maximum"})},
		{"refusal", fails(key, agent.Refused, mock.Response{Stop: mock.Refusal})},
		{"empty answer", fails(key, agent.Failed, mock.Response{})},
		{"cut off", fails(key, agent.Failed, mock.Response{Text: NoFindings, Stop: mock.CutOff})},
		{"huge answer", fails(key, agent.Failed, mock.Response{Text: NoFindings + strings.Repeat(" word", agent.MaxAnswer/5)})},
	}
}
