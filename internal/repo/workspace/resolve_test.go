package workspace

import (
	"os"
	"testing"
)

func TestChangeScopes(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", "pkg/b.go", "b\n", "gone.go", "gone\n", "same.go", "same\n")
	w.git("switch", "-q", "-c", "topic")
	w.commit("a.go", "a2\n")
	w.git("switch", "-q", "main")
	w.commit("later.go", "later\n")
	w.git("switch", "-q", "topic")
	w.write("pkg/b.go", "staged\n").git("add", "pkg")
	w.write("pkg/b.go", "edited\n", "pkg/new.go", "new\n").remove("gone.go")

	const change = "a.go<a.go -gone.go pkg/b.go<pkg/b.go pkg/new.go"
	v, _ := w.expect(Request{}, "changes against main", change)
	equal(t, v.Live, true)
	equal(t, v.BaseCommit, w.git("rev-parse", "main~"))
	equal(t, text(t, v.Base, "gone.go"), "gone\n")
	w.in("pkg").expect(Request{}, "changes against main", change)
	w.expect(Request{Base: "HEAD"}, "changes against HEAD", "-gone.go pkg/b.go<pkg/b.go pkg/new.go")
	w.expect(Request{All: true}, "everything", "a.go pkg/b.go pkg/new.go same.go")
	w.expect(Request{Range: "topic...main"}, "changes in topic...main", "later.go")
	w.expect(Request{Range: "main.."}, "changes in main..", "a.go<a.go")
	w.expect(Request{Branch: "topic"}, "changes on topic against main", "a.go<a.go")
	w.expect(Request{Base: "main", Paths: []string{"gone.go", "a.go"}}, "changes against main in a.go, gone.go", "a.go<a.go -gone.go")
	w.in("pkg").expect(Request{Paths: []string{"./...", "../same.go"}}, "pkg/, same.go", "pkg/b.go pkg/new.go same.go")

	v, _ = w.expect(Request{Staged: true}, "staged changes", "pkg/b.go<pkg/b.go")
	equal(t, v.Live, false)
	equal(t, text(t, v.Snapshot, "pkg/b.go"), "staged\n")
	w.git("add", "-A")
	v, _ = w.expect(Request{Staged: true}, "staged changes", "-gone.go pkg/b.go<pkg/b.go pkg/new.go")
	equal(t, v.Live, true)
}

func TestBadRequestsNameTheWayOut(t *testing.T) {
	w := newRepo(t, "a.go", "a\n", ".gitignore", "out/\n").write("out/x.go", "x\n")
	for want, q := range map[string]Request{
		"--all and --base name different": {All: true, Base: "main"},
		"--all and a PATH":                {All: true, Paths: []string{"a.go"}},
		"b.go matches no file":            {Paths: []string{"b.go"}},
		"is outside":                      {Paths: []string{".."}},
		"a PATH is empty":                 {Paths: []string{""}},
		"left out (ignored)":              {Paths: []string{"out/x.go"}},
		"is not a range":                  {Range: "main"},
		`"nope" names no commit`:          {Branch: "nope"},
		`"--output=x" names no commit`:    {Base: "--output=x"},
		`"^main" names no commit`:         {Base: "^main"},
	} {
		_, err := w.resolve(q)
		fails(t, err, want)
	}
	_, err := newFolder(t, "a.go", "a\n").resolve(Request{Staged: true})
	fails(t, err, "--staged needs a git repository")
}

func TestAutomaticScopeWhenNothingDiffers(t *testing.T) {
	w := newRepo(t, "a.go", "a\n")
	first := w.git("rev-parse", "HEAD")
	w.commit("b.go", "b\n")
	w.write("bugbot-state.json", "{}", ".tmp-bugbot-state.json123", "{", ".bugbot.yaml", "# none\n")
	const all = "a.go b.go"
	w.expect(Request{}, "everything", all)
	w.expect(Request{Fallback: first}, "changes since "+first[:7], "b.go")
	w.expect(Request{Fallback: w.git("rev-parse", "HEAD")}, "everything", all)
	w.expect(Request{Fallback: "0123456789012345678901234567890123456789"}, "everything", all)
	w.git("branch", "-m", "develop")
	w.expect(Request{}, "everything", all)
}

func TestClonesUseTheRemoteDefaultBranch(t *testing.T) {
	origin := newRepo(t, "a.go", "a\n")
	origin.git("switch", "-q", "-c", "topic")
	origin.commit("b.go", "b\n")
	origin.git("switch", "-q", "-c", "develop", "main")

	w := origin.clone()
	w.commit("c.go", "c\n")
	w.expect(Request{}, "changes against origin/develop", "c.go")
	w.expect(Request{Branch: "topic"}, "changes on origin/topic against origin/develop", "b.go")

	shallow := origin.clone("--depth=1", "--no-single-branch", "--branch=topic")
	_, err := shallow.resolve(Request{})
	fails(t, err, "no merge base in this shallow clone\nRun `git fetch --unshallow`")
	shallow.expect(Request{All: true}, "everything", "a.go b.go")
}

func TestPartialCloneIsNotFetchedInto(t *testing.T) {
	origin := newRepo(t, "a.go", "a\n")
	origin.commit("a.go", "a2\n")
	origin.git("config", "uploadpack.allowFilter", "true")
	w := origin.clone("--filter=blob:none")
	before := w.contents()
	_, err := w.resolve(Request{Base: "HEAD~"})
	fails(t, err, "In a partial clone")
	equal(t, w.contents(), before)
	w.git("diff", "HEAD~", "HEAD")
	w.expect(Request{Base: "HEAD~"}, "changes against HEAD~", "a.go<a.go")
}

