package failure

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func TestClassify(t *testing.T) {
	for _, tt := range []struct {
		status  int
		message string
		want    agent.Kind
	}{
		{401, "", agent.Login},
		{0, "Invalid API key", agent.Login},
		{429, "", agent.Throttled},
		{429, "Server is temporarily limiting requests (not your usage limit)", agent.Throttled},
		{0, "Overloaded", agent.Throttled},
		{429, "insufficient_quota", agent.Quota},
		{400, "Your credit balance is too low", agent.Quota},
		{400, "context_length_exceeded", agent.Overflow},
		{413, "", agent.Overflow},
		{404, "", agent.Unusable},
		{500, "upstream /login is down", agent.Failed},
		{0, "", agent.Failed},
	} {
		if got := Classify(tt.status, tt.message); got != tt.want {
			t.Errorf("Classify(%d, %q) = %s, want %s", tt.status, tt.message, got, tt.want)
		}
	}
}

func TestEveryKindIsOneShortLineAndARemedy(t *testing.T) {
	for _, kind := range []agent.Kind{agent.Failed, agent.Refused, agent.Overflow, agent.Throttled, agent.Quota, agent.Login, agent.Unusable} {
		text := Of(kind, "the-agent", "ab\n"+strings.Repeat("é", 5000)).Error()
		if strings.Count(text, "\n") != 1 || len(text) > 2*maxDetail || !utf8.ValidString(text) || strings.Contains(text, "%!") {
			t.Errorf("%s: %q", kind, text)
		}
	}
}
