package answer

import (
	"reflect"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

const (
	first = `{"file":"a.go","line":12,"end_line":14,"title":"Leak","description":"Never closed.",` +
		`"snippet":"if x {\n\treturn \"}\"","scenario":"Call it.","severity":"S2","confidence":"C3","trigger":"error"}`
	second = `{"file":"b.go","line":3,"title":"Race","severity":"S3"}`
	sound  = `{"findings":[` + first + `]}`
	clean  = `{"findings":[]}`
)

var firstReport = Report{
	File: "a.go", Line: 12, EndLine: 14, Title: "Leak", Description: "Never closed.",
	Snippet: "if x {\n\treturn \"}\"", Scenario: "Call it.", Severity: "S2", Confidence: "C3", Trigger: "error",
}

// edited returns the sound answer with each old text replaced by the new one after it.
func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(sound) }

var repairable = map[string]string{
	"as asked":                 sound,
	"fenced":                   "```json\n" + sound + "\n```",
	"chatter":                  "Here are my findings:\n" + sound + "\nI couldn't review more than that.",
	"code in chatter":          "In `if x { y() }`, `[]string{\"a\", b}` and {\"id\": 1}:\n" + sound,
	"outline in chatter":       `You asked for {"findings": [...]}:` + "\n" + sound,
	"schema first":             string(Schema(agent.Find)) + "\n" + sound,
	"BOM and CRLF":             "\uFEFF" + edited(`,"`, ",\r\n\"", `\n`, `\r\n`),
	"raw line break":           edited(`\n\t`, "\r\n\t"),
	"trailing commas":          edited(`"error"}]`, `"error", },],`),
	"letter case":              edited("findings", "Findings", "end_line", "endLine", "file", "FILE", "S2", "s2", "C3", "c3", "error", "Error"),
	"words for levels":         edited("S2", "High", "C3", "confirmed"),
	"level with a gloss":       edited("S2", "S2 (wrong behaviour)"),
	"lines as strings":         edited("12", `"12"`, "14", `" L14 "`),
	"lines as a range":         edited(`12,"end_line":14`, `"12-14"`),
	"snippet as lines":         edited(`"if x {\n\treturn \"}\""`, `["if x {","\treturn \"}\""]`),
	"answer twice":             sound + "\nAgain:\n" + edited("S2", "high"),
	"report twice":             edited(first, first+","+first),
	"key twice, alike":         edited(`"line":12`, `"line":12,"Line": 12`),
	"a draft in reasoning":     "<think>\nMaybe " + clean + ", but I cannot read on.\n</think>\n" + sound,
	"only a closing tag":       "At first " + clean + " seemed right.</think>" + sound,
	"a draft given up":         `So {"findings": [{"title": "it` + "\n</think>\n\n" + sound,
	"a given-up draft in tags": `<think>So {"findings": [{"title": "it</think>` + sound,
	"reasoning about tags":     "<thinking>It strips `</think>`, or </think> alone. " + clean + "\n</thinking>\n```json\n" + sound + "\n```",
	"Cohere's reasoning":       "<|START_THINKING|>Draft: " + clean + "<|END_THINKING|><|START_RESPONSE|>" + sound + "<|END_RESPONSE|>",
	"reasoning twice":          "<think>" + clean + "</think><think>" + second + "</think> here: " + sound,
	"reasoning afterwards":     sound + "\n<reflection>Or " + clean + "? No.</reflection>",
	"a tag in chatter":         sound + "\nThe </think> tag and the <think> tag are not handled.",
	"square tags":              "[THINK]" + clean + "[/THINK]" + sound,
	"channels":                 "<|channel|>analysis<|message|>" + clean + "<|end|><|start|>assistant<|channel|>final<|message|>" + sound + "<|return|>",
	"nulls and additions":      edited(`{"findings"`, `{"unread":null,"summary":{"n":1},"findings"`),
}

