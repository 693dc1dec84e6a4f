package angles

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
