package api

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

const geminiBadKey = `[{"error":{"code":400,"message":"Please pass a valid API key","status":"INVALID_ARGUMENT"}}]`

// wrapped is how OpenRouter passes on a provider's error.
func wrapped(body string) string {
	return fmt.Sprintf(`{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":%q}}}`, body)
}

func TestAllTheWordsOfAnErrorAreRead(t *testing.T) {
	const body = `[{"error":{"code":429,"message":"Retry in 7s.","status":"RESOURCE_EXHAUSTED",` +
		`"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"7s"}]}}]`
	const want = `Retry in 7s. (RESOURCE_EXHAUSTED) ([{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"7s"}])`
	for body, want := range map[string]string{body: want, wrapped(body): "Provider returned error: " + want} {
		if got := wordsOf(body); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestGeminiLimitByTheMinuteIsNoSpentQuota(t *testing.T) {
	for id, want := range map[string]agent.Kind{"GenerateRequestsPerMinutePerModel": agent.Throttled, "GenerateRequestsPerDayPerModel": agent.Quota} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprintf(w, `[{"error":{"code":429,"message":"You exceeded your current quota.","details":[{"violations":[{"quotaId":%q}]},{"retryDelay":"7s"}]}}]`, id)
		})
		_, err := open(t, address).Run(t.Context(), session(t, agent.Find))
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Kind != want || e.RetryAt.IsZero() != (want == agent.Quota) {
			t.Errorf("%s: got %#v", id, err)
		}
	}
}
