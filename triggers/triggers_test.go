package triggers

import (
	"slices"
	"strings"
	"testing"
)

func TestParseAcceptsEveryTriggerInAnyCase(t *testing.T) {
	if len(All()) != 7 || len(descriptions) != 7 {
		t.Fatalf("%d triggers and %d descriptions, want 7 of each", len(All()), len(descriptions))
	}
	for _, want := range All() {
		for _, s := range []string{string(want), " " + strings.ToUpper(string(want)) + "\r\n"} {
			if got, ok := Parse(s); !ok || got != want {
				t.Errorf("Parse(%q) = %q, %v", s, got, ok)
			}
		}
	}
	for _, s := range []string{"", "errors", "error,role"} {
		if got, ok := Parse(s); ok || got != "" {
			t.Errorf("Parse(%q) = %q, %v", s, got, ok)
		}
	}
}

func TestMissing(t *testing.T) {
	for _, c := range []struct{ have, want []Trigger }{
		{nil, All()},
		{All(), nil},
		{[]Trigger{Recovery, Error, Error, "other", Role, Format, Config}, []Trigger{Boundary, Concurrency}},
	} {
		if got := Missing(c.have); !slices.Equal(got, c.want) {
			t.Errorf("Missing(%v) = %v, want %v", c.have, got, c.want)
		}
	}
}
