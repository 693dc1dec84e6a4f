//go:build agents

// Package e2e tests whole runs of the built bugbot with real agent programs, against a mock model.
package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

var (
	binary  string // the built bugbot
	goCache string
)

func TestMain(m *testing.M) {
	mock.Isolate()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndRun has no network, so the modules must be downloaded already.
func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "bugbot-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "bugbot")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../../cmd/bugbot").CombinedOutput(); err != nil {
		return fmt.Errorf("build bugbot: %w\n%s", err, out)
	}
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	goCache = strings.TrimSpace(string(out))
	m.Run()
	return nil
}

// A repo is a small Go project in git, whose commands see only the mock model.
type repo struct {
	t   *testing.T
	dir string
	env []string
}

func cart(loop string) map[string]string {
	return map[string]string{
		"go.mod": "module example.com/cart\n\ngo 1.21\n",
		"cart.go": "package cart\n\n// Total adds up prices.\nfunc Total(prices []int) (sum int) {\n\t" + loop +
			"\n\t\tsum += prices[i]\n\t}\n\treturn sum\n}\n",
		"cart_test.go": "package cart\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tif Total([]int{5, 7}) != 12 {\n\t\tt.Fail()\n\t}\n}\n",
	}
}

// newRepo commits the buggy cart and the other files.
func newRepo(t *testing.T, model *mock.Server, other map[string]string) repo {
	r := repo{t, t.TempDir(), append(model.Env(t), "GOCACHE="+goCache, "GOTOOLCHAIN=local", "GIT_CONFIG_NOSYSTEM=1")}
	r.write(cart(buggy))
	r.write(other)
	r.exits(0, "git", "init", "-q", "-b", "main")
	r.exits(0, "git", "add", "-A")
	r.exits(0, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "start")
	return r
}

func (r repo) write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
}

// exits runs a command that must end with this status, and returns what it printed.
func (r repo) exits(status int, argv ...string) string {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		r.t.Fatalf("%q: %v, want exit status %d\n%s", argv, err, status, out)
	}
	return string(out)
}
