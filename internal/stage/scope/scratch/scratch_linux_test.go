package scratch

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// A project is a repository in a home folder that also has a key and a file of notes.
type project struct {
	*testing.T
	home, root string
	config     Config
}

func newProject(t *testing.T, kind sandbox.Kind, mode sandbox.Mode) *project {
	t.Helper()
	p := &project{T: t, home: testenv.Home(t)}
	p.root = filepath.Join(p.home, "my project")
	p.sh(p.home, `mkdir .ssh "my project" lib; echo key >.ssh/id; echo notes >notes; echo lib >lib/l; cd "my project"
		git init -q; mkdir src data node_modules node_modules/dep; echo a >src/a; echo b >src/b; echo db >data/db; echo dep >node_modules/dep/i.js
		printf 'data\nnode_modules\ndist\n' >.gitignore; git add -A; git commit -qm first`)
	if kind == sandbox.Landlock {
		t.Setenv("PATH", pathWithout(t, "bwrap"))
	}
	repo, err := workspace.Open(t.Context(), p.root, "")
	p.ok(err)
	t.Cleanup(func() { p.ok(repo.Close()) })
	p.config = Config{Repo: repo, Sandbox: sandbox.New(mode, p.root)}
	if box := p.config.Sandbox; box.Kind() != kind {
		if os.Getenv("BUGBOT_TEST_TOOLS") != "" {
			t.Fatalf("%s. %s", box, box.Remedy())
		}
		t.Skipf("%s. %s", box, box.Remedy())
	}
	return p
}

