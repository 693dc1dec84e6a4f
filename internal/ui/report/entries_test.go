package report

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/state"
)

func TestAGroupIsOneEntryAndHidesNothing(t *testing.T) {
	s := sample(t).state
	proven := s.Lookup("b000002")
	proven.Proof = &state.Proof{Head: state.ProofFail, Base: state.ProofPass, BaseName: hostile, Command: hostile, Output: hostile, Patch: hostile}
	proven.Group, proven.Cell, proven.Decisions[0].Suggestion = "g", 4, "Check it first"
	s.Lookup("b000003").Group, s.Lookup("b000003").Title = "g", hostile
	s.Gates.Findings.Blockers = []string{"b000001", "b000002"}
	r := fromStored(s, filter.Filter{}, "")
	if got := gjson.Get(write(t, "json", r), "findings.#.id").Raw; !strings.HasPrefix(got, `["b000002","b000003","b000001"`) {
		t.Errorf("the order is %s", got)
	}
	if got := r.tally(); !strings.HasPrefix(got, "3 open findings: 1 critical, 1 high, 1 low") {
		t.Errorf("the tally is %q", got)
	}
	for _, format := range []string{"markdown", "html", "sarif", "rdjson", "github"} {
		out := write(t, format, r)
		for _, want := range []string{"Regression: this test passes on", "Check it first", "The same edit mends", "b000003", "cell 4"} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
		if format == "html" && strings.Contains(out, "<img") || strings.Contains(out, "\x1b") || strings.Contains(out, "##[") {
			t.Errorf("%s holds live text", format)
		}
	}
}

func TestAForgeLinkHoldsNoSecret(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:secret@github.com/o/r.git?token=secret": "https://github.com/o/r",
		"git@github.com:o/r.git":                            "https://github.com/o/r",
		"ssh://git@gitlab.example.org:2222/a/b/c":           "https://gitlab.example.org/a/b/c",
		"https://me:sec/ret@github.com/o/r":                 "",
		"javascript://github.com/o/r":                       "",
		"me@server.example.org:home/me/r.git":               "",
		"/home/me/r":                                        "",
	} {
		if _, site := forgeOf(remote); site.home != want {
			t.Errorf("%s leads to %q, want %q", remote, site.home, want)
		}
	}
}

func TestALocalLinkNamesNoFolderOfThisMachine(t *testing.T) {
	r := sample(t)
	r.root = t.TempDir()
	for output, want := range map[string]string{
		"": "./store/items.go", filepath.Join(r.root, "out", "r.html"): "./../store/items.go", filepath.Join(t.TempDir(), "r.html"): "./store/items.go",
	} {
		if r.Output = output; r.localLink(r.findings[0]) != want {
			t.Errorf("from %q the link is %q, want %q", output, r.localLink(r.findings[0]), want)
		}
	}
}
