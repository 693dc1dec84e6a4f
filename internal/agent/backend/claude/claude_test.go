package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
)

const (
	noFindings = contract.NoFindings
	success    = `{"subtype":"success","is_error":false,"terminal_reason":"completed","structured_output":` + noFindings +
		`,"total_cost_usd":0.25,"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":7},"type":"result"}`
)

// isolate is set when the tests of the real program are built in.
var isolate = func() {}

func TestMain(m *testing.M) {
	isolate()
	m.Run()
}

func open(t *testing.T) agent.Agent {
	t.Helper()
	a, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func writeSettings(t *testing.T, text string) {
	t.Helper()
	contract.WriteFile(t, filepath.Join(os.Getenv("HOME"), ".claude", "settings.json"), text)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fake makes a shell script the claude on PATH, in a new HOME and with no login.
func fake(t *testing.T, script string) (agent.Agent, agent.Session) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fake program is a shell script")
	}
	for _, entry := range os.Environ() {
		if variable, _, _ := strings.Cut(entry, "="); strings.HasPrefix(variable, "ANTHROPIC_") || strings.HasPrefix(variable, "CLAUDE") {
			t.Setenv(variable, "")
		}
	}
	home := t.TempDir()
	contract.WriteFile(t, filepath.Join(home, name), "#!/bin/sh\n"+script+"\n")
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":/usr/bin:/bin")
	return open(t), agent.Session{Task: agent.Task{Role: agent.Find}, Dir: t.TempDir()}
}

func TestProgramFailures(t *testing.T) {
	for _, tt := range []struct {
		name, script string
		kind         agent.Kind
		says         string
	}{
		{"old version", `echo "error: unknown option '--restricted'" >&2; exit 1`, agent.Unusable, "claude update"},
		{"logged out", `echo "Not logged in" >&2; exit 1`, agent.Login, "Not logged in"},
		{"silent", `exit 0`, agent.Failed, "did not finish"},
		{"bare answer", `echo '` + noFindings + `'`, agent.Failed, "did not finish"},
		{"killed after its result", `echo '` + success + `'; kill -9 $$`, agent.Failed, "137"},
		{"endless line", `exec cat /dev/zero`, agent.Failed, "4 MB"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a, s := fake(t, tt.script)
			_, err := a.Run(t.Context(), s)
			contract.WantFailure(t, err, tt.kind, tt.says)
		})
	}
}

func TestOnlyEditingRolesGetEditTools(t *testing.T) {
	a, s := fake(t, `echo "$@" >&2; printf %s '`+success+`'`)
	for _, s.Role = range []agent.Role{agent.Find, agent.Match, agent.Skeptic, agent.Referee, agent.Prove, agent.Fix, "new"} {
		reply, err := a.Run(t.Context(), s)
		if err != nil || strings.Contains(reply.Log, "Write") != s.Role.Edits() || strings.Contains(reply.Log, "Bash") ||
			!strings.Contains(reply.Log, "--safe-mode --restricted --strict-mcp-config") {
			t.Errorf("%s: arguments %q, error %v", s.Role, reply.Log, err)
		}
	}
}

func TestUnknownEffortSpendsNothing(t *testing.T) {
	a, s := fake(t, `touch started`)
	s.Effort = "extreme"
	_, err := a.Run(t.Context(), s)
	contract.WantFailure(t, err, agent.Unusable, "xhigh")
	if exists(filepath.Join(s.Dir, "started")) {
		t.Error("claude was started")
	}
}

func TestOnlyLoginSettingsAreHandedOnAndTheirKeysMasked(t *testing.T) {
	a, s := fake(t, `for last; do :; done; cat "$last" >&2; echo " key=$ANTHROPIC_API_KEY" >&2; exit 1`)
	writeSettings(t, "\ufeff{\r\n// mine\r\n"+`"apiKeyHelper":"getkey","hooks":{},"permissions":{"allow":["Bash"],"deny":["Read(x)"]},
		"env":{"ANTHROPIC_API_KEY":"own-key-1234"},}`)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	reply, err := a.Run(t.Context(), s)
	if want := `{"apiKeyHelper":"getkey","permissions":{"deny":["Read(x)"]}} key=[redacted]` + "\n"; reply.Log != want {
		t.Errorf("claude saw %q, want %q", reply.Log, want)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 || strings.Contains(fmt.Sprint(err), "own-key") {
		t.Errorf("left %v behind; error: %v", left, err)
	}
}

func TestDamagedSettingsAreNamed(t *testing.T) {
	a, s := fake(t, `echo '`+success+`'`)
	writeSettings(t, `{"env":{"ANTHROPIC_BASE_URL":`)
	_, err := a.Run(t.Context(), s)
	contract.WantFailure(t, err, agent.Unusable, "settings.json")
}

func TestLoginSaysWhoPays(t *testing.T) {
	for settings, want := range map[string]string{
		``:                     "your Claude subscription (pro)",
		`{"apiKeyHelper":"x"}`: "the apiKeyHelper in your Claude settings",
		`{"env":{"CLAUDE_CODE_USE_BEDROCK":1,"ANTHROPIC_API_KEY":"k"}}`:                          "Amazon Bedrock",
		`{"env":{"ANTHROPIC_API_KEY":"k","ANTHROPIC_BASE_URL":"https://me:pw@gateway.test/v1"}}`: "ANTHROPIC_API_KEY through gateway.test",
	} {
		a, _ := fake(t, `[ "$*" = "auth status" ] && echo '{"loggedIn":true,"subscriptionType":"pro"}'`)
		writeSettings(t, settings)
		if got := a.Info().Login; got != want {
			t.Errorf("%s: Login = %q, want %q", settings, got, want)
		}
	}
}
