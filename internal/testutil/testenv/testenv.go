// Package testenv holds what tests in several packages need from their surroundings.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Need skips the test when a program is not installed. With BUGBOT_TEST_TOOLS=1,
// as in CI, it fails the test instead, so that a missing tool cannot pass unseen.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("BUGBOT_TEST_TOOLS") == "1" {
			t.Fatalf("%s is not installed", program)
		}
		t.Skipf("%s is not installed", program)
	}
}

// Slow marks a test that takes seconds. `make test` leaves it out, and `make test-all` runs it.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
}

// OwnFolders points bugbot's own folders at dir, through setenv. Go's build cache, which would move with them, stays.
func OwnFolders(dir string, setenv func(name, value string)) {
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		setenv("GOCACHE", strings.TrimSpace(string(cache)))
	}
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		setenv(name, filepath.Join(dir, name))
	}
}

// Home gives the test a fresh home folder, and returns it. Git has a user there, and
// none of this machine's settings for bugbot, git or gh can be found, nor any GitHub token.
func Home(t testing.TB) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_HOST", "GH_REPO"} {
		t.Setenv(name, "")
	}
	for name, file := range map[string]string{
		"HOME": "", "XDG_CACHE_HOME": "cache", "XDG_STATE_HOME": "state", "XDG_CONFIG_HOME": "config",
		"GH_CONFIG_DIR": "gh", "GH_PATH": "no-gh", "GIT_CONFIG_GLOBAL": ".gitconfig", "GIT_CONFIG_SYSTEM": "no-gitconfig",
	} {
		t.Setenv(name, filepath.Join(home, file))
	}
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.com\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}
