package scratch

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// sortTest takes about a second to link and run.
const sortTest = `package p

import (
	"math/rand"
	"slices"
	"testing"
)

func TestSort(t *testing.T) { slices.Sort(rand.Perm(6_000_000)) }
`

// BenchmarkCommand runs a command in each kind of place by turns, so that other load falls on all alike, and reports medians.
func BenchmarkCommand(b *testing.B) {
	repo, snapshot := committed(b, map[string]string{"go.mod": "module p\n\ngo 1.22\n", "p_test.go": sortTest})
	kinds := []sandbox.Kind{sandbox.None, sandbox.Overlay, sandbox.Landlock}
	var places []*Place
	for _, kind := range kinds {
		p, err := Open(b.Context(), Config{Repo: repo, Sandbox: sandboxOf(b, kind, repo.Root)}, snapshot)
		if err != nil {
			b.Fatal(err)
		}
		defer p.Close()
		places = append(places, p)
	}
	for _, line := range []string{"true", "go test -count=1 ."} {
		argv := strings.Fields(line)
		b.Run(argv[0], func(b *testing.B) {
			run := func(i int) {
				if r, err := places[i].Run(b.Context(), testrun.Command{Argv: argv}, false); err != nil || r.Status != testrun.Passed {
					b.Fatalf("%s: %v %s\n%s", kinds[i], err, r.Reason, r.Output)
				}
			}
			for i := range places {
				run(i) // fills the build cache
			}
			byTurns(b, kinds, run)
		})
	}
}

// BenchmarkPrepare opens a place for 50,000 files, and resets it with a patch.
func BenchmarkPrepare(b *testing.B) {
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("p%d/f%d.go", i/50, i)] = "package p\n" + strings.Repeat(fmt.Sprintf("// a line of file %d\n", i), 50)
	}
	repo, snapshot := committed(b, files)
	fix := patch.Patch{{Path: "p0/f0.go", New: patch.Content{Exists: true, Data: []byte("package p\n")}}}
	kinds := []sandbox.Kind{sandbox.None, sandbox.Overlay}
	var places []*Place
	byTurns(b, kinds, func(i int) {
		p, err := Open(b.Context(), Config{Repo: repo, Sandbox: sandboxOf(b, kinds[i], repo.Root)}, snapshot)
		if err != nil {
			b.Fatal(err)
		}
		if places = append(places, p); p.Reset(b.Context(), fix) != nil {
			b.Fatal("cannot reset the place")
		}
	})
	for _, p := range places {
		p.Close()
	}
}

func byTurns(b *testing.B, kinds []sandbox.Kind, do func(i int)) {
	b.Helper()
	times := make([][]time.Duration, len(kinds))
	for b.Loop() {
		for i := range kinds {
			began := time.Now()
			do(i)
			times[i] = append(times[i], time.Since(began))
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, kind := range kinds {
		slices.Sort(times[i])
		b.ReportMetric(times[i][len(times[i])/2].Seconds()*1000, string(kind)+"-ms")
	}
}

// sandboxOf skips the benchmark if the machine lacks that kind of confinement.
func sandboxOf(b *testing.B, kind sandbox.Kind, root string) *sandbox.Sandbox {
	b.Helper()
	if kind == sandbox.None {
		return sandbox.New(sandbox.Off, root)
	}
	if kind == sandbox.Landlock {
		defer b.Setenv("PATH", os.Getenv("PATH"))
		b.Setenv("PATH", "")
	}
	s := sandbox.New(sandbox.Auto, root)
	if s.Kind() != kind {
		b.Skipf("no %s here: %s", kind, s.Remedy())
	}
	return s
}

// committed makes a repository of the files, for a user with a fresh home folder.
func committed(b *testing.B, files map[string]string) (*workspace.Repo, *workspace.Snapshot) {
	b.Helper()
	testenv.OwnFolders(b.TempDir(), b.Setenv)
	testenv.Home(b)
	root := b.TempDir()
	var all patch.Patch
	for name, data := range files {
		all = append(all, patch.File{Path: name, New: patch.Content{Exists: true, Data: []byte(data)}})
	}
	if err := all.Write(root); err != nil {
		b.Fatal(err)
	}
	for _, args := range []string{"init -q", "add -A", "-c gc.auto=0 commit -q -m tree"} {
		if out, err := exec.Command("git", append([]string{"-C", root}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			b.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	repo, err := workspace.Open(b.Context(), root, "")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { repo.Close() })
	snapshot, err := repo.Snapshot(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return repo, snapshot
}
