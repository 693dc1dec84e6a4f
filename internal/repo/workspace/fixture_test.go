package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/tools/proc"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "workspace-test")
	if err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"XDG_CACHE_HOME": home + "/cache", "XDG_STATE_HOME": home + "/state", "XDG_CONFIG_HOME": home + "/config",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		os.Setenv(name, value)
	}
	code := m.Run()
	os.RemoveAll(home)
	os.Exit(code)
}

// A tree is a folder that a test works in.
type tree struct {
	t   testing.TB
	dir string
}

// newFolder returns a folder without git that holds the given names and contents.
func newFolder(t testing.TB, files ...string) tree {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	ok(t, err)
	return tree{t, dir}.write(files...)
}

// newRepo returns a repository with the files committed on main, if there are any.
func newRepo(t testing.TB, files ...string) tree {
	w := newFolder(t, files...)
	w.git("init", "-q", "-b", "main", "--template=")
	if len(files) > 0 {
		w.commit()
	}
	return w
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func (w tree) path(name string) string { return filepath.Join(w.dir, name) }

func (w tree) in(name string) tree { return tree{w.t, w.path(name)} }

func (w tree) write(files ...string) tree {
	w.t.Helper()
	for i := 0; i < len(files); i += 2 {
		ok(w.t, os.MkdirAll(filepath.Dir(w.path(files[i])), 0o755))
		ok(w.t, os.WriteFile(w.path(files[i]), []byte(files[i+1]), 0o644))
	}
	return w
}

// sneak rewrites a file and puts its modification time back.
func (w tree) sneak(name, content string) {
	w.t.Helper()
	info, err := os.Stat(w.path(name))
	ok(w.t, err)
	w.write(name, content)
	ok(w.t, os.Chtimes(w.path(name), info.ModTime(), info.ModTime()))
}

func (w tree) remove(name string) { ok(w.t, os.RemoveAll(w.path(name))) }

func (w tree) symlink(name, target string) {
	ok(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	ok(w.t, os.Symlink(target, w.path(name)))
}

func (w tree) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = w.dir, proc.Environ()
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w tree) git(args ...string) string {
	w.t.Helper()
	out, err := w.tryGit(args...)
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (w tree) commit(files ...string) {
	w.t.Helper()
	w.write(files...)
	w.git("add", "-A")
	w.git("commit", "-q", "-m", "change")
}

func (w tree) clone(flags ...string) tree {
	c := newFolder(w.t)
	c.git(append(append([]string{"clone", "-q"}, flags...), "file://"+filepath.ToSlash(w.dir), ".")...)
	return c
}

func (w tree) open() *Repo {
	w.t.Helper()
	r, err := Open(w.t.Context(), w.dir, w.path("bugbot-state.json"))
	ok(w.t, err)
	w.t.Cleanup(func() { r.Close() })
	return r
}

func (w tree) snapshot() *Snapshot {
	w.t.Helper()
	s, err := w.open().Snapshot(w.t.Context())
	ok(w.t, err)
	return s
}

func (w tree) resolve(q Request) (*View, error) {
	q.Dir = w.dir
	return w.open().Resolve(w.t.Context(), q)
}

// expect checks a scope's name and targets: "new.go", "edited.go<edited.go", "to.go<from.go" or "-deleted.go".
func (w tree) expect(q Request, name, targets string) (*View, *Selection) {
	w.t.Helper()
	v, err := w.resolve(q)
	ok(w.t, err)
	sel, err := v.Select(nil, nil)
	ok(w.t, err)
	equal(w.t, v.Name+": "+summary(sel), name+": "+targets)
	return v, sel
}

func summary(sel *Selection) string {
	var words []string
	for _, t := range sel.Targets {
		switch {
		case t.Deleted:
			words = append(words, "-"+t.Path)
		case t.BasePath != "":
			words = append(words, t.Path+"<"+t.BasePath)
		default:
			words = append(words, t.Path)
		}
	}
	return strings.Join(words, " ")
}

// contents describes everything under the folder, by path.
func (w tree) contents() map[string]string {
	all := map[string]string{}
	ok(w.t, walk(w.dir, func(name string, d fs.DirEntry, err error) error {
		ok(w.t, err)
		info, err := d.Info()
		data, _ := os.Readlink(w.path(name))
		if d.Type().IsRegular() {
			raw, _ := os.ReadFile(w.path(name))
			data = string(raw)
		}
		all[name] = fmt.Sprint(info.Mode(), " ", data)
		return err
	}))
	return all
}

func text(t testing.TB, s *Snapshot, name string) string {
	t.Helper()
	data, err := s.Bytes(name)
	ok(t, err)
	return string(data)
}

// program returns twenty distinct lines.
func program(name string) string {
	var b strings.Builder
	for i := range 20 {
		fmt.Fprintf(&b, "var %s%d = %d\n", name, i, i)
	}
	return b.String()
}
