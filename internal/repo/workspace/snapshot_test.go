package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func TestSnapshotOutlivesEdits(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	w := newRepo(t, "clean.go", "clean\n", "dirty.go", "old\n", "dos.go", "d\r\no\r\n")
	w.write("dirty.go", "dirty\n", "new.go", "\ufeffn\r\ne", ".env", "TOKEN=hunter2\n")
	s := w.snapshot()
	want := map[string]string{"clean.go": "clean\n", "dirty.go": "dirty\n", "dos.go": "d\r\no\r\n", "new.go": "\ufeffn\r\ne"}
	for name := range want {
		w.write(name, "overwritten\n")
	}
	later := w.open()
	for name, raw := range want {
		equal(t, text(t, s, name), raw)
		f, _ := s.File(name)
		lines, err := s.Lines(name)
		ok(t, err)
		equal(t, f.Lines, len(lines))
		content, err := later.Content(f.Version)
		ok(t, err)
		equal(t, string(content), strings.NewReplacer("\r", "", "\ufeff", "").Replace(raw))
	}
	clean, _ := s.File("clean.go")
	equal(t, clean.Version, w.git("rev-parse", "HEAD:clean.go")[:16])

	_, err := s.Lines(".env")
	fails(t, err, "looks like a secret")
	for name, content := range (tree{t, os.Getenv("XDG_CACHE_HOME")}).contents() {
		if strings.Contains(content, "hunter2") {
			t.Errorf("the secret is in the cache, in %s", name)
		}
	}
	_, err = s.Lines("nope.go")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	for _, version := range []string{"0123456789abcdef", "", "../../../../etc/", w.git("rev-parse", "HEAD")[:16]} {
		_, err = later.Content(version)
		equal(t, errors.Is(err, ErrLost), true)
	}
}

func TestKeepSavesAStagedVersionFromGitsPruning(t *testing.T) {
	w := newRepo(t, "a.go", "a\n")
	w.write("a.go", "only ever staged\n").git("add", "-A")
	f, _ := w.snapshot().File("a.go")
	ok(t, w.open().Keep(f.Version, "0123456789abcdef"))
	w.git("reset", "-q", "--hard")
	w.git("prune", "--expire=now")
	content, err := w.open().Content(f.Version)
	ok(t, err)
	equal(t, string(content), "only ever staged\n")
}

func TestNoEditIsHidden(t *testing.T) {
	w := newRepo(t, "assumed.go", "aa\n", "skipped.go", "aa\n", "plain.go", "aa\n")
	w.git("update-index", "--assume-unchanged", "assumed.go")
	w.git("update-index", "--skip-worktree", "skipped.go")
	time.Sleep(50 * time.Millisecond) // long enough for the stat cache to take the files
	before := w.snapshot()
	for _, name := range before.Paths() {
		w.sneak(name, "bb\n")
	}
	equal(t, w.snapshot().Differences(before), before.Paths())

	r := w.open()
	for i := range 20 { // faster than the file system's clock
		w.sneak("plain.go", string(rune('c'+i))+"c\n")
		s, err := r.Snapshot(t.Context())
		ok(t, err)
		equal(t, s.Differences(w.snapshot()), nil)
	}
}

func TestDamagedCacheOnlyCostsTime(t *testing.T) {
	cache := newFolder(t)
	t.Setenv("XDG_CACHE_HOME", cache.dir)
	w := newFolder(t, "a.go", "a\n")
	time.Sleep(50 * time.Millisecond)
	before := w.snapshot()
	for name, content := range cache.contents() {
		if content[0] == '-' {
			data, _ := os.ReadFile(cache.path(name))
			cache.write(name, string(data[:len(data)-1]))
		}
	}
	equal(t, w.snapshot().ID, before.ID)
	content, err := w.open().Content(before.Files[0].Version)
	ok(t, err)
	equal(t, string(content), "a\n")
}

func TestOwnFilesAreInNoSnapshot(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", "state.go", "s\n")
	t.Setenv("XDG_CACHE_HOME", w.path("cache"))
	w.write("state", "{}", ".tmp-state42", "{", "state.lock", "", "new.go", "n\n")
	for range 2 {
		r, err := Open(t.Context(), w.dir, w.path("state"))
		ok(t, err)
		s, err := r.Snapshot(t.Context())
		ok(t, errors.Join(err, r.Close()))
		equal(t, s.Paths(), []string{"a.go", "new.go", "state.go"})
	}
}

func TestRefreshEqualsSnapshot(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", "b.go", "b\n", ".gitignore", "\n")
	r, s := w.open(), w.snapshot()
	for _, step := range [][2]string{{"a.go", "a2\n"}, {"c.go", "c\n"}, {".gitignore", "c.go\n"}, {"b.go", ""}, {"a.go", "a\n"}} {
		if w.write(step[0], step[1]); step[1] == "" {
			w.remove(step[0])
		}
		next, err := r.Refresh(t.Context(), s, step[:1])
		ok(t, err)
		equal(t, next.ID, w.snapshot().ID)
		equal(t, next.ID == s.ID, false)
		s = next
	}
}
