package report

import (
	"bytes"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/state"
)

const (
	hostile = "\x1b[2J</script><script>document.title='run'</script><img src=x>\n::error::a\r::error::b ##[error]c %0A\n```\n`d` | e | @name #123 " +
		"[f](https://x.test) ![g](h) {0} \u202ei\u2028\u0085"
	hostileFile = "a:b, c/" + hostile + ".go"
)

// sample returns a report with an ordinary, a hostile, a minor and a dismissed finding, and one with no place.
func sample(t *testing.T) *Report {
	t.Helper()
	s := state.New()
	for _, f := range []*state.Finding{
		{ID: "b000001", File: "store/items.go", Line: 3, EndLine: 4, Title: "Save loses the lock", Snippet: "a\nb", Priority: state.Critical, Status: state.Open},
		{
			ID: "b000002", File: hostileFile, Line: 1, Title: hostile, Description: strings.Repeat(hostile, 20), Snippet: hostile, Scenario: "1 " + hostile,
			Priority: state.High, Status: state.Open, Decisions: []state.Decision{{By: state.ByReferee, Call: state.CallReal, Reason: hostile}},
			Publication: &state.Publication{Status: state.PublicationDuplicate, Reason: hostile, URL: hostile},
		},
		{ID: "b000003", File: "main.go", Line: 9, Title: "Typo in the help", Scenario: "Ask for zebra", Priority: state.Low, Status: state.Open},
		{ID: "b000004", File: "main.go", Line: 2, Title: "Lock is unchecked", Priority: state.High, Status: state.Dismissed},
		{ID: "b000005", File: "nowhere.go", Title: "Lost", Priority: state.Info, Status: state.Rejected},
	} {
		f.Severity, f.Confidence = state.S2, state.C2
		s.Add(f)
	}
	s.Coverage[hostileFile] = []*state.Review{{Version: "1", Angles: []string{hostile}}}
	s.LastRun = state.Run{Number: 1, Branch: hostile, Agent: hostile}
	s.Gates = state.Gates{
		Scope: hostile, Files: 3, Notes: []string{"replayed answers", hostile}, Unfinished: hostile,
		Findings: state.FindingsGate{Blockers: []string{"b000001"}}, Tests: state.TestsGate{Detail: hostile, Output: hostile},
	}
	keep, err := filter.Parse([]string{"all"}, "")
	if err != nil {
		t.Fatal(err)
	}
	r := fromStored(s, keep, "")
	r.Version = "v1.0.0"
	return r
}

