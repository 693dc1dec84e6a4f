//go:build unix

package backend

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/contract"
)

// install makes shell scripts the only programs on PATH, in a new HOME.
func install(t *testing.T, scripts map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		contract.WriteFile(t, filepath.Join(dir, name), "#!/bin/sh\n"+script)
	}
	for _, variable := range []string{"PATH", "HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(variable, dir)
	}
	t.Setenv("CODEX_API_KEY", "")
}

func TestDefaultsAreTriedInOrder(t *testing.T) {
	installed := map[string]string{}
	for _, name := range []string{"gemini", "codex", "claude"} {
		installed[name] = ""
		install(t, installed)
		if a, err := New(""); err != nil || a.Info().Name != name {
			t.Errorf("with %v: %v, %v", installed, a, err)
		}
	}
	if got := Defaults(); !slices.Equal(got, []string{"claude", "codex", "gemini"}) {
		t.Errorf("Defaults() = %v", got)
	}
}

func TestExamine(t *testing.T) {
	const status = `[ "$1" = --version ] && echo codex-cli 1.2.3 || echo `
	for _, tt := range []struct {
		spec, script string
		want         Health // its Problem and Remedy need only be contained
	}{
		{"", status + "ChatGPT", Health{Name: "codex", Version: "1.2.3", Login: "your ChatGPT plan", Installed: true}},
		{"codex", status + "Not logged in", Health{"codex", "1.2.3", "no login (run: codex login)", true, "no valid login", "codex login"}},
		{"codex", "echo broken >&2; exit 1", Health{"codex", "", "your Codex login", true, "broken", "npm install"}},
		{"Gemini", "", Health{Name: "gemini", Problem: "not installed", Remedy: "npm install"}},
		{"cmd:codex", "", Health{Name: "cmd", Login: "the command's own login", Installed: true}},
		{"clod", "", Health{Name: "clod", Problem: "unknown agent", Remedy: "Use claude"}},
	} {
		install(t, map[string]string{"codex": tt.script})
		got := Examine(t.Context(), tt.spec)
		if tt.want.Problem != "" && strings.Contains(got.Problem, tt.want.Problem) && strings.Contains(got.Remedy, tt.want.Remedy) {
			got.Problem, got.Remedy = tt.want.Problem, tt.want.Remedy
		}
		if got != tt.want {
			t.Errorf("Examine(%q) = %+v, want %+v", tt.spec, got, tt.want)
		}
	}
}
