package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "a\n::error::b", "  ::stop-commands::x", "a\rb", "\u202eb", "\u009b2J", "\x9b", "###[error]", "##vso[x]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var b, data strings.Builder
		p := &Printer{w: &b, Width: 40}
		p.Textf("%s", input)
		p.field("", input)
		p.code("", input)
		p.Diff(input)
		if err := JSON(&data, input); err != nil {
			t.Fatal(err)
		}
		var back string
		if err := json.Unmarshal([]byte(data.String()), &back); err != nil || utf8.ValidString(input) && back != input {
			t.Errorf("JSON gives back %q, %v", back, err)
		}
		for line := range strings.SplitSeq(b.String()+data.String(), "\n") {
			acting := strings.ContainsFunc(line, func(r rune) bool { return r != utf8.RuneError && text.IsUnsafe(r) })
			if acting || !utf8.ValidString(line) || strings.HasPrefix(strings.TrimSpace(line), "::") || regexp.MustCompile(`##(\[|vso\[|teamcity\[)`).MatchString(line) {
				t.Errorf("the line %q can act", line)
			}
		}
	})
}

func TestOverviewFitsTheTerminal(t *testing.T) {
	s := state.New()
	s.LastRun.Number = 1
	for i := range 50 {
		s.Add(&state.Finding{
			File: "internal/deep/store/items.go", Line: i + 1, Title: strings.Repeat("long ", 30), Status: state.Open, Priority: state.High,
		})
	}
	r := &bugbot.Result{Verdict: state.NotClean, State: s, Findings: s.Sorted()}
	r.Gates.Findings.Blockers = []string{r.Findings[0].ID}
	r.Gates.Angles.Used = strings.Fields(strings.Repeat("downstream-readers ", 16))
	r.Gates.Tests.Output = strings.Repeat("output\n", 20)
	for _, size := range [][2]int{{80, 24}, {120, 40}} {
		var b strings.Builder
		(&Printer{w: &b, Width: size[0], height: size[1]}).Overview(r, r.Findings, false)
		lines := strings.Split(b.String(), "\n")
		more := fmt.Sprintf("and %d more", 50-strings.Count(b.String(), "HIGH"))
		if len(lines) != size[1] || !strings.Contains(b.String(), more) {
			t.Errorf("%v: %d lines, or no %q:\n%s", size, len(lines), more, &b)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > size[0] {
				t.Errorf("%v: too wide: %s", size, line)
			}
		}
	}
}

func TestFindingShowsItsIssue(t *testing.T) {
	const address = "https://github.com/owner/name/issues/7"
	var b strings.Builder
	p := &Printer{w: &b}
	p.Finding(&state.Finding{Publication: &state.Publication{Status: state.PublicationDuplicate, Reason: "same lock", URL: address}})
	if want := "Issue duplicate same lock " + address; !strings.HasSuffix(strings.Join(strings.Fields(b.String()), " "), want) {
		t.Errorf("got %q, want it to end in %q", b.String(), want)
	}
}
