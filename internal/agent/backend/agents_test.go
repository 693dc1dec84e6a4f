//go:build unix

package backend

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func TestNewWithNothingInstalled(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for spec, want := range map[string]struct {
		says     string
		unusable bool
	}{
		"":            {},
		"None":        {},
		"claude":      {"npm install", true},
		"codex":       {"@openai/codex", true},
		"gemini":      {"@google/gemini-cli", true},
		"cmd:missing": {"missing is not installed", true},
		"cmd:./gone":  {"./gone was not found", true},
		"cmd:":        {says: "cmd:COMMAND"},
		"cmd:''":      {says: "empty"},
		"cmd:a 'b":    {says: "never closed"},
		"claude:opus": {says: "--model"},
		"clod":        {says: "Use claude, "},
	} {
		a, err := New(spec)
		e, typed := errors.AsType[*agent.Error](err)
		if a != nil || (err == nil) != (want.says == "") || err != nil && !strings.Contains(err.Error(), want.says) ||
			want.unusable != (typed && e.Kind == agent.Unusable) {
			t.Errorf("New(%q) = %v, %v; want %+v", spec, a, err, want)
		}
	}
}

func TestNewFindsWhatIsInstalled(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "claude"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("HOME", dir)
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	for spec, want := range map[string]string{"": "claude", " Claude ": "claude", "cmd: claude a:b": "cmd"} {
		if a, err := New(spec); err != nil || a.Info().Name != want || !a.Info().CanEdit {
			t.Errorf("New(%q) = %v, %v; want %s", spec, a, err, want)
		}
	}
}
