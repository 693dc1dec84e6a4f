//go:build agents

package realmodel

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/state"
)

const (
	clean       = `{"findings": [], "unread": []}`
	keyVariable = "BUGBOT_API_KEY"
)

var bugbot string // the built program

func TestMain(m *testing.M) {
	mockmodel.Isolate()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndRun has no network, so the modules must be downloaded already.
func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "bugbot-realmodel")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bugbot = filepath.Join(dir, "bugbot")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", bugbot, "../../../cmd/bugbot").CombinedOutput(); err != nil {
		return fmt.Errorf("build bugbot: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// A repo is a small project in git, whose commands see none of this machine's settings.
type repo struct {
	t   *testing.T
	dir string
	env []string
}

func newRepo(t *testing.T, key string) repo {
	r := repo{
		t, folder(t, map[string]string{"add.js": "exports.add = (a, b) => a + b\n", "fruit.txt": "banana\n"}),
		[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", keyVariable + "=" + key},
	}
	r.exits(0, "git", "init", "-q", "-b", "main")
	r.exits(0, "git", "add", "-A")
	r.exits(0, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "start")
	return r
}

// exits runs a command that must end with this status, and returns what it printed.
func (r repo) exits(status int, argv ...string) string {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	out, err := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		r.t.Fatalf("%q: exit status %d (%v), want %d\n%s", argv, got, err, status, out)
	}
	return string(out)
}

func TestRunReachesAVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		model model
		turns int
	}{
		"at once":              {model{first: clean}, 1},
		"after reading a file": {model{call("read", "fruit.txt"), []rule{{"banana", clean}}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, "")
			out := r.exits(0, bugbot, "run", "add.js", "--no-fix", "--test", "true", "--agent", "api:"+serve(t, c.model)+"/v1")
			s, err := state.Load(filepath.Join(r.dir, state.FileName))
			must(t, err)
			spent := s.Spent()
			if s.Verdict != state.AllClean || spent.Failed > 0 || spent.InputTokens == 0 || spent.OutputTokens != spent.Sessions*c.turns*tokensInReply {
				t.Errorf("%s, having spent %+v\n%s", s.Verdict, spent, out)
			}
		})
	}
}

// The server answers to any name, so a request's name for the model shows only in a complaint about the answer.
func TestTheOnlyModelIsFound(t *testing.T) {
	_, _, err := ask(t, serve(t, model{first: clean}, "--alias", "the-only-one", "--n-predict", "1"), "Hello.", nil)
	if err == nil || !strings.Contains(err.Error(), "the-only-one was cut off") {
		t.Errorf("got %v", err)
	}
}

func TestDoctor(t *testing.T) {
	const key = mockmodel.Key
	open, locked := serve(t, model{first: clean}), serve(t, model{first: clean}, "--api-key", key)
	for _, c := range []struct {
		name, address, key, flags string
		status                    int
		says                      string
	}{
		{"no key needed", open + "/v1", "", "", 0, "no key at"},
		{"good key", locked + "/v1", key, "", 0, keyVariable + " at"},
		{"good key, probed", locked + "/v1", key, "--probe", 0, keyVariable + " at"},
		{"wrong path", open + "/wrong/v1", "", "", 3, "/v1"},
		{"wrong path, probed", open + "/wrong/v1", "", "--probe", 3, "/v1"},
		// This server lists its models to anyone, whatever the key.
		{"bad key", locked + "/v1", "not-" + key, "", 3, "valid key"},
		{"bad key, probed", locked + "/v1", "not-" + key, "--probe", 3, "valid key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			argv := append([]string{bugbot, "doctor", "--test", "true", "--agent", "api:" + c.address}, strings.Fields(c.flags)...)
			out := newRepo(t, c.key).exits(c.status, argv...)
			if !strings.Contains(out, c.says) || strings.Contains(out, key) {
				t.Errorf("want %q, and no key, in\n%s", c.says, out)
			}
		})
	}
}
