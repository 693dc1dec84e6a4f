package testrun

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

// unpack writes a txtar archive into a new folder with an awkward name.
func unpack(t *testing.T, archive string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "my tree")
	if err := os.Mkdir(root, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := txtar.Write(txtar.Parse([]byte(archive)), root); err != nil {
		t.Fatal(err)
	}
	return root
}

func list(t *testing.T, root string) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// A scenario is a command line and what must come of it.
type scenario struct {
	line   string
	status Status
	tests  string // "name=status, ..."; "*" accepts any
	says   string // in the reason or the output
}

func command(t *testing.T, line string) Command {
	t.Helper()
	dir := "."
	if rest, ok := strings.CutPrefix(line, "cd "); ok {
		dir, line, _ = strings.Cut(rest, "; ")
	}
	argv, err := proc.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return Command{Argv: argv, Dir: dir}
}

func mustRun(t *testing.T, root, line string, o Options) Result {
	t.Helper()
	r, err := Run(t.Context(), root, command(t, line), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func describe(tests []Test) string {
	var parts []string
	for _, test := range tests {
		parts = append(parts, fmt.Sprintf("%s=%s", test.Name, test.Status))
	}
	return strings.Join(parts, ", ")
}

// play runs the scenarios strictly, and checks that they leave no file behind but those with the given prefixes.
func play(t *testing.T, root, runner string, scenarios []scenario, litter ...string) {
	t.Helper()
	before := list(t, root)
	for _, s := range scenarios {
		r := mustRun(t, root, s.line, Options{Strict: true})
		if got := describe(r.Tests); r.Status != s.status || r.Runner != runner || got != s.tests && s.tests != "*" || !strings.Contains(r.Reason+r.Output, s.says) {
			t.Errorf("%s\n got %s [%s] from %q: %s\nwant %s [%s] saying %q\n%s", s.line, r.Status, got, r.Runner, r.Reason, s.status, s.tests, s.says, r.Output)
		}
		if strings.Contains(r.Output+r.Reason, root) || (r.Reason == "") != (r.Status == Passed) {
			t.Errorf("%s: the root shows, or the reason %q does not suit %s\n%s", s.line, r.Reason, r.Status, r.Output)
		}
		for _, test := range r.Tests {
			if test.Status == Failed && !strings.Contains(proc.Tail(r.Output, 1), test.Name) {
				t.Errorf("%s: the output does not end by naming %s\n%s", s.line, test.Name, r.Output)
			}
			if !slices.Contains(before, test.File) && !strings.Contains(test.Name, " - ") {
				t.Errorf("%s: %s is said to be in %q", s.line, test.Name, test.File)
			}
		}
	}
	for _, file := range list(t, root) {
		if !slices.Contains(before, file) && !slices.ContainsFunc(litter, func(prefix string) bool { return strings.HasPrefix(file, prefix) }) {
			t.Errorf("%s was left in the tree", file)
		}
	}
}
