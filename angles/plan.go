package angles

import (
	"cmp"
	"slices"

	"github.com/bugbot/bugbot/triggers"
)

// Progress is how far the angles used on some code go towards a thorough review.
type Progress struct {
	Angles            int // distinct built-in angles
	MissingTriggers   []triggers.Trigger
	MissingCategories []Category
}

// Measure returns the progress made by the used angles. The open sweep, custom
// angles, unknown names and repeats add nothing, so config cannot shorten a review.
func (c *Catalogue) Measure(used []string) Progress {
	p := Progress{MissingTriggers: triggers.All(), MissingCategories: Categories()}
	for _, a := range c.angles {
		if slices.Contains(used, a.Name) {
			p.add(a)
		}
	}
	return p
}

// Complete reports whether p has every trigger, every category and at least
// minimum angles. A minimum below Required counts as Required.
func (p Progress) Complete(minimum int) bool {
	return p.Angles >= max(minimum, Required) && len(p.MissingTriggers) == 0 && len(p.MissingCategories) == 0
}

func (p *Progress) add(a Angle) {
	if !a.counts() {
		return
	}
	p.Angles++
	p.MissingTriggers = without(p.MissingTriggers, a.Triggers...)
	p.MissingCategories = without(p.MissingCategories, a.Category)
}

// widenedBy reports whether a brings a trigger or category that p lacks.
func (p Progress) widenedBy(a Angle) bool {
	return slices.Contains(p.MissingCategories, a.Category) ||
		slices.ContainsFunc(a.Triggers, func(t triggers.Trigger) bool { return slices.Contains(p.MissingTriggers, t) })
}

// without removes drop from list in place, and returns nil when nothing is left.
func without[T comparable](list []T, drop ...T) []T {
	list = slices.DeleteFunc(list, func(v T) bool { return slices.Contains(drop, v) })
	if len(list) == 0 {
		return nil
	}
	return list
}

// Order returns every angle not in used, the best next one first: the open
// sweep, the custom angles, those that add a trigger or category, then the
// rest by how well they fit.
func (c *Catalogue) Order(used []string, fit Fit) []Angle {
	var order, rest []Angle
	for _, a := range c.All() {
		switch {
		case slices.Contains(used, a.Name):
		case a.counts():
			rest = append(rest, a)
		default:
			order = append(order, a)
		}
	}
	rank := fit.ranks()
	slices.SortStableFunc(rest, func(a, b Angle) int { return cmp.Compare(rank[b.Name], rank[a.Name]) })

	p := c.Measure(used)
	var later []Angle
	for _, a := range rest {
		if p.widenedBy(a) {
			p.add(a)
			order = append(order, a)
		} else {
			later = append(later, a)
		}
	}
	return append(order, later...)
}

// Plan returns the shortest start of Order after which the open sweep and every
// custom angle are used and the progress is Complete for minimum. It is empty
// when nothing lacks, and all of Order for a minimum above Available. With no
// angle used, its length does not depend on fit.
func (c *Catalogue) Plan(used []string, fit Fit, minimum int) []Angle {
	order, p := c.Order(used, fit), c.Measure(used)
	for i, a := range order {
		if a.counts() && p.Complete(minimum) {
			return order[:i:i]
		}
		p.add(a)
	}
	return order
}