func TestUnbornDetachedAndLinked(t *testing.T) {
	w := newRepo(t).write("a.go", "a\n", "b.go", "b\n")
	w.git("add", "a.go")
	w.expect(Request{}, "everything", "a.go b.go")
	w.expect(Request{Staged: true}, "staged changes", "a.go")
	branch, commit := w.open().Head(t.Context())
	equal(t, []string{branch, commit}, []string{"main", ""})

	w.commit()
	linked := newFolder(t).in("linked")
	w.git("worktree", "add", "-q", "--detach", linked.dir)
	linked.write("a.go", "a2\n").expect(Request{}, "changes against main", "a.go<a.go")
	branch, commit = linked.open().Head(t.Context())
	equal(t, []string{branch, commit}, []string{"", w.git("rev-parse", "HEAD")})
}

func TestMergeConflict(t *testing.T) {
	w := newRepo(t, "a.go", "a\n")
	w.git("switch", "-q", "-c", "topic")
	w.commit("a.go", "topic\n")
	w.git("switch", "-q", "main")
	w.commit("a.go", "main\n")
	_, err := w.tryGit("merge", "topic")
	fails(t, err, "exit status 1")
	_, sel := w.expect(Request{}, "changes against main", "a.go<a.go")
	equal(t, sel.Targets[0].Lines, 5)
	_, err = w.resolve(Request{Staged: true})
	fails(t, err, "a.go has an unresolved conflict")
}

func TestStagedInsideAHook(t *testing.T) {
	w := newRepo(t, "pkg/a.go", "a\n")
	other := newRepo(t, "other.go", "other\n")
	index, err := os.ReadFile(w.path(".git/index"))
	ok(t, err)
	w.write("pkg/a.go", "a2\n").git("add", "-A")
	ok(t, os.Rename(w.path(".git/index"), w.path(".git/index.lock")))
	w.write(".git/index", string(index))

	t.Setenv("GIT_INDEX_FILE", ".git/index.lock")
	w.in("pkg").expect(Request{Staged: true}, "staged changes", "pkg/a.go<pkg/a.go")
	t.Setenv("GIT_INDEX_FILE", w.path(".git/index.lock"))
	t.Setenv("GIT_DIR", w.path(".git"))
	other.expect(Request{Staged: true}, "staged changes", "")
}

func TestSubmodulesAreContext(t *testing.T) {
	w := newRepo(t, "a.go", "a\n")
	w.git("submodule", "add", "-q", newRepo(t, "lib.go", "lib\n").dir, "lib")
	w.commit()
	w.in("lib").write("extra.go", "extra\n")
	v, sel := w.expect(Request{}, "everything", ".gitmodules a.go")
	equal(t, sel.LeftOut[Submodule], 2)
	w.write("lib/lib.go", "edited\n")
	equal(t, text(t, v.Snapshot, "lib/lib.go"), "lib\n")
	w.in("lib").expect(Request{}, "changes against origin/main", "extra.go lib.go<lib.go")

	v, sel = w.expect(Request{Range: "HEAD~..HEAD"}, "changes in HEAD~..HEAD", ".gitmodules")
	equal(t, sel.Changed, []string{".gitmodules", "lib"})
	equal(t, text(t, v.Snapshot, "lib/extra.go"), "extra\n")

	_, sel = w.clone().expect(Request{}, "everything", ".gitmodules a.go")
	equal(t, sel.LeftOut[NotCheckedOut], 1)
}

func TestSparseCheckout(t *testing.T) {
	w := newRepo(t, "in/a.go", "a\n", "out/b.go", "b\n", "out/c.go", "c\n")
	w.git("switch", "-q", "-c", "topic")
	w.commit("out/c.go", "c2\n")
	w.git("sparse-checkout", "set", "--sparse-index", "in")
	before := w.contents()
	_, sel := w.expect(Request{All: true}, "everything", "in/a.go")
	equal(t, sel.LeftOut[NotCheckedOut], 2)
	v, _ := w.expect(Request{}, "changes against main", "out/c.go<out/c.go")
	equal(t, text(t, v.Snapshot, "out/c.go"), "c2\n")
	w.expect(Request{Branch: "topic"}, "changes on topic against main", "out/c.go<out/c.go")
	w.expect(Request{Range: "main...main"}, "changes in main...main", "")
	equal(t, w.contents(), before)
}

func TestLineEndsAreNoChange(t *testing.T) {
	w := newRepo(t, "a.go", "a\nb\n", "dos.go", "c\r\nd\r\n").clone("-c", "core.autocrlf=true")
	w.write("dos.go", "\ufeffc\nd\n")
	v, _ := w.expect(Request{}, "everything", "a.go dos.go")
	w.remove("a.go")
	equal(t, text(t, v.Snapshot, "a.go"), "a\r\nb\r\n")
}

func TestSHA256Repository(t *testing.T) {
	w := newFolder(t)
	w.git("init", "-q", "-b", "main", "--object-format=sha256")
	w.commit("a.go", "a\n", "b.go", "b\n")
	_, sel := w.write("a.go", "a2\n").expect(Request{}, "changes against main", "a.go<a.go")
	old, err := w.open().Content(sel.Targets[0].BaseVersion)
	ok(t, err)
	equal(t, string(old), "a\n")
}
