package fswatch

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOverflowIsAnUnknownChange(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queue, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || queue > 100_000 {
		t.Skip("needs the event queue of Linux, at about its usual size")
	}
	dir := t.TempDir()
	w, err := New()
	ok(t, err)
	defer w.Close()
	ok(t, w.Follow([]string{dir, filepath.Join(dir, "gone")}))
	if <-w.C; !w.Take().Unknown {
		t.Error("a new folder is no unknown change")
	}
	var files [2]*os.File // in turn, as the system merges an event with the one before
	for i := range files {
		files[i], err = os.Create(filepath.Join(dir, strconv.Itoa(i)))
		ok(t, err)
		defer files[i].Close()
	}
	w.mu.Lock() // the reader falls behind
	for i := range queue + 10_000 {
		_, _ = files[i%2].WriteAt([]byte{0}, 0)
	}
	w.mu.Unlock()
	for deadline := time.After(30 * time.Second); !w.Take().Unknown; {
		select {
		case <-w.C:
		case <-deadline:
			t.Fatal("the overflow was not reported")
		}
	}
}

func TestLayoutPassesOverIgnoredAndOwnFiles(t *testing.T) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	dir := t.TempDir()
	write := func(names ...string) {
		for _, name := range names {
			ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			ok(t, os.WriteFile(filepath.Join(dir, name), []byte("build/\r\n*.log\r\n"), 0o644))
		}
	}
	write(".gitignore", "src/a.rb", "build/deep/b.rb", "logs/x.log")
	repo, err := workspace.Open(t.Context(), dir, "")
	ok(t, err)
	defer repo.Close()
	s, err := repo.Snapshot(t.Context())
	ok(t, err)
	l, abs := NewLayout(t.Context(), repo), func(name string) string { return filepath.Join(repo.Root, name) }
	if got := l.Survey(s); !slices.Equal(got, []string{abs("."), abs("logs"), abs("src")}) {
		t.Errorf("it watches %q", got)
	}
	write("src/new.rb", "bugbot-state.json")
	for name, want := range map[string]bool{
		"src/a.rb": true, "src/new.rb": true, "src": true,
		"src/4913": false, "logs/x.log": false, "build": false, "bugbot-state.json": false, "..": false,
	} {
		if _, got := l.Matters(s, abs(name)); got != want {
			t.Errorf("%s matters: %t", name, got)
		}
	}
}

func TestWhichReflogEntriesChangeFiles(t *testing.T) {
	for entry, want := range map[string]bool{
		"a b T <t> 1 +0000\tcommit: checkout\n":              false,
		"a b T <t> 1 +0000\tcommit (amend): x\n":             false,
		"a a T <t> 1 +0000\tcheckout: moving from a to b\n":  false,
		"a b T <t> 1 +0000\tcheckout: moving from a to b\n":  true,
		"a b T <t> 1 +0000\tcommit (merge): x\n":             true,
		"a b T <t> 1 +0000\tpull: Fast-forward\n":            true,
		"a a T <t> 1 +0000\treset: moving to HEAD\n":         true,
		"a b T <t> 1 +0000\trebase (finish): returning to\n": true,
	} {
		if moves(entry) != want {
			t.Errorf("moves(%q) = %t", entry, !want)
		}
	}
}
