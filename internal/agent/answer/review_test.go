package answer

import (
	"fmt"
	"testing"
)

func TestFindingsGivenOneAtATime(t *testing.T) {
	report := func(title string) string {
		return fmt.Sprintf(`{"file": "a.go", "line": 1, "title": %q, "severity": "S2"}`, title)
	}
	one, two := `{"findings": [`+report("one")+"]}\n", `{"findings": [`+report("two")+"]}\n"
	for name, c := range map[string]struct {
		text    string
		reports int
		fails   bool
	}{
		"lines":                {one + two, 2, false},
		"lines with chatter":   {"First:\r\n" + one + "And then:\r\n" + two, 2, false},
		"bare reports":         {report("one") + "\n" + report("two"), 2, false},
		"repeated at the end":  {one + two + "```json\n{\n\"findings\": [\n" + report("one") + ",\n" + report("two") + "\n]\n}\n```", 2, false},
		"an empty last answer": {one + `{"findings": []}`, 1, false},
		"nothing found":        {`{"findings": []}`, 0, false},
		"cut off":              {one + two[:30], 1, true},
		"one unsound":          {one + `{"findings": [{"title": "two", "severity": "dire"}]}`, 1, true},
		"refused":              {`I could not review this. {"findings": []}`, 0, true},
		"empty":                {"", 0, true},
	} {
		if got, err := ParseFindingLines(c.text); len(got.Reports) != c.reports || (err != nil) != c.fails {
			t.Errorf("%s: got %d reports and error %v", name, len(got.Reports), err)
		}
	}
}

func TestOnlyAPlainApprovalApproves(t *testing.T) {
	for text, want := range map[string]string{
		`{"verdict": "Approve"}`:                     "approve",
		`{"verdict": "revise", "reason": "Step 2."}`: "revise",
		`I approve.`:                                   "",
		`{"reason": "I approve."}`:                     "",
		`{"verdict": "do not approve"}`:                "",
		`{"verdict": "approve"} {"verdict": "reject"}`: "",
		`{"verdict": "approve", "reason": "It is`:      "",
	} {
		if got, err := ParseCritique(text); got.Verdict != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and error %v, want %q", text, got.Verdict, err, want)
		}
	}
}
