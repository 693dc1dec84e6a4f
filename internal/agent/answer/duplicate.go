package answer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// DuplicateSchema is the schema of a session that compares findings with issues.
func DuplicateSchema() json.RawMessage {
	return json.RawMessage(objectOf(property{"issues", listOf(objectOf(
		property{"number", `{"type":"integer"}`},
		property{"reason", textSchema},
		property{"same", listOf(textSchema)},
		property{"unsure", listOf(textSchema)},
	))}))
}

// A Likeness is what a session says of one issue.
type Likeness struct {
	Same, Unsure []string // ids of the findings that have its root cause, and of those that may
	Reason       string
}

// ParseDuplicates reads an answer that must rule once on each of the issues, and returns the rulings by number.
func ParseDuplicates(text string, issues []int, ids []string) (map[int]Likeness, error) {
	return parse(text, "issues", func(o *object) map[int]Likeness {
		rulings := map[int]Likeness{}
		for _, item := range o.list("issues") {
			entry := newObject(item.Raw)
			number, err := strconv.Atoi(strings.TrimPrefix(entry.text("number"), "#"))
			if _, twice := rulings[number]; err != nil || twice || !slices.Contains(issues, number) {
				o.failf("issue %s was not asked about, or is ruled on twice", brief(entry.text("number")))
			}
			rulings[number] = Likeness{entry.ids("same", ids), entry.ids("unsure", ids), entry.text("reason")}
			if entry.err != nil {
				o.failf("issue %d: %w", number, entry.err)
			}
		}
		for _, number := range issues {
			if _, ok := rulings[number]; !ok && o.err == nil {
				o.err = fmt.Errorf("issue %d is left out; rule on all %d", number, len(issues))
			}
		}
		return rulings
	})
}

// ids returns a member that must be a list of some of the known ids.
func (o *object) ids(name string, known []string) (ids []string) {
	for _, item := range o.list(name) {
		if i := slices.IndexFunc(known, func(id string) bool { return fold(id) == fold(item.String()) }); i >= 0 {
			ids = append(ids, known[i])
		} else {
			o.failf("%s is no finding's id", brief(item.String()))
		}
	}
	return ids
}
