package api

import (
	"fmt"
	"testing"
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
