// Package angles holds the ways in which a reviewer can be asked to look at code,
// and chooses which to use next.
//
// An angle is a brief for one session. It belongs to a category and names the
// triggers it exercises. A review is thorough when its built-in angles are many
// enough and leave out no category and no trigger: [Catalogue.Measure] says how
// far it has come, and [Catalogue.Plan] what remains.
package angles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/triggers"
)

const (
	// OpenSweep names the review with no particular angle. It runs first and counts towards nothing.
	OpenSweep = "open-sweep"
	// Required is the least number of built-in angles that a clean verdict rests on.
	Required = 15
)

// Angle is one way of looking at code.
type Angle struct {
	// Name is the key in config, state and flags: lower-case letters, digits, "-" and "_".
	Name string
	// Title says in one line what the angle looks for. A custom angle without one gets its name.
	Title string
	// Category is empty for the open sweep, and may be for a custom angle.
	Category Category
	// Triggers are those that the prompt exercises.
	Triggers []triggers.Trigger
	// Prompt is the brief, in Markdown, without general rules or an answer format.
	Prompt string
	// Custom marks a user's own angle: it always runs, and never stands in for a built-in one.
	Custom bool
}

// Catalogue is the built-in angles and a user's own. It is safe for concurrent use.
type Catalogue struct {
	angles []Angle // the open sweep, the built-in angles, then the custom ones
}

// NewCatalogue returns the built-in angles together with custom, or says what is wrong with a custom one.
func NewCatalogue(custom ...Angle) (*Catalogue, error) {
	builtin, err := loadBuiltin()
	if err != nil {
		return nil, err
	}
	c := &Catalogue{angles: slices.Clone(builtin)}
	for _, a := range custom {
		if err := c.admit(a); err != nil {
			return nil, err
		}
		if a.Title == "" {
			a.Title = a.Name
		}
		a.Custom = true
		c.angles = append(c.angles, a.clone())
	}
	return c, nil
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// admit says why a cannot join the catalogue.
func (c *Catalogue) admit(a Angle) error {
	other, taken := c.Lookup(a.Name)
	switch {
	case a.Name == "":
		return fault.New("an angle has no name", "Give it one, such as billing-rules.")
	case !validName.MatchString(a.Name):
		return fault.Causef("%.80q cannot be the name of an angle", a.Name).
			Remedyf("Use up to 64 lower-case letters, digits and hyphens, as in billing-rules.")
	case taken && other.Custom:
		return fault.Causef("two angles are named %q", a.Name).Remedyf("Rename one of them.")
	case taken:
		return fault.Causef("%q is the name of a built-in angle", a.Name).Remedyf("Give yours another name.")
	case strings.TrimSpace(a.Prompt) == "":
		return fault.Causef("angle %q has no prompt", a.Name).Remedyf("Add one that tells the reviewer what to look for.")
	case a.Category != "" && !slices.Contains(Categories(), a.Category):
		return fault.Causef("angle %q has the unknown category %.80q", a.Name, a.Category).
			Remedyf("Use one of %v.", Categories())
	}
	for _, t := range a.Triggers {
		if !slices.Contains(triggers.All(), t) {
			return fault.Causef("angle %q has the unknown trigger %.80q", a.Name, t).Remedyf("Use any of %v.", triggers.All())
		}
	}
	return nil
}

// All returns the open sweep, the built-in angles by category, then the custom ones.
func (c *Catalogue) All() []Angle {
	all := make([]Angle, len(c.angles))
	for i, a := range c.angles {
		all[i] = a.clone()
	}
	return all
}

// Lookup returns the angle of that name, in any letter case.
func (c *Catalogue) Lookup(name string) (Angle, bool) {
	for _, a := range c.angles {
		if strings.EqualFold(a.Name, name) {
			return a.clone(), true
		}
	}
	return Angle{}, false
}

// Available returns how many built-in angles there are, the open sweep aside: the highest minimum a review can meet.
// It is for bugbot's own use.
func Available() int { return len(table) - 1 }

// counts reports whether the angle counts towards the minimum, the triggers and the categories.
func (a Angle) counts() bool { return !a.Custom && a.Name != OpenSweep }

func (a Angle) clone() Angle {
	a.Triggers = slices.Clone(a.Triggers)
	return a
}

// Category is a family of angles.
type Category string

// The seven categories, spelled as in config and state.
const (
	CrossFeature  Category = "cross-feature"
	DataIntegrity Category = "data-integrity"
	Contracts     Category = "contracts"
	Security      Category = "security"
	Output        Category = "output"
	Edges         Category = "edges"
	Environment   Category = "environment"
)

var categoryTitles = map[Category]string{
	CrossFeature:  "Cross-feature interaction",
	DataIntegrity: "Data integrity",
	Contracts:     "Contracts between parts",
	Security:      "Security",
	Output:        "Output and presentation",
	Edges:         "Edges and stress",
	Environment:   "Environment and ecosystem",
}

// Categories returns the seven categories in their usual order.
func Categories() []Category {
	return []Category{CrossFeature, DataIntegrity, Contracts, Security, Output, Edges, Environment}
}

// Title returns the category as a heading. It is empty for an unknown category.
func (c Category) Title() string { return categoryTitles[c] }
