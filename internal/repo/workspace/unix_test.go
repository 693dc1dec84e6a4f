//go:build unix

package workspace

import (
	"os"
	"syscall"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/filekind"
)

func TestNothingIsWrittenAndNoProgramRuns(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", "b.go", "b\n", ".gitattributes", "*.go filter=x diff=x\n")
	w.write("b.go", "staged\n").git("add", "-A")
	w.write("a.go", "a2\n", "new.go", "n\n", ".git/hooks/post-index-change", "#!/bin/sh\ntouch '"+w.path("ran")+"'\n")
	hook := w.path(".git/hooks/post-index-change")
	ok(t, os.Chmod(hook, 0o755))
	w.git("update-index", "--split-index", "--untracked-cache")
	for _, key := range []string{"core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.external", "diff.x.textconv"} {
		w.git("config", key, hook)
	}
	w.remove("ran")
	before := w.contents()
	for _, q := range []Request{{}, {All: true}, {Staged: true}, {Range: "main..."}} {
		r := w.open()
		v, err := r.Resolve(t.Context(), q)
		ok(t, err)
		ok(t, r.Keep(v.Snapshot.Files[1].Version))
		c, err := r.Scratch(t.Context(), v.Snapshot, nil)
		ok(t, err)
		tree{t, c.Dir}.write("a.go", "edited in the copy\n")
		ok(t, c.Close())
	}
	equal(t, w.contents(), before)
}

func TestFilteredFilesChangeOnlyWhenEdited(t *testing.T) {
	w := newRepo(t)
	w.git("config", "filter.shout.clean", "tr a-z A-Z")
	w.commit(".gitattributes", "*.go filter=shout\n", "a.go", "aa\n", "b.go", "bb\n")
	w.expect(Request{Base: "HEAD"}, "changes against HEAD", "")
	w.sneak("b.go", "cc\n")
	w.expect(Request{}, "changes against main", "b.go<b.go")
}

func TestOddFiles(t *testing.T) {
	w := newRepo(t, "-dash.go", "1\n", "new\nline.go", "2\n", "é [x].go", "3\n", "pipe.go", "4\n", "dir/inner.go", "5\n")
	w.remove("pipe.go")
	ok(t, syscall.Mkfifo(w.path("pipe.go"), 0o644))
	w.remove("dir")
	w.symlink("dir", newFolder(t, "inner.go", "outside\n").dir)
	_, sel := w.expect(Request{All: true}, "everything", "-dash.go new\nline.go é [x].go")
	equal(t, sel.LeftOut, map[filekind.Reason]int{Special: 1, Symlink: 1})
	equal(t, sel.Skipped, []string{"pipe.go"})
	w.expect(Request{Paths: []string{"é [x].go"}}, "é [x].go", "é [x].go")

	before := w.snapshot()
	ok(t, os.Chmod(w.path("-dash.go"), 0o755))
	equal(t, w.snapshot().Differences(before), []string{"-dash.go"})
	equal(t, w.snapshot().ID == before.ID, false)
}

func TestUnreadableFiles(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read everything")
	}
	w := newRepo(t, "a.go", "a\n", "closed.go", "c\n").write("data/x.go", "x\n")
	ok(t, os.Chmod(w.path("closed.go"), 0))
	ok(t, os.Chmod(w.path("data"), 0))
	t.Cleanup(func() { ok(t, os.Chmod(w.path("data"), 0o755)) })
	for _, q := range []Request{{}, {All: true}} {
		v, err := w.resolve(q)
		ok(t, err)
		_, err = v.Select(nil, nil)
		fails(t, err, "closed.go cannot be read")
		sel, err := v.Select(nil, []string{"closed.go"})
		ok(t, err)
		equal(t, sel.Skipped, []string{"data"})
	}
}
