package evidence

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/repo/source"
)

var tree = map[string]string{
	"main.go":            "package main\n\nfunc main() {\n\topen()\n\tuse()\n\tdone()\n\tuse()\n}\n",
	"store/util.go":      "package store\nfunc save() {}\nvar shared = 1\n",
	"web/util.go":        "package web\nfunc serve() {}\nvar shared = 1\n",
	"web/deep/only.go":   "package deep\n",
	"a/main.go":          "package a\n",
	"Case.go":            "package main\n",
	"case.go":            "package main\n",
	"my dir/naïve x.py":  "x = 1\ny = 2\n",
	"app/(shop)/[id].ts": "one()\ntwo()\n",
	"odd:12":             "odd\n",
	"passwd":             "x\n",
	"empty.go":           "",
}

// checker also lists a file that cannot be read.
func checker() *Checker {
	return New(append(slices.Collect(maps.Keys(tree)), "lost.go"), func(path string) ([]string, error) {
		text, ok := tree[path]
		if !ok {
			return nil, fs.ErrNotExist
		}
		return source.Lines([]byte(text)), nil
	})
}

func span(start, end int) source.Range { return source.Range{Start: start, End: end} }

func TestResolve(t *testing.T) {
	c := checker()
	for want, spellings := range map[string][]string{
		"main.go":           {"main.go", "./main.go", "b/main.go", "MAIN.GO", "main.go:12", "main.go:3-4", "main.go:3:7", "main.go#L3-L4", " `main.go` ", "/tmp/copy/main.go", "web/../main.go"},
		"a/main.go":         {"a/main.go", "b/a/main.go"},
		"store/util.go":     {`store\util.go`, `.\Store\Util.go`, "/store/util.go", "file:///tmp/copy/store/util.go", "store//util.go"},
		"web/util.go":       {"util.go"},
		"web/deep/only.go":  {"only.go", "deep/only.go"},
		"Case.go":           {"Case.go", "./Case.go"},
		"my dir/naïve x.py": {"NAÏVE X.py", "file:///tmp/copy/my%20dir/naïve%20x.py"},
		"odd:12":            {"odd:12"},
		"": {"", ".", "web", "CASE.go", "nly.go", "other/main.go", "../main.go", `..\main.go`, "web/../../main.go", "/etc/passwd",
			"~/passwd", "/tmp/copy/../main.go", "/tmp/copy2/main.go", `C:\main.go`},
	} {
		for _, cited := range spellings {
			if got, ok := c.Resolve(cited, "/tmp/copy", []string{"web/util.go"}); got != want || ok != (want != "") {
				t.Errorf("Resolve(%q) = %q, %v; want %q", cited, got, ok, want)
			}
		}
	}
	if got, ok := c.Resolve("util.go", "", nil); ok {
		t.Errorf("a name that fits two files resolved to %q", got)
	}
	if got, _ := c.Resolve(`c:\Temp\copy\web\util.go:2`, `C:\temp\copy\`, nil); got != "web/util.go" {
		t.Errorf("a Windows path resolved to %q", got)
	}
}

func TestResolveSeesThroughALinkedCopy(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	if got, _ := checker().Resolve(filepath.Join(dir, "main.go"), link, nil); got != "main.go" {
		t.Errorf("got %q", got)
	}
}

func TestPlace(t *testing.T) {
	report := func(file string, line, end int, snippet string) answer.Report {
		return answer.Report{File: file, Line: line, EndLine: end, Snippet: snippet, Scenario: "run it"}
	}
	complete := func(file string, r, code source.Range) Placement {
		return Placement{File: file, Range: r, Code: code, Found: true, Complete: true}
	}
	at := func(start, end int, found, invented bool) Placement {
		return Placement{File: "main.go", Range: span(start, end), Code: span(start, end), Found: found, Invented: invented}
	}
	for _, tc := range []struct {
		name   string
		report answer.Report
		want   Placement
	}{
		{"inside", report("main.go", 3, 8, "open()"), complete("main.go", span(3, 8), span(4, 4))},
		{"overlapping", report("main.go", 5, 0, "open()\nuse()"), complete("main.go", span(5, 5), span(4, 5))},
		{"moves to the nearest copy", report("main.go", 8, 8, "use()"), complete("main.go", span(7, 7), span(7, 7))},
		{"past the end, found", report("main.go", 90, 99, "use()\n}"), complete("main.go", span(7, 8), span(7, 8))},
		{"ends past the end", report("main.go", 6, 99, "done()"), complete("main.go", span(6, 8), span(6, 6))},
		{"line in the path", report("main.go:7", 0, 0, "use()"), complete("main.go", span(7, 7), span(7, 7))},
		{"past the end, invented", report("main.go", 90, 99, "drop()"), at(8, 8, false, true)},
		{"invented", report("main.go", 4, 5, "open()\ndrop()"), at(4, 5, false, true)},
		{"code of another file", report("main.go", 4, 4, "func save() {}"), at(4, 4, false, true)},
		{"no snippet", report("main.go", 4, 2, " \n"), at(4, 4, false, false)},
		{"no line", report("main.go", 0, 0, "done()"), at(6, 6, true, false)},
		{"no scenario", answer.Report{File: "main.go", Line: 6, Snippet: "done()"}, at(6, 6, true, false)},
		{"wrong file", report("stor.go", 9, 9, "func save() {}"), complete("store/util.go", span(2, 2), span(2, 2))},
		{"ambiguous file", report("util.go", 2, 2, "func serve() {}"), complete("web/util.go", span(2, 2), span(2, 2))},
		{"snippet in two files", report("util.go", 3, 3, "var shared = 1"), Placement{}},
		{"snippet in no assigned file", report("gone.go", 1, 1, "package deep"), Placement{}},
		{"wrong file, no snippet", report("gone.go", 1, 1, ""), Placement{}},
		{"leaves the tree", report("../main.go", 4, 4, "open()"), Placement{}},
		{"empty file", report("empty.go", 3, 4, "x()"), Placement{File: "empty.go", Range: span(1, 1), Code: span(1, 1), Invented: true}},
		{"unreadable file", report("lost.go", 3, 4, "x()"), Placement{File: "lost.go", Range: span(3, 4), Code: span(3, 4)}},
	} {
		assigned := []string{"main.go", "store/util.go", "web/util.go", "store/util.go", "lost.go"}
		if got := checker().Place(tc.report, "/tmp/copy", assigned); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", tc.name, got, tc.want)
		}
	}
}

func TestCitations(t *testing.T) {
	for text, want := range map[string]string{
		"Guarded at main.go:4, and again (store/util.go:2-3).":        "[{main.go {4 4}} {store/util.go {2 3}}]",
		"`util.go:2` and **util.go:2**, then /tmp/copy/main.go:3–5":   "[{web/util.go {2 2}} {main.go {3 5}}]",
		"see my dir/naïve x.py:2 and app/(shop)/[id].ts:1":            "[{my dir/naïve x.py {2 2}} {app/(shop)/[id].ts {1 1}}]",
		`main.go:3,5-6; store\util.go:1:9; main.go#L7-L99`:            "[{main.go {3 3}} {main.go {5 6}} {store/util.go {1 1}} {main.go {7 8}}]",
		"main.go:99 main.go:0 lost.go:1 ../main.go:2 localhost:80 :3": "[]",
	} {
		if got := fmt.Sprint(checker().Citations(text, "/tmp/copy", "web/util.go")); got != want {
			t.Errorf("Citations(%q) = %s, want %s", text, got, want)
		}
	}
}

func FuzzClaimsStayInsideTheTree(f *testing.F) {
	f.Add("main.go:3-4", "12 | use()\n...", 3, -1)
	f.Add(`..\x`, "+open()", 1<<40, 0)
	c := checker()
	f.Fuzz(func(t *testing.T, file, snippet string, line, end int) {
		p := c.Place(answer.Report{File: file, Line: line, EndLine: end, Snippet: snippet}, "/tmp/copy", []string{"main.go"})
		for _, at := range append(c.Citations(file, "/tmp/copy", "main.go"), Citation{p.File, p.Range}, Citation{p.File, p.Code}) {
			if at.File == "" || at.File == "lost.go" {
				continue
			}
			if text, ok := tree[at.File]; !ok || at.Range != at.Range.Clamp(len(source.Lines([]byte(text)))) {
				t.Errorf("%+v is outside the tree", at)
			}
		}
	})
}