func write(t *testing.T, name string, r *Report) string {
	t.Helper()
	format, err := ParseFormat(name)
	if err != nil {
		t.Fatal(err)
	}
	data, err := format(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryFormatNamesTheVerdictAndIsSafeInALog(t *testing.T) {
	acts := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{2028}\x{202e}]|##\[|(?m)^\s*::error::`)
	for _, name := range []string{"markdown", "html", "json", "sarif", "rdjson", "github"} {
		out := write(t, name, sample(t))
		if found := acts.FindString(out); found != "" {
			t.Errorf("%s holds %q", name, found)
		}
		for _, want := range []string{"NOT_CLEAN", "replayed answers", storedNote, "Save loses the lock"} {
			if !strings.Contains(strings.ReplaceAll(out, `\`, ""), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestMarkdownHasOnlyItsOwnMarkup(t *testing.T) {
	var b bytes.Buffer
	md := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := md.Convert([]byte(write(t, "markdown", sample(t))), &b); err != nil {
		t.Fatal(err)
	}
	tags := map[string]int{}
	for _, m := range regexp.MustCompile(`<([^/][^>]*)>`).FindAllStringSubmatch(b.String(), -1) {
		tags[m[1]]++
	}
	for tag := range tags {
		if !slices.Contains(strings.Fields(`h1 h2 h3 p br strong table thead tbody tr th td pre code details summary`), strings.Fields(tag)[0]) {
			t.Errorf("the report renders with <%s>", tag)
		}
	}
	if tags["h3"] != 5 || tags["td"] != 4*3+5*5 || tags["pre"] != 4 || tags["code"] != 2 {
		t.Errorf("the structure is off: %v", tags)
	}
	prose := html.UnescapeString(regexp.MustCompile(`(?s)<pre>.*?</pre>`).ReplaceAllString(b.String(), ""))
	if strings.Contains(prose, "@name") || strings.Contains(prose, "#123") || !strings.Contains(prose, "`d` | e |") {
		t.Errorf("the text is live or lost:\n%s", prose)
	}
}

func TestJSONKeepsTextExactly(t *testing.T) {
	f := gjson.Get(write(t, "json", sample(t)), `findings.#(id=="b000002")`)
	if f.Get("title").Str != hostile || f.Get("file").Str != hostileFile {
		t.Errorf("got %s", f.Raw)
	}
}

func TestAnnotationsAreOneCommandEach(t *testing.T) {
	command := regexp.MustCompile(`^::(\w+) (?:file=([^,:]+),line=(\d+),endLine=(\d+),)?title=[^,:]+::(.+)\n$`)
	var got []string
	for line := range strings.Lines(write(t, "github", sample(t))) {
		m := command.FindStringSubmatch(line)
		if m == nil {
			t.Fatalf("%q is no command", line)
		}
		file, _ := url.PathUnescape(m[2])
		got = append(got, strings.TrimSpace(strings.Join([]string{m[1], file[:min(len(file), 7)], m[3], m[4]}, " ")))
		if message, err := url.PathUnescape(m[5]); err != nil || strings.Contains(line, "b000002") && !strings.Contains(message, "c %0A\n```") {
			t.Errorf("the message reads %q: %v", message, err)
		}
	}
	if want := []string{"notice", "error store/i 3 4", "error a:b, c/ 1 1", "notice main.go 9 9", "notice main.go 2 2", "notice"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSARIFMeetsTheRulesOfCodeScanning(t *testing.T) {
	r := sample(t)
	run := gjson.Get(write(t, "sarif", r), "runs.0")
	if got := run.Get("results.#.properties.id").Raw; got != `["b000001","b000002","b000003"]` {
		t.Fatalf("the results are %s, want only the open findings", got)
	}
	for i, result := range run.Get("results").Array() {
		rule, place := run.Get("tool.driver.rules."+result.Get("ruleIndex").Raw), result.Get("locations.0.physicalLocation")
		for _, path := range []string{"shortDescription.text", "fullDescription.text"} {
			if n := utf8.RuneCountInString(rule.Get(path).Str); n == 0 || n > 1024 {
				t.Errorf("%s has %d characters", path, n)
			}
		}
		for _, name := range []string{"startLine", "startColumn", "endLine", "endColumn"} {
			if place.Get("region."+name).Int() < 1 {
				t.Errorf("%s lacks %s", place.Raw, name)
			}
		}
		if u, err := url.Parse(place.Get("artifactLocation.uri").Str); err != nil || u.Path != r.findings[i].File {
			t.Errorf("%s does not name %q: %v", place.Raw, r.findings[i].File, err)
		}
		text := result.Get("message.text").Str
		if rule.Get("id").Str != result.Get("ruleId").Str || rule.Get("help.text").Str == "" || text == "" {
			t.Errorf("%s does not go with %s", rule.Raw, result.Raw)
		}
		if live := regexp.MustCompile(`@name|<img|[^\\]\[|[^{]\{0`).FindString(text); live != "" {
			t.Errorf("the message holds %q", live)
		}
	}

	const identity = `results.0.[ruleId,partialFingerprints.primaryLocationLineHash]`
	r.findings[0].Line, r.findings[0].Title, r.findings[0].Priority, r.state.Gates.ScopeKind = 40, "Other words", state.Low, state.ScopeEverything
	moved := gjson.Get(write(t, "sarif", r), "runs.0")
	if got := moved.Get(identity).Raw; got != run.Get(identity).Raw || got != `["bugbot/b000001","b000001:1"]` {
		t.Errorf("a moved finding is known as %s", got)
	}
	if moved.Get("automationDetails.id").Str == run.Get("automationDetails.id").Str {
		t.Error("a part of the code has the category of the whole")
	}
}

func TestSARIFIsValid(t *testing.T) {
	path := os.Getenv("BUGBOT_SARIF_SCHEMA")
	if path == "" {
		t.Skip("BUGBOT_SARIF_SCHEMA is not set")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Report{sample(t), fromStored(state.New(), filter.Filter{}, "")} {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(write(t, "sarif", r)))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestReviewdogReadsTheRDJSON(t *testing.T) {
	testenv.Need(t, "reviewdog")
	dog := exec.CommandContext(t.Context(), "reviewdog", "-f=rdjson", "-reporter=rdjsonl", "-filter-mode=nofilter")
	dog.Dir, dog.Stdin, dog.Stderr = t.TempDir(), strings.NewReader(write(t, "rdjson", sample(t))), t.Output()
	dog.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dog.Dir}
	out, err := dog.Output()
	if err != nil {
		t.Fatal(err)
	}
	got := gjson.Get(string(out), "..#.[code.value,severity,location.range.start.line]").Raw
	if want := `[["b000001","ERROR",3],["b000002","ERROR",1],["b000003","INFO",9],["b000004","INFO",2]]`; got != want {
		t.Errorf("reviewdog read %s, want %s", got, want)
	}
	second := gjson.Get(string(out), "..1")
	if second.Get("location.path").Str != filepath.Clean(hostileFile) || regexp.MustCompile(`@name|[^\\]<|(?m)^::`).MatchString(second.Get("message").Str) {
		t.Errorf("reviewdog read %s", second.Raw)
	}
}

func TestTheMapCreditsOnlyThePresentVersion(t *testing.T) {
	s := state.New()
	s.Coverage["a.go"] = []*state.Review{
		{Version: "old", Angles: []string{"a", "b"}},
		{Version: "new", Base: "old", Recheck: 2, Angles: []string{"b"}},
		{Version: "new", Angles: []string{"c"}, Parts: map[string][][2]int{"d": {{1, 5}}}},
		{Version: "new", Angles: []string{"a", "e"}, Replay: true},
	}
	s.Coverage["deleted.go"] = s.Coverage["a.go"]
	m := (&Report{state: s, versions: map[string]string{"a.go": "new"}}).coverage()
	want := coverageRow{Path: "a.go", Cells: string([]byte{seenEarlier, seenChange, seenWhole, seenPart})}
	if !slices.Equal(m.Files, []coverageRow{want}) || strings.Join(m.Angles, "") != "abcd" {
		t.Errorf("got %+v", m)
	}
}

func TestReportsShowTheIssue(t *testing.T) {
	const address = "https://github.com/owner/name/issues/7"
	r := sample(t)
	r.state.Lookup("b000001").Publication = &state.Publication{Status: state.PublicationSubmitted, URL: address}
	r.state.Lookup("b000004").Publication = &state.Publication{Status: state.PublicationPending, Reason: "over the limit"}
	for _, format := range []string{"markdown", "html"} {
		text := write(t, format, r)
		for part, want := range map[string]bool{"submitted": true, address: true, "stale": true, "over the limit": false} {
			if strings.Contains(text, part) != want {
				t.Errorf("%s shows %q: %v, want %v", format, part, !want, want)
			}
		}
	}
}
