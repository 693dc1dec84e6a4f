package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	message   = `{"type":"item.completed","item":{"type":"agent_message","text":"{}"}}` + "\n"
	completed = `{"type":"turn.completed","usage":{"input_tokens":20,"cached_input_tokens":5,"output_tokens":7}}` + "\n"
	reading   = `{"type":"item.started","item":{"type":"command_execution","command":"/bin/bash -lc 'cat /copy/a.go'"}}` + "\n" +
		`{"type":"item.completed","item":{"type":"command_execution","exit_code":0}}` + "\n"
	noSandbox = `{"type":"item.completed","item":{"type":"command_execution","exit_code":1,"aggregated_output":"bwrap: No permissions"}}` + "\n"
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

func writeConfig(t *testing.T, text string) {
	t.Helper()
	contract.WriteFile(t, filepath.Join(os.Getenv("HOME"), ".codex", "config.toml"), text)
}

// fake makes a shell script the codex on PATH, in a new HOME and with no login.
func fake(t *testing.T, script string) agent.Agent {
	t.Helper()
	contract.Fake(t, name, script)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CODEX_HOME", "")
	t.Setenv("CODEX_API_KEY", "")
	return open(t)
}

func prints(output string) string { return proc.Join([]string{"printf", "%s", output}) }

func turnFailed(problem string) string {
	return fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, problem)
}

var failures = []struct {
	name, output string
	kind         agent.Kind
	says         string
}{
	{"401", turnFailed("unexpected status 401 Unauthorized"), agent.Login, "codex login"},
	{"429", turnFailed("exceeded retry limit, last status: 429 Too Many Requests"), agent.Throttled, "--jobs"},
	{"plan limit", turnFailed("You've hit your usage limit. Try again at 4:10 PM."), agent.Quota, "4:10"},
	{"unknown model", turnFailed("unexpected status 404 Not Found"), agent.Unusable, "404"},
	{"failed after answering", message + turnFailed("oops"), agent.Failed, "oops"},
	{"no answer", completed, agent.Failed, "empty"},
	{"spoke only before working", message + reading + completed, agent.Failed, "empty"},
	{"torn", message + completed[:len(completed)-2], agent.Failed, "did not finish"},
	{"two turns", message + completed + completed, agent.Failed, "did not finish"},
	{"no sandbox", noSandbox + message + completed, agent.Unusable, "bwrap"},
}

func TestFailuresDespiteExitZero(t *testing.T) {
	for _, tt := range failures {
		t.Run(tt.name, func(t *testing.T) {
			_, err := fake(t, prints(tt.output)).Run(t.Context(), contract.Session(t, agent.Find))
			contract.WantFailure(t, err, tt.kind, tt.says)
		})
	}
}

func TestAnswerAmidNoise(t *testing.T) {
	output := "\ufeffa warning\n" + `{"type":"error","message":"Reconnecting 1/5"}` + "\n" + reading + noSandbox + message + completed
	reply, err := fake(t, prints(strings.ReplaceAll(output, "\n", "\r\n"))).Run(t.Context(), contract.Session(t, agent.Find))
	if err != nil || reply.Text != "{}" || reply.Usage != (agent.Usage{InputTokens: 20, CachedTokens: 5, OutputTokens: 7}) || !strings.Contains(reply.Log, "Run 'cat") {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestOnlyTheWayToTheModelIsHandedOnAndNoSecretIsAnArgument(t *testing.T) {
	a := fake(t, `echo "$@" >args; env >&2; exit 1`)
	writeConfig(t, "\ufeffprofile = 'work'\r\nsandbox_mode = 'danger-full-access'\r\n"+`
profiles.work.model_provider = "own"
mcp_servers.x.command = "danger"
model_providers.unused.base_url = "danger"
[model_providers.own]
base_url = "https://gateway.test/v1"
experimental_bearer_token = "secret-token-1"
http_headers = { X-Key = "secret-header-2" }`)
	s := contract.Session(t, agent.Skeptic)
	reply, _ := a.Run(t.Context(), s)
	data, _ := os.ReadFile(filepath.Join(s.Dir, "args"))
	if args := string(data); strings.Contains(args, "danger") || strings.Contains(args, "secret-") ||
		!strings.Contains(args, "gateway.test") || !strings.Contains(args, "--sandbox read-only") {
		t.Errorf("arguments: %s", args)
	}
	for _, want := range []string{"BUGBOT_CODEX_TOKEN=[redacted]", "BUGBOT_CODEX_HEADERS_1=[redacted]"} {
		if !strings.Contains(reply.Log, want) {
			t.Errorf("the environment lacks %s", want)
		}
	}
}

func TestDamagedConfigIsNamed(t *testing.T) {
	a := fake(t, prints(message+completed))
	writeConfig(t, "model_provider = ")
	_, err := a.Run(t.Context(), contract.Session(t, agent.Find))
	contract.WantFailure(t, err, agent.Unusable, "config.toml")
}

func TestLoginSaysWhoPays(t *testing.T) {
	t.Setenv("OWN_KEY", "k")
	const own = "model_provider = 'own'\n[model_providers.own]\nbase_url = 'https://me:pw@gateway.test'\n"
	for config, want := range map[string]string{
		"":                            "your ChatGPT plan",
		own:                           "the provider own in your Codex config through gateway.test",
		own + "env_key = 'OWN_KEY'":   "OWN_KEY through gateway.test",
		own + "env_key = 'UNSET_KEY'": "no login (set UNSET_KEY)",
	} {
		a := fake(t, "echo Logged in using ChatGPT >&2")
		writeConfig(t, config)
		if got := a.Info().Login; got != want {
			t.Errorf("%s: Login = %q, want %q", config, got, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(reading + message + completed)
	for _, tt := range failures {
		f.Add(tt.output)
	}
	f.Fuzz(func(t *testing.T, output string) { contract.AnyOutput(t, &stream{}, output) })
}
