package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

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
