package prepass

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const sarifReport = `{"runs":[{
"tool":{"driver":{"rules":[{"id":"R0","messageStrings":{"m":{"text":"bad {0}"}}}]}},
"originalUriBaseIds":{"SRC":{"uri":"src/","uriBaseId":"TOP"},"TOP":{"uri":"file:///m/"}},
"artifacts":[{"location":{"uri":"b.sh"}}],
"results":[
{"ruleId":"R1","message":{"text":"one"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a%20b.sh","uriBaseId":"SRC"},"region":{"startLine":3,"startColumn":2}}}]},
{"ruleIndex":0,"message":{"id":"m","arguments":["x"]},"locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]},
{"ruleId":"R2","suppressions":[{"kind":"inSource"}]},{"ruleId":"R3","kind":"pass"}]}]}`

func TestSARIF(t *testing.T) {
	found, err := parseSARIF(proc.Output{Stdout: []byte("\uFEFF" + sarifReport)})
	want := []Finding{{Rule: "R1", File: filepath.FromSlash("/m/src/a b.sh"), Line: 3, Column: 2, Message: "one"}, {Rule: "R0", File: "b.sh", Message: "bad x"}}
	if err != nil || !slices.Equal(found, want) {
		t.Errorf("got %+v, %v", found, err)
	}
	for _, text := range []string{"", sarifReport[:90], `{"runs":[]}`, `{"runs":[{}]}`, `{"runs":[{"results":[],"invocations":[{"executionSuccessful":false}]}]}`} {
		if _, err := parseSARIF(proc.Output{Stdout: []byte(text)}); err == nil {
			t.Errorf("%q passes for a whole report", text)
		}
	}
}

func TestLines(t *testing.T) {
	found, err := parseLines(proc.Output{
		Stdout: []byte("\uFEFFa b.sh:1:2: one: b:3: c\r\n\x1b[1mC:\\m\\a.sh\x1b[0m:4: two\n[10:11:12] x\n2026-01-01 10:11:12 started\n2 problems"),
		Stderr: []byte("a.md:5:6 three"),
	})
	want := []Finding{{File: "a b.sh", Line: 1, Column: 2, Message: "one: b:3: c"}, {File: `C:\m\a.sh`, Line: 4, Message: "two"}, {File: "a.md", Line: 5, Column: 6, Message: "three"}}
	if err != nil || !slices.Equal(found, want) {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestCustomLinter(t *testing.T) {
	const ran, failed = "mine ran [-a $b.x]", "mine failed [-a $b.x]"
	o := Options{Custom: []Custom{{Name: "mine", Command: []string{"./lint", "{files}"}, Files: []string{"*.x"}}}}
	for script, want := range map[string]string{
		`for f; do echo "$f:2:1: bad"; done; exit 1`: ran + "; -a $b.x:2 ",
		`echo all is well`:                           ran,
		`echo other.y:1: bad; exit 1`:                ran,
		`exit 1`:                                     failed,
		`echo /lib/tool.js:9:1: crash >&2; exit 1`:   failed,
		`echo elsewhere/a.x:1:1: bad`:                failed,
		`echo "$1:2:1: bad"; kill -9 $$`:             failed,
		`echo "$1:2:1: bad"; no-such-program`:        failed,
	} {
		t.Run(script, func(t *testing.T) {
			expect(t, lint(t, "-- -a $b.x --\n-- other.y --\n-- lint --\n#!/bin/sh\n"+script+"\n", o), want)
		})
	}
	expect(t, lint(t, "-- a.x --\n", o), "mine missing [a.x]")
	expect(t, lint(t, "-- a.y --\n", o), "")
}

func TestACustomLinterThatChangesFilesFails(t *testing.T) {
	r, err := Run(t.Context(), Options{
		Root: unpack(t, "-- a.x --\n-- b.y --\n-- c.x --\n-- lint --\n#!/bin/sh\necho >a.x; rm b.y; echo a.x:1: fixed\n"), Files: []string{"a.x", "b.y", "c.x"},
		Custom: []Custom{{Name: "mine", Command: []string{"./lint"}, Files: []string{"*.x"}}},
	})
	if expectFailure(t, r, "it changed a.x, b.y"); err != nil {
		t.Error(err)
	}
}

func TestRealSARIF(t *testing.T) {
	testenv.Need(t, "ruff")
	c := Custom{Name: "mine", Command: strings.Fields("ruff check --no-cache --select F --output-format sarif {files}"), Files: []string{"*.py"}, Format: SARIF}
	expect(t, lint(t, "-- p/ü 100%.py --\n\nimport os\n", Options{Custom: []Custom{c}}), "mine ran [p/ü 100%.py]; p/ü 100%.py:2 F401")
}
