// Package triggers names the conditions under which a hidden bug shows itself.
//
// The idea comes from Orthogonal Defect Classification (ODC): a review that has
// tried every kind of trigger has fewer blind spots than one that has merely
// run for a long time.
package triggers

import (
	"slices"
	"strings"
)

// Trigger is one kind of condition that exposes a bug.
type Trigger string

// The seven triggers, spelled as in config, state and answers.
const (
	Error       Trigger = "error"
	Boundary    Trigger = "boundary"
	Role        Trigger = "role"
	Format      Trigger = "format"
	Config      Trigger = "config"
	Concurrency Trigger = "concurrency"
	Recovery    Trigger = "recovery"
)

var descriptions = map[Trigger]string{
	Error:       "a call fails, times out or does only part of its job",
	Boundary:    "a value is empty, missing, huge or right at a limit",
	Role:        "another user, tenant or kind of caller takes the same path",
	Format:      "data arrives in an unusual shape, encoding or version",
	Config:      "a setting, platform or environment differs from the author's",
	Concurrency: "two things happen at once or in an unexpected order",
	Recovery:    "work is retried or resumed after a crash, restart or cancellation",
}

// All returns the seven triggers in their usual order.
func All() []Trigger {
	return []Trigger{Error, Boundary, Role, Format, Config, Concurrency, Recovery}
}

// Parse returns the trigger that s names, ignoring letter case and surrounding space.
func Parse(s string) (Trigger, bool) {
	t := Trigger(strings.ToLower(strings.TrimSpace(s)))
	if t.Description() == "" {
		return "", false
	}
	return t, true
}

// Description says in one phrase when the trigger applies. It is empty for an unknown trigger.
func (t Trigger) Description() string { return descriptions[t] }

// Missing returns the triggers that are not in have, in the order of All, or nil if there are none.
// It is for bugbot's own use.
func Missing(have []Trigger) []Trigger {
	var missing []Trigger
	for _, t := range All() {
		if !slices.Contains(have, t) {
			missing = append(missing, t)
		}
	}
	return missing
}
