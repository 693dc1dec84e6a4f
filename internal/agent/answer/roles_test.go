package answer

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

var ids = []string{"f1", "f2"}

const (
	ruling  = `{"id":"f1","verdict":"real","certainty":85,"severity":"S2","evidence":"a.go:1"}`
	denial  = `{"id":"f2","verdict":"preexisting","certainty":70,"evidence":"b.go:2","suggestion":"None."}`
	rulings = `{"verdicts":[` + ruling + "," + denial + "]}"
)

func wantReason(t *testing.T, text string, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s: error %v, want %q", text, err, reason)
	}
}

func TestVerdicts(t *testing.T) {
	want := []Verdict{
		{ID: "f1", Verdict: "real", Certainty: 85, Severity: "S2", Evidence: "a.go:1"},
		{ID: "f2", Verdict: "preexisting", Certainty: 70, Evidence: "b.go:2", Suggestion: "None."},
	}
	for _, edit := range [][]string{
		{},
		{ruling, denial, denial, ruling},
		{ruling, ruling + "," + ruling},
		{"85", `"85%"`, "70", "0.7"},
		{"f1", "F1", "real", "REAL", "preexisting", "Pre-existing", "S2", "high"},
		{`"suggestion"`, `"severity":"n/a","suggestion"`},
	} {
		text := strings.NewReplacer(edit...).Replace(rulings)
		if got, err := ParseVerdicts(text, ids); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, tt := range []struct{ old, with, reason string }{
		{"," + denial, "", "f2 has no verdict"},
		{"f2", "f3", "not asked about"},
		{"f2", "f1", "competing"},
		{"real", "not real", `"verdict" is`},
		{"85", "101", "certainty"},
		{"85", `"NaN"`, "certainty"},
		{`"certainty":70,`, "", "certainty"},
		{"S2", "S9", "severity"},
		{"b.go:2", "", "evidence"},
		{denial, `"f2"`, "verdict 2"},
		{"]}", "", "cut off"},
	} {
		text := strings.Replace(rulings, tt.old, tt.with, 1)
		got, err := ParseVerdicts(text, ids)
		wantReason(t, text, err, tt.reason)
		if got != nil {
			t.Errorf("%s: verdicts despite the error", text)
		}
	}
}

func TestGroups(t *testing.T) {
	ids := []string{"a", "b", "c"}
	for text, want := range map[string][][]string{
		`{"groups":[]}`:                          nil,
		`{"groups":[["b","A"],["c"],[]]}`:        {{"b", "a"}},
		`{"groups":[["a","b","a"],["a"," b "]]}`: {{"a", "b"}},
	} {
		if got, err := ParseGroups(text, ids); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, reason := range map[string]string{
		`{"groups":null}`:                  "must be a list",
		`{"groups":["a","b"]}`:             "each group",
		`{"groups":[["a","z"]]}`:           "not asked about",
		`{"groups":[["a","b"],["b","c"]]}`: "two groups",
	} {
		_, err := ParseGroups(text, ids)
		wantReason(t, text, err, reason)
	}
}

func TestProof(t *testing.T) {
	for text, want := range map[string]Proof{
		`{"outcome":"Written","argv":["go","test"," x"],"dir":".\\sub\\"}`: {Outcome: "written", Argv: []string{"go", "test", " x"}, Dir: "sub"},
		`Sorry. {"outcome":"no_proven_bug","reason":"It passes."}`:         {Outcome: "no-proven-bug", Dir: ".", Reason: "It passes."},
	} {
		if got, err := ParseProof(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, reason := range map[string]string{
		`{"outcome":"written","argv":[]}`:          "name the command",
		`{"outcome":"written","argv":"go test"}`:   "must be a list",
		`{"outcome":"written","argv":["go",null]}`: "only strings",
		`{"outcome":"fixed"}`:                      "use one of",
	} {
		_, err := ParseProof(text)
		wantReason(t, text, err, reason)
	}
}

func TestFix(t *testing.T) {
	if got, err := ParseFix("```\n{\"Outcome\":\"FIXED\",\"reason\":\"Done.\"}\n```"); err != nil || got != (Fix{"fixed", "Done."}) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, reason := range map[string]string{
		`{"outcome":"not fixed"}`:                  "use one of",
		`{"outcome":"fixed"}{"outcome":"blocked"}`: "competing",
		string(Schema(agent.Fix)):                  "schema",
	} {
		_, err := ParseFix(text)
		wantReason(t, text, err, reason)
	}
}

type schemaNode struct {
	Type                 string
	Description          string
	Enum, Required       []string
	Items                *schemaNode
	Properties           map[string]*schemaNode
	AdditionalProperties *bool
}

// example returns a value that fits n, and checks that n is strict.
func (n *schemaNode) example(t *testing.T) any {
	switch {
	case len(n.Enum) > 0:
		return n.Enum[0]
	case n.Type == "string":
		return "f1"
	case n.Type == "integer":
		return 7
	case n.Type == "array":
		return []any{n.Items.example(t)}
	}
	closed := n.AdditionalProperties != nil && !*n.AdditionalProperties
	if !closed || !slices.Equal(slices.Sorted(maps.Keys(n.Properties)), slices.Sorted(slices.Values(n.Required))) {
		t.Errorf("not a strict object: %+v", n)
	}
	value := map[string]any{}
	for name, property := range n.Properties {
		value[name] = property.example(t)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

var parsers = map[agent.Role]func(string) error{
	agent.Find:    func(s string) error { return errorOf(ParseFindings(s)) },
	agent.Match:   func(s string) error { return errorOf(ParseGroups(s, ids)) },
	agent.Skeptic: func(s string) error { return errorOf(ParseVerdicts(s, ids[:1])) },
	agent.Referee: func(s string) error { return errorOf(ParseVerdicts(s, ids[:1])) },
	agent.Prove:   func(s string) error { return errorOf(ParseProof(s)) },
	agent.Fix:     func(s string) error { return errorOf(ParseFix(s)) },
}

func TestSchemasAreStrictAndWhatFitsThemParses(t *testing.T) {
	for role, parse := range parsers {
		var root schemaNode
		decoder := json.NewDecoder(strings.NewReader(string(Schema(role))))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&root); err != nil || root.Type != "object" {
			t.Fatalf("%s: root %q, error %v", role, root.Type, err)
		}
		text, _ := json.Marshal(root.example(t))
		if err := parse(string(text)); err != nil {
			t.Errorf("%s: %s: %v", role, text, err)
		}
	}
}

func FuzzEveryRole(f *testing.F) {
	for _, text := range []string{rulings, `{"groups":[["f1","f2"]]}`, `{"outcome":"written","argv":["go"]}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range parsers {
			checkReason(t, parse(text))
		}
		if got, err := ParseVerdicts(text, ids); err == nil && (len(got) != 2 || got[0].ID != "f1" || got[1].ID != "f2") {
			t.Errorf("verdicts %+v", got)
		}
	})
}
