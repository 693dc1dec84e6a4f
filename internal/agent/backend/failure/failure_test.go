package failure

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// googleLimit is how the Gemini API words a limit of any kind.
func googleLimit(limit, wait string) string {
	return "You exceeded your current quota, please check your plan and billing details.\n" +
		"* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: " + limit +
		", model: gemini-2.5-flash\nPlease retry in " + wait + "."
}

const (
	byTheMinute = " GenerateRequestsPerMinutePerProjectPerModel-FreeTier"
	byTheDay    = " GenerateRequestsPerDayPerProjectPerModel-FreeTier"
)

func TestLimitsAndTheirEnds(t *testing.T) {
	for _, tt := range []struct {
		status int
		words  string
		kind   agent.Kind
		wait   time.Duration
	}{
		{429, googleLimit("10", "58.5s"), agent.Throttled, 58500 * time.Millisecond},
		{0, googleLimit("10", "900ms") + byTheMinute, agent.Throttled, 900 * time.Millisecond},
		{429, googleLimit("20", "58s") + byTheDay, agent.Quota, 0},
		{429, googleLimit("20", "7h2m") + byTheDay, agent.Quota, 422 * time.Minute},
		{429, googleLimit("20", "7h2m"), agent.Quota, 422 * time.Minute},
		{429, googleLimit("0", "58s"), agent.Quota, 0},
		{429, "You exceeded your current quota, please check your plan and billing details.", agent.Quota, 0},
		{429, "Quota exceeded for aiplatform.googleapis.com/generate_content_requests_per_minute_per_project", agent.Throttled, 0},
		{0, "You have exhausted your capacity on this model. Your quota will reset after 0s.", agent.Throttled, 0},
		{0, "Your quota will reset after 2h30m0s.", agent.Quota, 150 * time.Minute},
		{0, "Quota exceeded. Check your plan and billing details.", agent.Quota, 0},
		{0, "You hit your spend cap set by the owner of your workspace.", agent.Quota, 0},
		{0, "Selected model is at capacity.", agent.Throttled, 0},
		{429, "Rate limit reached. Please try again in 1m2s.", agent.Throttled, 62 * time.Second},
		{429, "Please retry after 20 seconds.", agent.Throttled, 20 * time.Second},
		{429, "Retry in 3 steps, or try again in 99999999999h.", agent.Throttled, 0},
		{429, "Extra usage is required for long context requests.", agent.Unusable, 0},
		{429, "Usage credits are required for long context requests.", agent.Unusable, 0},
		{0, "API Error: Usage credits required for 1M context", agent.Unusable, 0},
	} {
		kind, wait := Classify(tt.status, tt.words), Delay(tt.words)
		if at := Of(kind, "it", tt.words).RetryAt; kind != tt.kind || wait != tt.wait || at.IsZero() != (wait == 0) {
			t.Errorf("%d %q: %s for %v, until %v; want %s for %v", tt.status, tt.words, kind, wait, at, tt.kind, tt.wait)
		}
	}
}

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
		{400, "The input token count (34000) exceeds the maximum number of tokens allowed (32768).", agent.Overflow},
		{400, "API key not valid. Please pass a valid API key.", agent.Login},
		{500, "Try again in 5s.", agent.Failed},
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
