package publish

import (
	"slices"
	"testing"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/state"
)

func TestSignsOfAVulnerability(t *testing.T) {
	catalogue, err := angles.NewCatalogue()
	if err != nil {
		t.Fatal(err)
	}
	all := catalogue.All()
	security := all[slices.IndexFunc(all, func(a angles.Angle) bool { return a.Category == angles.Security })]
	for _, f := range []state.Finding{
		{Severity: state.S3},
		{Trigger: "role"},
		{Sightings: []state.Sighting{{Angle: angles.OpenSweep}, {Angle: security.Name}}},
		{Title: "SQL Injection in search"},
		{Scenario: "Fetch another user's order."},
		{Sightings: []state.Sighting{{Description: "The check is bypassed."}}},
		{Decisions: []state.Decision{{Suggestion: "Compare in constant time."}}},
	} {
		if vulnerability(catalogue, &f) == "" {
			t.Errorf("no sign in %+v", f)
		}
	}
	plain := state.Finding{Severity: state.S2, Title: "The author of a source file is forgotten"}
	if sign := vulnerability(catalogue, &plain); sign != "" {
		t.Errorf("a plain bug is held back, as %s", sign)
	}
}
