package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// GoSource returns Go's own source tree.
func GoSource(t testing.TB) fs.FS {
	t.Helper()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src") + "/")
}

// GoTree returns a new git repository with one commit, made from Go's own source tree.
// With a share above 1, it holds the files of only one in so many folders.
func GoTree(t testing.TB, share int) string {
	t.Helper()
	from, to := GoSource(t), t.TempDir()
	taken := map[string]bool{}
	err := fs.WalkDir(from, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if e.IsDir() {
			taken[name] = len(taken)%share == 0
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		}
		if !taken[filepath.ToSlash(filepath.Dir(name))] {
			return nil
		}
		data, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), data, 0o644)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"init -q -b main", "add -A", "-c gc.auto=0 -c user.name=test -c user.email=test@example.com commit -q -m tree"} {
		cmd := exec.Command("git", append([]string{"-c", "core.looseCompression=1"}, strings.Fields(args)...)...)
		cmd.Dir, cmd.Env = to, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	return to
}