func TestFindingsRepairs(t *testing.T) {
	for name, text := range repairable {
		got, err := ParseFindings(text)
		if want := (Findings{Reports: []Report{firstReport}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

var failing = []struct {
	name, text, reason string
	kept               int
}{
	{"empty", " \r\n", "empty", 0},
	{"prose", "No bugs here. ALL_CLEAN", "prose", 0},
	{"cut off in a report", `{"findings":[` + first + "," + second[:len(second)-1], "cut off", 1},
	{"cut off after a report", `{"findings":[` + first + "," + second, "cut off", 2},
	{"cut off at the start", `{"findings":[`, "cut off", 0},
	{"stray quote", edited(first, first+`,{"title":"a "b" c"}`), "not valid", 1},
	{"competing", sound + `{"findings":[` + first + "," + second + "]}", "competing", 2},
	{"competing lists", `{"findings":[` + first + `],"Findings":[]}`, "twice", 1},
	{"competing severities", edited(`"S2"`, `"S3","severity":"S1"`), "twice", 0},
	{"no list", `{"bugs":[]}`, `no "findings"`, 0},
	{"bare list", "[" + first + "]", `no "findings"`, 1},
	{"nested list", `{"example":` + clean + `}`, "outermost", 0},
	{"null", `{"findings":null}`, "must be a list", 0},
	{"null report", `{"findings":[null]}`, "finding 1", 0},
	{"schema", string(Schema(agent.Find)), "schema", 0},
	{"template", edited("S2", "S1|S2|S3"), "severity", 0},
	{"unknown severity", `{"findings":[` + strings.Replace(second, "S3", "S4", 1) + "," + first + "]}", `finding 1: "severity" is "S4"`, 1},
	{"no words", `{"findings":[{"file":"a.go","line":1,"severity":"S1"}]}`, "what is wrong", 0},
	{"report outside the list", sound + second, "outside", 2},
	{"unread is no list", `{"findings":[],"unread":true}`, "unread", 0},
	{"too long", clean + strings.Repeat(" ", agent.MaxAnswer), "4 MiB", 0},

	{"clean, then sound", clean + "\n" + sound, "competing", 1},
	{"sound, then clean", sound + "\n" + clean, "competing", 1},
	{"clean, then cut off", clean + "\n" + sound[:len(sound)-1], "cut off", 1},
	{"clean, then cut off early", clean + "\nWait:\n{", "cut off", 0},
	{"clean inside cut-off text", `{"findings":[{"title":"it prints ` + clean, "cut off", 0},
	{"clean and single quotes", clean + "\n{'findings': [{'title': 'Leak'}]}", "not valid", 0},
	{"clean and bare keys", "{findings: [1]}\n" + clean, "not valid", 0},
	{"clean and another list", `{"findings":[],"bugs":[` + second + "]}", "competing", 0},
	{"clean and the schema", string(Schema(agent.Find)) + clean, "schema", 0},
	{"clean in a refusal", "I can’t help with that.\n" + clean, "not done", 0},
	{"clean with an error", `{"findings":[],"error":"no such folder"}`, "not done", 0},
	{"clean in a sentence", "I would say `" + clean + "` if line 3 were right.", "quoted", 0},
	{"only Cohere's reasoning", "<|START_THINKING|>Draft: " + clean + "\nBut<|END_THINKING|>", "reasoning", 0},
	{"clean in unfinished reasoning", "<think>So far " + clean, "reasoning", 0},
	{"clean, then unfinished reasoning", clean + "\n<think>Wait, line 5", "reasoning", 0},
	{"clean only in reasoning", clean + "\n</think>", "reasoning", 0},
	{"clean in reasoning, then prose", clean + "\n</think>\nLine 5 divides by zero.", "prose", 0},
	{"competing after reasoning", "<think>Hm.</think>" + sound + "\n" + clean, "competing", 1},
	{"clean after a tag in a broken answer", `{"findings":[` + first + `,{"title":"it prints </think>` + clean, "cut off", 1},
	{"clean by comment", `{"findings":[/* left out */]}`, "not valid", 0},
}

func TestFindingsFailures(t *testing.T) {
	for _, tt := range failing {
		got, err := ParseFindings(tt.text)
		if err == nil || !strings.Contains(err.Error(), tt.reason) || len(got.Reports) != tt.kept {
			t.Errorf("%s: kept %d with error %v; want %d and %q", tt.name, len(got.Reports), err, tt.kept, tt.reason)
		}
	}
}

func TestCleanAnswers(t *testing.T) {
	for _, text := range []string{
		clean,
		clean + clean,
		"I could not find any bugs. My findings:\n```json\n" + clean + "\n```\nthat is all",
		"Here it is: " + clean + " Hope that helps.",
		`{"findings": [], "unread": [], "error": null}`,
	} {
		if got, err := ParseFindings(text); err != nil || len(got.Reports) > 0 {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestTextKeepsItsBackslashesAndTags(t *testing.T) {
	for written, want := range map[string]string{
		`\d+\.\s in $O(n \log n)$`:    `\d+\.\s in $O(n \log n)$`,
		`C:\Users\upper \u00e9 \\d`:   `C:\Users\upper é \d`,
		`it\'s \"so\"`:                `it's "so"`,
		"a \\\nb":                     "a \\\nb",
		"<think> and\n</think>\nstay": "<think> and\n</think>\nstay",
	} {
		got, err := ParseFindings("<think>Hm.</think>\n" + edited("Never closed.", written))
		if err != nil || got.Reports[0].Description != want {
			t.Errorf("%s: got %+v, %v", written, got, err)
		}
	}
}

func TestMissingEvidenceIsNoError(t *testing.T) {
	got, err := ParseFindings(`{"findings":[{"line":"top","description":"It leaks. Badly.","severity":"low","trigger":"moon"}],"unread":"b.go"}`)
	want := Findings{
		Reports: []Report{{Title: "It leaks", Description: "It leaks. Badly.", Severity: "S1", Confidence: "C1"}},
		Unread:  []string{"b.go"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryCutFailsAndKeepsTheWholeReports(t *testing.T) {
	const head = `{"findings":[` + first
	text := head + "," + second + "]}"
	for cut := range len(text) {
		got, err := ParseFindings(text[:cut])
		if kept := len(got.Reports) > 0; err == nil || kept != (cut >= len(head)) {
			t.Fatalf("cut at %d: got %+v, %v", cut, got, err)
		}
		if _, err := ParseFindings(clean + "\n" + text[:cut]); cut > 0 && err == nil {
			t.Fatalf("cut at %d passes after an empty list", cut)
		}
	}
}

func FuzzParseFindings(f *testing.F) {
	for _, text := range repairable {
		f.Add(text)
	}
	for _, tt := range failing {
		f.Add(tt.text[:min(len(tt.text), 2000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseFindings(text)
		checkReason(t, err)
		for _, r := range got.Reports {
			if r.Title == "" || r.Severity == "" || r.Confidence == "" || r.Line < 0 || r.EndLine < r.Line {
				t.Errorf("unsound report %+v", r)
			}
		}
		if got, err := ParseFindings(text + "\n" + sound); err == nil && len(got.Reports) == 0 {
			t.Error("text before an answer made it clean")
		}
	})
}

func checkReason(t *testing.T, err error) {
	t.Helper()
	if err != nil && (len(err.Error()) > 500 || strings.ContainsAny(err.Error(), "\n\x1b")) {
		t.Errorf("the reason is not one short line: %q", err)
	}
}

// BenchmarkHostile reads the longest answers that would make a careless parser quadratic.
func BenchmarkHostile(b *testing.B) {
	for name, parts := range map[string][3]string{
		"braces":      {"", "{", ""},
		"nesting":     {"", `{"findings":[`, ""},
		"brackets":    {`{"findings":`, "[", ""},
		"objects":     {"", `{""}`, ""},
		"answers":     {"", clean, ""},
		"keys":        {"{", `"findings":[],`, "}"},
		"reports":     {`{"findings":[`, second + ",", "]}"},
		"items":       {`{"findings":[`, "1,", "]}"},
		"mentions":    {clean, "findings :", ""},
		"white space": {`{"a":1}`, " ", clean},
	} {
		text := parts[0] + strings.Repeat(parts[1], (agent.MaxAnswer-100)/len(parts[1])) + parts[2]
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = ParseFindings(text)
			}
		})
	}
}
