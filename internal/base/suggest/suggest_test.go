package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"test", "test_timeout", "include", "exclude", "jobs", "max_sessions", "max_cost", "link"}
	for word, want := range map[string]string{
		"exlude":                            "exclude",
		"tests":                             "test",
		"JOBS":                              "jobs",
		"max-cost":                          "max_cost",
		"maxSessions":                       "max_sessions",
		"cost":                              "max_cost",
		"test_command":                      "test",
		"test_timeuot":                      "test_timeout",
		"link" + strings.Repeat("x", 1<<20): "link",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
	if got := Nearest("word", nil); got != "" {
		t.Errorf("Nearest among nothing = %q", got)
	}
}
