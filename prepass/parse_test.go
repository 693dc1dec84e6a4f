package prepass

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/proc"
)

const (
	vetReport      = "# m\n{\n\t\"m\": {\"printf\": [{\"posn\": \"C:\\\\m\\\\a.go:3:7\", \"message\": \"bad verb\"}]}\n}\n{}\n"
	golangciReport = `{"Issues":[{"FromLinter":"errcheck","Text":"unchecked","Pos":{"Filename":"/m/a.go","Line":3,"Column":7}}]}`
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
	} {
		_, err := lookup(c.linter).parse(proc.Output{Stdout: []byte(c.stdout), Stderr: []byte(c.stderr), Exit: c.exit})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestVetReportOnStderr(t *testing.T) {
	found, err := parseVet(proc.Output{Stderr: []byte(strings.ReplaceAll(vetReport, "\n", "\r\n"))})
	if want := (Finding{Rule: "printf", File: `C:\m\a.go`, Line: 3, Column: 7, Message: "bad verb"}); err != nil || len(found) != 1 || found[0] != want {
		t.Errorf("got %+v, %v", found, err)
	}
}

func FuzzReports(f *testing.F) {
	f.Add([]byte(vetReport), 0)
	f.Add([]byte(golangciReport), 0)
	f.Fuzz(func(t *testing.T, report []byte, exit int) {
		for _, l := range linters {
			if found, err := l.parse(proc.Output{Stdout: report, Exit: exit}); err == nil && exit != 0 || err != nil && found != nil {
				t.Errorf("%s, exit %d: got %v, %v", l.name, exit, found, err)
			}
		}
	})
}
