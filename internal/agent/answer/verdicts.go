package answer

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Verdict is a judge's ruling on one finding.
type Verdict struct {
	ID         string
	Verdict    string // real, refuted, preexisting, gone or unsure
	Certainty  int    // 0 to 100
	Severity   string // S1, S2, S3, or empty if the judge set none
	Evidence   string // never empty for a verdict that closes the finding
	Suggestion string

	Odds    int // 0 to 100, that the author would change the code
	HasOdds bool
	BadOdds string // what was given for them, if it cannot be used; that spoils no verdict
}

var verdictWords = []string{"real", "refuted", "preexisting", "gone", "unsure"}

// ParseVerdicts reads the answer of a judge. It returns exactly one verdict for
// each of ids, in that order, or an error.
func ParseVerdicts(text string, ids []string) ([]Verdict, error) {
	known := newRoster(ids)
	return parse(text, "verdicts", func(o *object) []Verdict {
		byID := map[string]Verdict{}
		for i, item := range o.list("verdicts") {
			v, err := decodeVerdict(newObject(item.Raw), known)
			if err != nil {
				o.failf("verdict %d: %w", i+1, err)
				return nil
			}
			if earlier, ok := byID[v.ID]; ok && earlier != v {
				o.failf("%s has two competing verdicts", v.ID)
			}
			byID[v.ID] = v
		}
		verdicts := make([]Verdict, len(ids))
		for i, id := range ids {
			v, ok := byID[id]
			if !ok {
				o.failf("%s has no verdict; give one for every id", id)
			}
			verdicts[i] = v
		}
		return verdicts
	})
}

func decodeVerdict(o object, known roster) (Verdict, error) {
	v := Verdict{
		ID:         known.find(&o, o.text("id")),
		Verdict:    o.choice("verdict", verdictWords),
		Severity:   severities.level(o.text("severity")),
		Evidence:   o.text("evidence"),
		Suggestion: o.text("suggestion"),
	}
	var ok bool
	v.Certainty, ok = percent(o.text("certainty"))
	if !ok {
		o.failf(`"certainty" is %s; use a number from 0 to 100`, brief(o.text("certainty")))
	}
	if odds := o.text("odds"); odds != "" {
		if v.Odds, v.HasOdds = percent(odds); !v.HasOdds {
			v.BadOdds = brief(odds)
		}
	}
	unset := slices.Contains([]string{"", "none", "na"}, fold(o.text("severity")))
	if v.Severity == "" && !unset {
		o.failSeverity()
	}
	if v.Evidence == "" && v.Verdict != "real" && v.Verdict != "unsure" {
		o.failf(`%q needs "evidence" that cites file:line`, v.Verdict)
	}
	return v, o.err
}

// ParseGroups reads the answer of a match session: the groups of two or more ids
// that share a root cause. No id is in two groups. Groups and their members come
// in the order of the answer.
func ParseGroups(text string, ids []string) ([][]string, error) {
	return parseGroups(text, "groups", ids)
}

// ParseMends reads the groups that a referee may add to its verdicts: those of findings that one edit would mend.
func ParseMends(text string, ids []string) ([][]string, error) {
	return parseGroups(text, "verdicts", ids)
}

func parseGroups(text, key string, ids []string) ([][]string, error) {
	known := newRoster(ids)
	return parse(text, key, func(o *object) [][]string {
		if key != "groups" && o.text("groups") == "" {
			return nil
		}
		var groups [][]string
		groupOf := map[string]int{}
		for _, item := range o.list("groups") {
			if !item.IsArray() {
				o.failf("each group must be a list of ids")
			}
			var group []string
			for _, id := range items(item) {
				group = append(group, known.find(o, id.String()))
			}
			group = distinct(group)
			if len(group) < 2 {
				continue
			}
			if at, ok := groupOf[group[0]]; ok && slices.Equal(groups[at], group) {
				continue
			}
			for _, id := range group {
				if _, ok := groupOf[id]; ok {
					o.failf("%s is in two groups; name each id once", id)
				}
				groupOf[id] = len(groups)
			}
			groups = append(groups, group)
		}
		return groups
	})
}

// A roster maps the ways of writing the ids that were asked about to those ids.
type roster map[string]string

func newRoster(ids []string) roster {
	known := roster{}
	for _, id := range ids {
		known[strings.ToLower(id)] = id
	}
	for _, id := range ids {
		known[id] = id
	}
	return known
}

// find returns the id that given stands for, or notes a fault in o.
func (known roster) find(o *object, given string) string {
	given = strings.TrimSpace(given)
	for _, spelling := range []string{given, strings.ToLower(given)} {
		if id, ok := known[spelling]; ok {
			return id
		}
	}
	o.failf("the id %s was not asked about", brief(given))
	return ""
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
			if _, ok := rulings[number]; !ok {
				o.failf("issue %d is left out; rule on all %d", number, len(issues))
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

var critiques = []string{"approve", "revise", "reject"}

// ParseSummary returns the summary that stands beside the groups of an answer, or "".
func ParseSummary(text string) string {
	summary, _ := parse(text, "groups", func(o *object) string { return o.text("summary") })
	return summary
}

// ParsePlan reads the answer of a plan session.
func ParsePlan(text string) (string, error) {
	plan, err := parse(text, "plan", func(o *object) string { return o.verbatim("plan") })
	if err == nil && strings.TrimSpace(plan) == "" {
		err = errors.New(`"plan" is empty`)
	}
	return strings.TrimSpace(plan), err
}

// A Critique is the answer of a critic.
type Critique struct {
	Verdict string // approve, revise or reject
	Reason  string
}

// ParseCritique reads the answer of a critic.
func ParseCritique(text string) (Critique, error) {
	return parse(text, "verdict", func(o *object) Critique {
		return Critique{Verdict: o.choice("verdict", critiques), Reason: o.text("reason")}
	})
}
