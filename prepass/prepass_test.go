package prepass

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const (
	module = "-- go.mod --\nmodule m\ngo 1.22\n"
	// selfAssignment is a fault on line 2 that needs no import.
	selfAssignment = "\nfunc F(x int) int { x = x; return x }\n"
)

var vetOnly = map[string]bool{"golangci-lint": false, "go vet": true, "gofmt": false}
var noGofmt = map[string]bool{"gofmt": false}

func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			files[path+"/"] = ""
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// unpack writes a txtar archive out. A file that starts with #! can be run.
func unpack(t *testing.T, archive string) string {
	t.Helper()
	root, a := filepath.Join(t.TempDir(), "my tree"), txtar.Parse([]byte(archive))
	if err := txtar.Write(a, root); err != nil {
		t.Fatal(err)
	}
	for _, f := range a.Files {
		if strings.HasPrefix(string(f.Data), "#!") {
			testenv.Need(t, "/bin/sh")
			if err := os.Chmod(filepath.Join(root, f.Name), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

// lint runs on a txtar archive, all of it unless o names files, and checks what holds for every run.
func lint(t *testing.T, archive string, o Options) Result {
	t.Helper()
	t.Setenv("GOPROXY", "off")
	o.Root, o.Scratch = unpack(t, archive), t.TempDir()
	before := contents(t, o.Root)
	if o.Files == nil {
		o.Files = slices.Collect(maps.Keys(before))
	}
	r, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	if after := contents(t, o.Root); !maps.Equal(before, after) {
		t.Errorf("the tree changed to %q", after)
	}
	if text := fmt.Sprint(r); strings.Contains(text, filepath.Dir(o.Root)) {
		t.Errorf("an absolute path shows in %s", text)
	}
	return r
}

func expect(t *testing.T, r Result, want string) {
	t.Helper()
	var got []string
	for _, o := range r.Outcomes {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s %v for %s", o.Linter, o.Status, o.Files, o.StandsInFor), " for "))
		if (o.Detail == "") != (o.Status == Ran) || strings.Contains(o.Detail, "\n") {
			t.Errorf("the detail does not suit %+v", o)
		}
	}
	for _, f := range slices.Concat(r.Findings, r.Broken) {
		got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule))
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("\n got %s\nwant %s\n%+v", strings.Join(got, "; "), want, r)
	}
}

func TestWhatCountsAsBroken(t *testing.T) {
	for name, c := range map[string]struct{ archive, want string }{
		"type error beside a sound package": {
			module + "-- a/a.go --\npackage a" + selfAssignment + "-- b/b.go --\npackage b\nvar x int = y\n",
			"go vet failed [b/b.go]; go vet ran [a/a.go]; a/a.go:2 assign; b/b.go:2 compile",
		},
		"syntax error":   {module + "-- a.go --\npackage a\n\nfunc {\n", "go vet failed [a.go]; a.go:3 compile"},
		"no clause":      {module + "-- a.go --\nfunc F() {}\n", "go vet failed [a.go]; a.go:1 compile"},
		"bad import":     {module + "-- a.go --\npackage a\nimport fmt\n", "go vet failed [a.go]; a.go:2 compile"},
		"two packages":   {module + "-- a.go --\npackage a\n-- b.go --\npackage b\n", "go vet failed [a.go b.go]; b.go:1 compile"},
		"import cycle":   {module + "-- a.go --\npackage a\nimport _ \"m\"\n", "go vet failed [a.go]; a.go:1 compile"},
		"error in tests": {module + "-- a.go --\npackage a\n-- a_test.go --\npackage a_test\nvar _ = y\n", "go vet failed [a.go a_test.go]; a_test.go:2 compile"},
		"nested module": {
			module + "-- n/go.mod --\nmodule n\ngo 1.22\n-- n/a/a.go --\npackage a\nvar _ = y\n", "go vet failed [n/a/a.go]; n/a/a.go:2 compile",
		},
		"missing dependency": {module + "-- a.go --\npackage a\nimport _ \"example.com/gone\"\n", "go vet failed [a.go]"},
		"missing asset":      {module + "-- a.go --\npackage a\nimport _ \"embed\"\n//go:embed gone\nvar s string\n", "go vet failed [a.go]"},
		"missing header":     {module + "-- a.go --\npackage a\n// #include <gone.h>\nimport \"C\"\n-- b.go --\npackage a\nvar _ = y\n-- c.go --\n//go:build never\npackage a\nvar y int\n", "go vet failed [a.go b.go c.go]"},
		"newer toolchain":    {"-- go.mod --\nmodule m\ngo 1.999\n-- a.go --\npackage a\n", "go vet failed [a.go]"},
		"no module":          {"-- a.go --\npackage a\nvar _ = y\n", "go vet failed [a.go]"},
		"another system":     {module + "-- a.go --\npackage a\nvar _ = y\n-- a_plan9.go --\npackage a\nvar y int\n", "go vet failed [a.go a_plan9.go]"},
		"a local name of another system": {
			module + "-- a.go --\npackage a\nvar _ = y\n-- a_plan9.go --\npackage a\nfunc f() {\n\tvar y int\n\ty++\n}\n", "go vet failed [a.go a_plan9.go]; a.go:2 compile",
		},
		"module in a hidden folder": {"-- .ci/go.mod --\nmodule m\ngo 1.22\n-- .ci/a.go --\npackage a\n", "go vet ran [.ci/a.go]"},
		"left out by go": {
			module + "-- a.go --\npackage a\n-- gen/g.go --\n//go:build ignore\n\npackage main\nvar _ = y\n-- testdata/t.go --\n}\n-- _old/o.go --\n}\n",
			"go vet ran [a.go]; go vet skipped [gen/g.go]",
		},
		"workspace": {
			module + "-- go.work --\ngo 1.22\nuse .\nuse ./in\nreplace example.com/r => ./r\n-- a.go --\npackage a\nimport _ \"in\"\n-- in/go.mod --\nmodule in\ngo 1.22\n" +
				"-- in/i.go --\npackage in\n-- out/go.mod --\nmodule out\ngo 1.22\n-- out/o.go --\npackage out" + selfAssignment,
			"go vet ran [a.go]; go vet ran [in/i.go]; go vet ran [out/o.go]; out/o.go:2 assign",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOTOOLCHAIN", "local")
			expect(t, lint(t, c.archive, Options{Linters: vetOnly}), c.want)
		})
	}
}

func TestScope(t *testing.T) {
	archive := module + "-- a/ü b.go --\npackage a\n-- a/a.go --\n\uFEFFpackage a" + strings.ReplaceAll(selfAssignment, "\n", "\r\n") +
		"-- a/other.go --\npackage a\nfunc G(x int) { x = x }\n-- b/b.go --\npackage b\nvar _ = y\n-- c/c.go --\npackage c\nimport _ \"m/b\"\n"
	expect(t, lint(t, archive, Options{Linters: vetOnly, Files: []string{"a/a.go", "a/ü b.go", "gone/x.go", "go.mod"}}), "go vet ran [a/a.go a/ü b.go]; a/a.go:2 assign")
	expect(t, lint(t, archive, Options{Linters: vetOnly, Files: []string{"c/c.go"}}), "go vet failed [c/c.go]; b/b.go:2 compile")
}

func TestGolangciChangesNothingAndDropsNothing(t *testing.T) {
	testenv.Need(t, "golangci-lint")
	t.Setenv("GOFLAGS", "-mod=mod")
	r := lint(t, `-- go.mod --
module m
-- .golangci.yml --
version: "2"
run: {modules-download-mode: mod, issues-exit-code: 9}
linters: {default: none, enable: [errcheck, misspell]}
issues: {fix: true, max-same-issues: 1}
output:
  path-prefix: elsewhere
  formats: {json: {path: r.json}, text: {path: stdout}, html: {path: r.html}, sarif: {path: r.sarif}}
-- a/a.go --
package a
// A `+"lang"+`auge.
func f() error { f(); f(); f(); f(); return nil }
-- b/b.go --
package b
var _ = y
`, Options{Linters: noGofmt})
	expect(t, r, "golangci-lint failed [b/b.go]; golangci-lint ran [a/a.go]; a/a.go:2 misspell"+strings.Repeat("; a/a.go:3 errcheck", 4)+"; b/b.go:2 compile")
}

func TestVetStandsIn(t *testing.T) {
	const archive, standIn = module + "-- a.go --\npackage a" + selfAssignment, "; go vet ran [a.go] for golangci-lint; a.go:2 assign"
	t.Run("for a config of version 1", func(t *testing.T) {
		testenv.Need(t, "golangci-lint")
		expect(t, lint(t, archive+"-- .golangci.yml --\nlinters: {disable-all: true}\n", Options{Linters: noGofmt}), "golangci-lint failed [a.go]"+standIn)
	})
	t.Run("for a missing program", func(t *testing.T) {
		golangci := lookup("golangci-lint")
		defer func(program string) { golangci.program = program }(golangci.program)
		golangci.program = "no-such-linter"
		expect(t, lint(t, archive, Options{Linters: noGofmt}), "golangci-lint missing [a.go]"+standIn)
		expect(t, lint(t, "-- a.go --\npackage a\n", Options{Linters: noGofmt}), "golangci-lint missing [a.go]; go vet failed [a.go] for golangci-lint")
		expect(t, lint(t, archive, Options{Linters: map[string]bool{"GoVet": false, "gofmt": false}}), "golangci-lint missing [a.go]")
		expect(t, lint(t, archive, Options{Linters: map[string]bool{"golangci-lint": false, "gofmt": false}}), "")
	})
}

func TestTimeoutIsAFailure(t *testing.T) {
	r := lint(t, module+"-- a.go --\npackage a\n", Options{Linters: vetOnly, Timeout: time.Nanosecond})
	expect(t, r, "go vet failed [a.go]")
	if r.Outcomes[0].Detail != "timed out after 1ns" {
		t.Errorf("got %+v", r.Outcomes)
	}
}

func TestErrors(t *testing.T) {
	if _, err := Run(t.Context(), Options{Linters: map[string]bool{"golint": true}}); err == nil || !strings.Contains(err.Error(), "golangci-lint, go vet") {
		t.Errorf("an unknown linter: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, Options{Root: "..", Files: []string{"prepass/prepass.go"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestKey(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	o := Options{Files: []string{"a.go", "b.go"}}
	if Key(o) != Key(Options{Files: []string{"b.go", "a.go"}, Scratch: bin}) {
		t.Error("the order of files or the scratch folder changes the key")
	}
	keys := map[string]bool{Key(o): true, Key(Options{}): true, Key(Options{Files: o.Files, Linters: vetOnly}): true}
	program := filepath.Join(bin, "golangci-lint")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	for _, content := range []string{"installed", "then upgraded"} {
		if err := os.WriteFile(program, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
		keys[Key(o)] = true
	}
	if len(keys) != 5 {
		t.Errorf("5 set-ups gave %d keys", len(keys))
	}
}
