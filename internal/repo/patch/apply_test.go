package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var sample = Patch{
	{Path: "a.sh", Old: text("a\r\n"), New: text("b\r\n")},
	{Path: "gone/private", Old: text("old\n")},
	{Path: "new/deep/run", New: text("new\n"), Executable: true},
	{Path: "z", Old: text("y"), New: text("z")},
}

func sampleShelf(t *testing.T) *Store {
	t.Helper()
	s := newStore(t, sample)
	check(t, errors.Join(os.Chmod(s.abs("a.sh"), 0o750), os.Chmod(s.abs("gone/private"), 0o600)))
	return s
}

// listing returns every path under root with its mode and bytes.
func listing(t *testing.T, root string) string {
	t.Helper()
	var b strings.Builder
	check(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			data, _ := os.ReadFile(name)
			fmt.Fprintf(&b, "%s %v %q\n", strings.TrimPrefix(name, root), info.Mode(), data)
		}
		return err
	}))
	return b.String()
}

func TestApplyKeepsModes(t *testing.T) {
	s := sampleShelf(t)
	check(t, s.Apply(sample))
	got := listing(t, s.root)
	if !strings.Contains(got, `a.sh -rwxr-x--- "b\r\n"`) || !strings.Contains(got, "run -rwx") || strings.Contains(got, "gone") {
		t.Error(got)
	}
}

func TestApplyRefusesAChangedTree(t *testing.T) {
	for name, change := range map[string]func(s *Store) error{
		"an edit":           func(s *Store) error { return os.WriteFile(s.abs("z"), []byte("mine"), 0o644) },
		"a deletion":        func(s *Store) error { return os.Remove(s.abs("z")) },
		"a file in the way": func(s *Store) error { return os.WriteFile(s.abs("new"), nil, 0o644) },
		"a linked folder":   func(s *Store) error { return os.Symlink("gone", s.abs("new")) },
		"a linked file": func(s *Store) error {
			return errors.Join(os.Rename(s.abs("z"), s.abs("y")), os.Symlink("y", s.abs("z")))
		},
	} {
		s := sampleShelf(t)
		check(t, change(s))
		before := listing(t, s.root)
		err := s.Apply(sample)
		if _, ok := errors.AsType[*ConflictError](err); !ok || listing(t, s.root) != before {
			t.Errorf("%s: %v\n%s", name, err, listing(t, s.root))
		}
	}
}

// TestMain lets a child process apply the sample, and kills it after as many files as KILL_AFTER says.
func TestMain(m *testing.M) {
	steps, err := strconv.Atoi(os.Getenv("KILL_AFTER"))
	if err != nil {
		os.Exit(m.Run())
	}
	s, _ := Open(os.Getenv("KILL_IN"))
	s.step = func() {
		if steps--; steps == 0 {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			time.Sleep(time.Minute)
		}
	}
	fmt.Println(s.Apply(sample))
}

func killAfter(t *testing.T, s *Store, steps int) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), "KILL_AFTER="+strconv.Itoa(steps), "KILL_IN="+s.root)
	if out, err := child.CombinedOutput(); err == nil || len(out) > 0 {
		t.Fatalf("the child was not killed: %v\n%s", err, out)
	}
}

func TestKillLeavesNoHalfPatch(t *testing.T) {
	for steps := 1; steps <= len(sample); steps++ {
		s := sampleShelf(t)
		before := listing(t, s.root)
		killAfter(t, s, steps)
		restored, err := s.Recover()
		if after := listing(t, s.root); err != nil || len(restored) != steps || after != before {
			t.Errorf("killed after %d: restored %q, %v\n%s\nwant\n%s", steps, restored, err, after, before)
		}
		check(t, s.Apply(sample))
	}
}

func TestRecoverKeepsAnEditMadeAfterTheCrash(t *testing.T) {
	s := sampleShelf(t)
	killAfter(t, s, 2)
	check(t, os.WriteFile(s.abs("a.sh"), []byte("mine"), 0o644))
	restored, err := s.Recover()
	if got, _ := s.Read("a.sh"); err != nil || fmt.Sprint(restored) != "[gone/private]" || !got.Equal(text("mine")) {
		t.Errorf("restored %q, %v; a.sh is %q", restored, err, got.Data)
	}
}
