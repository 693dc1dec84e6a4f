//go:build unix

package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
)

func (w tree) copy(s *Snapshot) (*Copy, tree) {
	w.t.Helper()
	c, err := s.repo.Copy(w.t.Context(), s)
	ok(w.t, err)
	w.t.Cleanup(func() { c.Close() })
	return c, tree{w.t, c.Dir}
}

func (w tree) files() string {
	var names []string
	for name, content := range w.contents() {
		if content[0] != 'd' {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// edited lists the edits as "changed", "+added", "-deleted" and "link@".
func edited(t testing.TB, c *Copy) string {
	t.Helper()
	edits, err := c.Edits()
	ok(t, err)
	var words []string
	for _, e := range edits {
		words = append(words, map[bool]string{true: "+"}[e.Added]+map[bool]string{true: "-"}[e.Deleted]+e.Path+map[bool]string{true: "@"}[e.Link])
	}
	return strings.Join(words, " ")
}

func TestCopyHoldsOnlyWhatAgentsMaySee(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", "a_test.go", "t\n", ".env", "K=1\n", ".claude/settings.json", "{}", ".gitignore", "out\n", "d/b.go", "b\n")
	w.write("out", "o", "bugbot-state.json", "{}", "big.go", strings.Repeat("x\n", MaxSource), "big.dat", strings.Repeat("\x00", MaxSource+1))
	for name, target := range map[string]string{"d/in": "../a.go", "d/up": "..", "abs": w.path("a.go"), "d/esc": "../../x", "chain": "d/up/.."} {
		w.symlink(name, target)
	}
	s := w.snapshot()
	w.write("a.go", "edited since\n")
	c, in := w.copy(s)
	equal(t, in.files(), ".gitignore a.go a_test.go big.go d/b.go d/in d/up")
	equal(t, strings.HasSuffix(in.contents()["a.go"], " a\n"), true)
	equal(t, edited(t, c), "")
	ok(t, c.Close())
	equal(t, paths.Exists(filepath.Dir(filepath.Dir(c.Dir))), false)
	_, err := c.Edits()
	fails(t, err, "closed")
}

func TestEditsMissNothingAndResetUndoesThem(t *testing.T) {
	w := newFolder(t, "a.go", "aa\n", "d/b.go", "bb\n", "d/e/c.go", "cc\n")
	s, outside := w.snapshot(), newFolder(t, "b.go", "precious\n")
	for _, logged := range []bool{true, false} {
		c, in := w.copy(s)
		if !logged {
			c.log.Close()
		}
		pristine := in.contents()
		for _, step := range []struct {
			want string
			edit func()
		}{
			{"a.go", func() { in.sneak("a.go", "zz\n") }},
			{"", func() { ok(t, os.Chtimes(in.path("a.go"), time.Now(), time.Now())) }},
			{"", func() { in.write("a.go", "other\n", "a.go", "aa\n", "tmp", "x").remove("tmp") }},
			{"a.go", func() { ok(t, os.Chmod(in.path("a.go"), 0o755)) }},
			{"d/e", func() { in.write("d/e/new", "n").remove("d/e/new"); ok(t, os.Chmod(in.path("d/e"), 0o500)) }},
			{"+n/e/w.go", func() { in.write("n/e/w.go", "w") }},
			{"+empty", func() { ok(t, os.Mkdir(in.path("empty"), 0o755)) }},
			{"-d/e/c.go +d/f/c.go", func() { ok(t, os.Rename(in.path("d/e"), in.path("d/f"))) }},
			{"d@ -d/b.go -d/e/c.go", func() { in.remove("d"); in.symlink("d", outside.dir) }},
			{"d/e/c.go", func() { in.sneak("d/e/c.go", "zz\n") }},
			{"a.go +a.go/x", func() { in.remove("a.go"); in.write("a.go/x", "x") }},
			{"a.go +hard", func() { ok(t, os.Link(in.path("a.go"), in.path("hard"))); in.write("hard", "zz\n") }},
			{"a.go", func() { ok(t, os.Link(in.path("a.go"), in.path("hard"))); in.write("hard", "zz\n").remove("hard") }},
			{"-a.go -d/b.go -d/e/c.go", func() { in.remove(".") }},
			{"d/b.go", func() { in.write("d/b.go", "") }},
		} {
			equal(t, edited(t, c), "")
			step.edit()
			equal(t, edited(t, c), step.want)
			equal(t, edited(t, c), step.want)
			ok(t, c.Reset(t.Context(), s))
			equal(t, in.contents(), pristine)
		}
	}
	equal(t, outside.files(), "b.go")
}

func TestEditsSurviveAFloodOfEvents(t *testing.T) {
	w := newFolder(t, "a.go", "a\n", "b.go", "b\n", "c.go", "c\n")
	c, in := w.copy(w.snapshot())
	for i := range 20000 {
		ok(t, os.Chtimes(in.path([]string{"a.go", "b.go"}[i%2]), time.Now(), time.Now()))
	}
	in.sneak("c.go", "x\n")
	equal(t, edited(t, c), "c.go")
}

func TestResetGivesWhatAFreshCopyWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scramble := func(w tree) {
		for range 4 {
			dir, leaf := []string{".", "a", "b"}[random.IntN(3)], []string{"a", "b", "c"}[random.IntN(3)]
			if info, err := os.Lstat(w.path(dir)); err == nil && !info.IsDir() {
				w.remove(dir)
			}
			name := dir + "/" + leaf
			switch w.remove(name); random.IntN(4) {
			case 0:
				w.symlink(name, "c")
			case 1, 2:
				w.write(name, fmt.Sprint(random.IntN(3)))
				ok(t, os.Chmod(w.path(name), []os.FileMode{0o644, 0o755}[random.IntN(2)]))
			}
		}
	}
	w := newFolder(t, "steady.go", "s\n")
	c, in := w.copy(w.snapshot())
	steady := c.files["steady.go"].stamp
	for range 25 {
		scramble(w)
		scramble(in)
		s := w.snapshot()
		ok(t, c.Reset(t.Context(), s))
		fresh, want := w.copy(s)
		equal(t, in.contents(), want.contents())
		equal(t, edited(t, c), "")
		ok(t, fresh.Close())
	}
	equal(t, c.files["steady.go"].stamp, steady)
}

func TestStaleCopiesAreSwept(t *testing.T) {
	w := newFolder(t, "a.go", "a\n")
	live, _ := w.copy(w.snapshot())
	dead, _ := w.copy(w.snapshot())
	ok(t, dead.holder.lock.Close()) // as when its process dies
	w.copy(w.snapshot())
	equal(t, []bool{paths.Exists(live.Dir), paths.Exists(dead.Dir)}, []bool{true, false})
}

func TestScratchLinksDependencies(t *testing.T) {
	w := newRepo(t, ".gitignore", "node_modules/\n.venv/\n/gen/\n*.log\n", "pkgs/own/i.js", "own\n", "testdata/id.key", "fixture\n", ".env", "K=1\n")
	w.write("node_modules/dep/i.js", "dep\n", "node_modules/.cache/x", "x", "pkgs/own/node_modules/d/i.js", "d\n", ".venv/bin/python", "py", "gen/g.go", "g\n")
	w.symlink("node_modules/@x/own", "../../pkgs/own")
	r, s := w.open(), w.snapshot()
	_, err := r.Scratch(t.Context(), s, []string{"../up"})
	fails(t, err, "not a path inside the project")
	c, err := r.Scratch(t.Context(), s, []string{"gen/", "pkgs"})
	ok(t, err)
	in, before := tree{t, c.Dir}, w.contents()
	const all = ".env .gitignore .venv gen node_modules/@x/own node_modules/dep pkgs/own/i.js pkgs/own/node_modules/d testdata/id.key"
	equal(t, in.files(), all)
	own, err := filepath.EvalSymlinks(in.path("node_modules/@x/own"))
	ok(t, err)
	equal(t, own, in.path("pkgs/own"))

	in.write("setup.log", "s", "__pycache__/a.pyc", "p")
	ok(t, c.KeepBuilt())
	in.write("logs/run.log", "r", "node_modules/.cache/y", "y", "new_test.go", "t", ".gitignore", "*\n")
	equal(t, edited(t, c), ".gitignore +new_test.go")
	ok(t, c.Reset(t.Context(), s))
	equal(t, in.files(), strings.Replace(all, "testdata", "setup.log testdata", 1))
	ok(t, c.Close())
	equal(t, w.contents(), before)
}
