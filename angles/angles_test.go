package angles

import (
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/triggers"
)

func catalogue(t testing.TB, custom ...Angle) *Catalogue {
	t.Helper()
	c, err := NewCatalogue(custom...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBuiltinAnglesAreComplete(t *testing.T) {
	all := catalogue(t).All()
	perCategory, earlier := map[Category]int{}, &Catalogue{}
	for _, a := range all {
		if err := earlier.admit(a); err != nil {
			t.Error(err)
		}
		earlier.angles = append(earlier.angles, a)
		perCategory[a.Category]++
		if n := len(strings.Fields(a.Prompt)); n < 150 || n > 220 || !strings.Contains(a.Prompt, "Not bugs:") {
			t.Errorf("%s: want a prompt of 150-220 words that says what is not a bug; it has %d", a.Name, n)
		}
		if a.Title == "" || a.counts() != (len(a.Triggers) > 0) || a.counts() != (a.Category != "") {
			t.Errorf("%s: title %q, triggers %v, category %q", a.Name, a.Title, a.Triggers, a.Category)
		}
	}
	for _, c := range Categories() {
		if perCategory[c] < 4 || c.Title() == "" {
			t.Errorf("category %s has %d angles and the title %q", c, perCategory[c], c.Title())
		}
	}
	if files, _ := prompts.ReadDir("prompts"); len(files) != len(all) || Available() != len(all)-1 {
		t.Errorf("%d prompt files and %d available for %d angles", len(files), Available(), len(all))
	}
}

func TestBadCustomAnglesAreRefused(t *testing.T) {
	for want, custom := range map[string][]Angle{
		"has no name":        {{Prompt: "p"}},
		"cannot be the name": {{Name: "../x", Prompt: "p"}},
		"built-in":           {{Name: OpenSweep, Prompt: "p"}},
		"two angles":         {{Name: "a", Prompt: "p"}, {Name: "a", Prompt: "q"}},
		"has no prompt":      {{Name: "a", Prompt: " \n"}},
		"unknown category":   {{Name: "a", Prompt: "p", Category: "misc"}},
		"unknown trigger":    {{Name: "a", Prompt: "p", Triggers: []triggers.Trigger{"load"}}},
	} {
		if _, err := NewCatalogue(custom...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("NewCatalogue(%v) = %v, want an error with %q", custom, err, want)
		}
	}
}

func TestLookup(t *testing.T) {
	c := catalogue(t, Angle{Name: "billing", Prompt: "p"})
	if a, ok := c.Lookup("Billing"); !ok || !a.Custom || a.Title != "billing" {
		t.Errorf("Lookup(Billing) = %+v, %v", a, ok)
	}
	if _, ok := catalogue(t).Lookup("billing"); ok {
		t.Error("a custom angle reached another catalogue")
	}
}

func TestCallersCannotChangeTheCatalogue(t *testing.T) {
	c := catalogue(t)
	a, _ := c.Lookup("races")
	for _, b := range slices.Concat(c.All(), c.Order(nil, nil), []Angle{a}) {
		clear(b.Triggers)
	}
	if a, _ := c.Lookup("races"); !slices.Equal(a.Triggers, []triggers.Trigger{triggers.Concurrency}) {
		t.Errorf("triggers of races = %v", a.Triggers)
	}
}
