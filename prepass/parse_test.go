package prepass

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	vetReport      = "# m\n{\n\t\"m\": {\"printf\": [{\"posn\": \"C:\\\\m\\\\a.go:3:7\", \"message\": \"bad verb\"}]}\n}\n{}\n"
	golangciReport = `{"Issues":[{"FromLinter":"errcheck","Text":"unchecked","Pos":{"Filename":"/m/a.go","Line":3,"Column":7}}]}`
	ruffReport     = `[{"code":"F401","message":"unused","filename":"/m/a.py","location":{"row":1,"column":8}}]`
	blackReport    = "--- a.py\t2026-01-01\n+++ a.py\t2026-01-01\n@@ -1,2 +1,2 @@\n import os\n-x=1\n+x = 1\n"
	eslintReport   = `[{"filePath":"/m/a.js","messages":[{"ruleId":"eqeqeq","message":"use ===","line":1,"column":3}]}]`
	clippyReport   = `{"reason":"compiler-message","message":{"level":"warning","message":"m","spans":[{"is_primary":true,"file_name":"a.rs","line_start":1}]}}` + "\n"
)

func TestIncompleteReportsAreNotClean(t *testing.T) {
	for _, c := range []struct {
		linter, stdout, stderr string
		exit                   int
		want                   string
	}{
		{"golangci-lint", "", "Error: unknown flag: --output.json.path", 3, "version 2 is needed"},
		{"golangci-lint", `{"Issues":[],"Report":{"Error":"no go files"}}`, "", 7, "no go files"},
		{"golangci-lint", strings.Replace(golangciReport, "errcheck", "typecheck", 1), "", 0, "could not load"},
		{"golangci-lint", golangciReport[:40], "", 0, "cannot be read"},
		{"golangci-lint", "", "", 0, "cannot be read"},
		{"golangci-lint", "", "", 137, "exit status 137"},
		{"go vet", vetReport[:40], "", 0, "cannot be read"},
		{"go vet", `{"m": {"printf": {"error": "gave up"}}}`, "", 0, "printf: gave up"},
		{"go vet", "{}", "# m\nvet: a.go:1: bad", 1, "a.go:1: bad"},
		{"ruff", ruffReport[:40], "", 0, "cannot be read"},
		{"ruff", "[]", "", 1, "exit status 1"},
		{"ruff", ruffReport, "panic", 101, "panic"},
		{"black", "", "No module named black", 1, "No module"},
		{"black", blackReport, "", 123, "exit status 123"},
		{"eslint", eslintReport[:40], "", 1, "exit status 1"},
		{"eslint", "", "", 0, "cannot be read"},
		{"clippy", clippyReport, "", 0, "cannot be read"},
		{"clippy", clippyReport + `{"reason":"build-finished"}`, "  Compiling m\nerror: build script failed", 101, "build script failed"},
	} {
		_, err := lookup(c.linter).parse(proc.Output{Stdout: []byte(c.stdout), Stderr: []byte(c.stderr), Exit: c.exit})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestVetReportOnStderr(t *testing.T) {
	r, err := parseVet(proc.Output{Stderr: []byte(strings.ReplaceAll(vetReport, "\n", "\r\n"))})
	found := r.found
	if want := (Finding{Rule: "printf", File: `C:\m\a.go`, Line: 3, Column: 7, Message: "bad verb"}); err != nil || len(found) != 1 || found[0] != want {
		t.Errorf("got %+v, %v", found, err)
	}
}

// FuzzReports holds that no output makes a failing run look clean.
func FuzzReports(f *testing.F) {
	for _, seed := range []string{vetReport, golangciReport, ruffReport, blackReport, eslintReport, clippyReport, sarifReport, "a.sh:1:2: bad\n"} {
		f.Add([]byte(seed), []byte("error: cannot format a.py: no"), 0)
		f.Add([]byte(seed), []byte{}, 1)
	}
	parsers := map[string]func(proc.Output) (report, error){}
	for _, l := range linters {
		if l.parse != nil {
			parsers[l.name] = l.parse
		}
	}
	p := &project{root: f.TempDir(), dir: "."}
	for _, format := range []Format{Lines, SARIF} {
		parsers[string(format)] = func(out proc.Output) (report, error) { return Custom{Format: format}.parse(p, out) }
	}
	f.Fuzz(func(t *testing.T, stdout, stderr []byte, exit int) {
		for name, parse := range parsers {
			r, err := parse(proc.Output{Stdout: stdout, Stderr: stderr, Exit: exit})
			if silent := len(r.found)+len(r.unread)+len(r.broken) == 0; err == nil && exit != 0 && silent || err != nil && !silent {
				t.Errorf("%s, exit %d: got %v, %v", name, exit, r, err)
			}
		}
	})
}
