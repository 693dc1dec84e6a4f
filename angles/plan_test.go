package angles

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bugbot/bugbot/triggers"
)

var usualPlan = []string{
	"authorization", "config-defaults", "crash-restart", "downstream-readers", "error-paths", "limits",
	"null-empty-missing", OpenSweep, "parsing-encoding", "partial-failure", "promises", "races",
	"resource-lifetime", "round-trip", "stale-state", "untrusted-input",
}

func names(list []Angle) []string {
	var out []string
	for _, a := range list {
		out = append(out, a.Name)
	}
	return out
}

func sortedNames(list []Angle) []string { return slices.Sorted(slices.Values(names(list))) }

func TestPlanWithoutFitIsTheUsualOne(t *testing.T) {
	for _, minimum := range []int{0, Required} {
		plan := catalogue(t).Plan(nil, nil, minimum)
		if plan[0].Name != OpenSweep || !slices.Equal(sortedNames(plan), usualPlan) {
			t.Errorf("plan for a minimum of %d = %v", minimum, names(plan))
		}
	}
}

func TestOnlyBuiltinAnglesAreMeasured(t *testing.T) {
	c := catalogue(t, Angle{Name: "everything", Prompt: "p", Category: Security, Triggers: triggers.All()})
	p := c.Measure([]string{OpenSweep, "everything", "unknown", "races", "races"})
	if p.Angles != 1 || len(p.MissingTriggers) != 6 || len(p.MissingCategories) != 6 || slices.Contains(p.MissingCategories, Edges) {
		t.Errorf("progress = %+v", p)
	}
	if got := names(c.Plan(usualPlan, nil, Required)); !slices.Equal(got, []string{"everything"}) {
		t.Errorf("plan after the usual angles = %v", got)
	}
}

func TestAMissingCategoryComesBeforeFit(t *testing.T) {
	used := without(slices.Clone(usualPlan), "config-defaults")
	if got := catalogue(t).Order(used, Fit{"queries": 1})[:2]; !slices.Equal(names(got), []string{"config-defaults", "queries"}) {
		t.Errorf("order starts with %v", names(got))
	}
}

func TestPlanIsTheShortestStartOfOrderThatCompletesAnyReview(t *testing.T) {
	c := catalogue(t, Angle{Name: "mine", Prompt: "p", Triggers: triggers.All()})
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var used []string
		fit, share, minimum := Fit{}, rng.Float64(), Required+rng.IntN(Available()-Required+1)
		for _, a := range c.All() {
			if fit[a.Name] = rng.Float64(); rng.Float64() < share {
				used = append(used, a.Name)
			}
		}
		done := func(more []string) bool {
			all := slices.Concat(used, more)
			p := c.Measure(all)
			return p.Angles >= minimum && p.MissingTriggers == nil && p.MissingCategories == nil &&
				slices.Contains(all, OpenSweep) && slices.Contains(all, "mine")
		}
		order, plan := names(c.Order(used, fit)), names(c.Plan(used, fit, minimum))
		if all := slices.Sorted(slices.Values(slices.Concat(used, order))); !slices.Equal(all, sortedNames(c.All())) {
			t.Fatalf("order %v is not the angles other than %v", order, used)
		}
		if !slices.Equal(plan, order[:len(plan)]) || !done(plan) || len(plan) > 0 && done(plan[:len(plan)-1]) {
			t.Fatalf("after %v, for a minimum of %d, plan = %v", used, minimum, plan)
		}
		if n := len(c.Plan(nil, fit, minimum)); n != minimum+2 {
			t.Fatalf("a fresh plan for a minimum of %d has %d angles", minimum, n)
		}
	}
}
