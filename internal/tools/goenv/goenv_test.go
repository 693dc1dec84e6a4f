package goenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMirroredWorkspaceMeansTheSame(t *testing.T) {
	root, temp := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"go.work":     "go 1.23\n\ngodebug panicnil=1\n\nuse (\n\t\"./a b\"\n)\n\nreplace example.com/lib => ./lib\n",
		"a b/go.mod":  "module example.com/a\n\ngo 1.23\n\nrequire example.com/lib v1.0.0\n",
		"a b/main.go": "package main\n\nimport _ \"example.com/lib\"\n\nfunc main() {}\n",
		"lib/go.mod":  "module example.com/lib\n",
		"lib/lib.go":  "package lib\n",
	} {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, err := Open(t.Context(), filepath.Join(root, "a b"), append(os.Environ(), "GOWORK=", "GOFLAGS=", "GOPROXY=off")).ReadOnly(temp)
	if err != nil || m.Env[len(m.Env)-1] != "GOWORK="+filepath.Join(temp, "go.work") {
		t.Fatalf("the workspace is not mirrored: %v", err)
	}
	packages, err := m.List(t.Context(), queryTimeout, "DefaultGODEBUG", ".")
	if err != nil || len(packages) != 1 || !strings.Contains(packages[0].Get("DefaultGODEBUG").Str, "panicnil=1") {
		t.Errorf("go list gives %v, %v", packages, err)
	}
}