func pathWithout(t *testing.T, unwanted string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"git", "sh", "bash", "cat", "rm", "mkdir", "cp", "touch", "bwrap"} {
		if file, err := exec.LookPath(name); err == nil && name != unwanted {
			if err := os.Symlink(file, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func (p *project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) sh(dir, script string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) open() *Place {
	p.Helper()
	s, err := p.config.Repo.Snapshot(p.Context())
	p.ok(err)
	place, err := Open(p.Context(), p.config, s)
	p.ok(err)
	p.Cleanup(place.Close)
	return place
}

// prints checks the words that a script prints in a place.
func (p *project) prints(place *Place, script, want string) {
	p.Helper()
	r, err := place.Run(p.Context(), testrun.Command{Argv: []string{"bash", "-c", "exec 2>/dev/null; " + script}}, false)
	p.ok(err)
	if got := strings.Join(strings.Fields(r.Output), " "); got != want {
		p.Errorf("%s\nprinted %q (%s), want %q", script, got, r.Reason, want)
	}
}

func eachKind(t *testing.T, test func(p *project, kind sandbox.Kind)) {
	t.Helper()
	for kind, mode := range map[sandbox.Kind]sandbox.Mode{sandbox.Overlay: sandbox.Auto, sandbox.Landlock: sandbox.Auto, sandbox.None: sandbox.Off} {
		t.Run(string(kind), func(t *testing.T) { test(newProject(t, kind, mode), kind) })
	}
}

func TestPlaceKeepsTheUsersFiles(t *testing.T) {
	eachKind(t, func(p *project, kind sandbox.Kind) {
		place := p.open()
		p.prints(place, "rm -r data src/a; echo x >src/b; cat src/*", "x")
		if kind != sandbox.None {
			p.prints(place, `echo x >node_modules/dep/i.js; echo x >~/notes; echo x >"$HOME/my project/src/b"; cat ~/.ssh/id; cat ../lib/l`, "lib")
			p.prints(place, `git log --format=%s; git commit -q --allow-empty -m second; echo t >"${TMPDIR:-/tmp}/probe.$$" && echo temp`, "first temp")
		}
		const all = `cat src/a src/b data/db node_modules/dep/i.js ../notes; git log --format=%s`
		if got := p.sh(p.root, all); got != "a\nb\ndb\ndep\nnotes\nfirst\n" {
			p.Errorf("the user's files now hold %q", got)
		}
		p.ok(place.Reset(p.Context(), nil))
		p.prints(place, "cat src/* node_modules/dep/i.js", "a b dep")
	})
}

func TestPlaceHoldsItsSnapshotWhateverTheTreeDoes(t *testing.T) {
	eachKind(t, func(p *project, _ sandbox.Kind) {
		place := p.open()
		p.sh(p.root, "echo edited >src/a; echo new >src/c; rm src/b; mkdir src/b; echo inner >src/b/i")
		p.ok(place.Reset(p.Context(), nil))
		p.prints(place, "cat src/*", "a b")
		p.ok(place.Reset(p.Context(), patch.Patch{{Path: "src/a"}, {Path: "src/d", New: patch.Content{Exists: true, Data: []byte("d\n")}}}))
		p.prints(place, "cat src/*", "b d")
	})
}

func TestPlaceIsSetUpAgainForOtherCode(t *testing.T) {
	eachKind(t, func(p *project, _ sandbox.Kind) {
		p.config.Settings.Setup = []string{"mkdir -p dist", "cp src/a dist/a"}
		place := p.open()
		for _, text := range []string{"fixed", "fixed", "a"} {
			p.ok(place.Reset(p.Context(), patch.Patch{{Path: "src/a", New: patch.Content{Exists: true, Data: []byte(text)}}}))
			p.prints(place, "cat dist/a", text)
		}
		if paths.Exists(filepath.Join(p.root, "dist")) {
			p.Error("the build is in the user's tree")
		}
	})
}

func TestPlaceTellsChangesToExistingFiles(t *testing.T) {
	eachKind(t, func(p *project, kind sandbox.Kind) {
		place := p.open()
		cases := map[string]string{
			"touch src/a; echo >src/new; mkdir dist; echo >dist/x": "[]", "echo z >src/a": "[{src/a false}]", "rm src/b": "[{src/b true}]",
		}
		if kind == sandbox.Overlay {
			cases["rm -r data; mkdir data"], cases["echo z >data/db; echo >node_modules/dep/i.js"] = "[{data true}]", "[{data/db false}]"
		}
		for script, want := range cases {
			p.ok(place.Reset(p.Context(), nil))
			p.prints(place, script, "")
			if changes, err := place.Changes(); fmt.Sprint(changes) != want || err != nil {
				p.Errorf("%s: got %v, %v, want %s", script, changes, err, want)
			}
		}
	})
}

func TestPlaceHasTheNetworkUnlessStrict(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	connect := "if : >/dev/tcp/" + strings.Replace(server.Listener.Addr().String(), ":", "/", 1) + "; then echo open; else echo cut; fi"
	for _, kind := range []sandbox.Kind{sandbox.Overlay, sandbox.Landlock} {
		for mode, want := range map[sandbox.Mode]string{sandbox.Auto: "open", sandbox.Strict: "cut"} {
			t.Run(fmt.Sprint(kind, "/", mode), func(t *testing.T) {
				p := newProject(t, kind, mode)
				p.prints(p.open(), connect, want)
			})
		}
	}
}

func TestPlaceTakesNoMissingProgramForAFailedTest(t *testing.T) {
	eachKind(t, func(p *project, _ sandbox.Kind) {
		place := p.open()
		for _, program := range []string{"no-such-program", "./missing", "./src/a"} {
			if r, err := place.Run(p.Context(), testrun.Command{Argv: []string{program}}, false); r.Status != testrun.Broken || err != nil {
				p.Errorf("%s: %+v, %v", program, r, err)
			}
		}
	})
}

// TestUnprivileged runs the tests above again as a user with no rights.
func TestUnprivileged(t *testing.T) {
	const nobody = 65534
	if os.Getuid() != 0 {
		t.Skip("they have just run as one")
	}
	dir, err := os.MkdirTemp("", "bugbot-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, err := os.ReadFile("/proc/self/exe")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "test"), self, 0o755), os.Chown(dir, nobody, nobody)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.run", "^TestPlace")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "BUGBOT_TEST_TOOLS=" + os.Getenv("BUGBOT_TEST_TOOLS")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
