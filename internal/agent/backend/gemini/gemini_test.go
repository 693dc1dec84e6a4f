package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	message = `{"type":"message","role":"assistant","content":"{"}` + "\n" + `{"type":"message","role":"assistant","content":"}"}` + "\n"
	reading = `{"type":"tool_use","tool_name":"read_file","parameters":{"file_path":"a.go"}}` + "\n"
	success = `{"type":"result","status":"success","stats":{"input_tokens":20,"output_tokens":7,"total_tokens":30}}` + "\n"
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

// fake makes a shell script the gemini on PATH, in a new HOME and with no login.
func fake(t *testing.T, script string) agent.Agent {
	t.Helper()
	contract.Fake(t, name, script)
	for _, entry := range os.Environ() {
		if variable, _, _ := strings.Cut(entry, "="); strings.HasPrefix(variable, "GEMINI_") || strings.HasPrefix(variable, "GOOGLE_") || variable == "CLOUD_SHELL" {
			t.Setenv(variable, "") // to have it restored
			os.Unsetenv(variable)
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return open(t)
}

func prints(output string) string { return proc.Join([]string{"printf", "%s", output}) }

func failed(problem string) string {
	return fmt.Sprintf(`{"type":"result","status":"error","error":{"message":%q}}`, problem)
}

var failures = []struct {
	name, output string
	exit         int
	kind         agent.Kind
	says         string
}{
	{"logged out", "", 41, agent.Login, "sign in"},
	{"bad settings", "", 52, agent.Unusable, "set up"},
	{"turn cap", "", 53, agent.Failed, "turns"},
	{"401", failed("no"), 145, agent.Login, "GEMINI_API_KEY"},
	{"bad key", failed("API key not valid."), 144, agent.Login, "GEMINI_API_KEY"},
	{"503", failed("busy"), 247, agent.Throttled, "--jobs"},
	{"limit by the minute", failed("You exceeded your current quota. Please retry in 20s."), 173, agent.Throttled, "--jobs"},
	{"limit by the day", failed("You have exhausted your daily quota on this model."), 1, agent.Quota, "daily"},
	{"limit of 0", failed("Quota exceeded for metric: requests, limit: 0, model: pro. Please retry in 20s."), 173, agent.Quota, "limit: 0"},
	{"never asked", `{"type":"result","status":"success","stats":{"input_tokens":0}}`, 0, agent.Overflow, "batch_lines"},
	{"loop", message + `{"type":"error","severity":"warning","message":"Loop detected"}` + "\n" + success, 0, agent.Failed, "Loop"},
	{"spoke only before working", message + reading + success, 0, agent.Failed, "empty"},
	{"echo of the prompt", `{"type":"message","role":"user","content":"{}"}` + "\n" + success, 0, agent.Failed, "empty"},
	{"torn", message + success[:len(success)-2], 0, agent.Failed, "did not finish"},
	{"failed after its result", message + success, 1, agent.Failed, "status 1"},
}

func TestFailures(t *testing.T) {
	for _, tt := range failures {
		t.Run(tt.name, func(t *testing.T) {
			_, err := fake(t, fmt.Sprint(prints(tt.output), "; exit ", tt.exit)).Run(t.Context(), contract.Session(t, agent.Find))
			contract.WantFailure(t, err, tt.kind, tt.says)
		})
	}
}

func TestEndOfAQuotaIsTold(t *testing.T) {
	_, err := fake(t, prints(failed("Your quota will reset after 2h30m0s."))).Run(t.Context(), contract.Session(t, agent.Find))
	if wait := time.Until(contract.WantFailure(t, err, agent.Quota, "").RetryAt); wait.Round(time.Minute) != 150*time.Minute {
		t.Errorf("the wait is %v", wait)
	}
}

func TestAnswerAmidNoise(t *testing.T) {
	output := strings.ReplaceAll("\ufeffa warning\n"+message+reading+message+success, "\n", "\r\n")
	reply, err := fake(t, prints(output)).Run(t.Context(), contract.Session(t, agent.Find))
	want := agent.Reply{Text: "{}", Log: "a warning\nread_file a.go\n", Usage: agent.Usage{InputTokens: 20, OutputTokens: 10}}
	if err != nil || reply != want {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestStartsOutsideTheCopyAndOnlyEditingRolesMayWrite(t *testing.T) {
	a := fake(t, "pwd >&2; cat "+policyFile+" >&2; "+prints(message+success))
	for _, role := range []agent.Role{agent.Find, agent.Match, agent.Skeptic, agent.Referee, agent.Prove, agent.Fix, "new"} {
		s := contract.Session(t, role)
		reply, err := a.Run(t.Context(), s)
		folder, rules, _ := strings.Cut(reply.Log, "\n")
		if _, gone := os.Stat(folder); err != nil || gone == nil || strings.HasPrefix(folder, s.Dir) || strings.Contains(rules, "write_file") != role.Edits() {
			t.Errorf("%s: %v, in %s", role, err, reply.Log)
		}
	}
}

func TestKeyInTheUsersEnvFileIsNamedAndMasked(t *testing.T) {
	a := fake(t, "echo own-key-1234 >&2; exit 1")
	if login := a.Info().Login; !strings.HasPrefix(login, "no login") {
		t.Errorf("with nothing set up, Login = %q", login)
	}
	contract.WriteFile(t, filepath.Join(userFolder(), ".env"), "\ufeffexport GEMINI_API_KEY=\"own-key-1234\"\r\nGOOGLE_GEMINI_BASE_URL=https://gateway.test\r\n")
	reply, err := a.Run(t.Context(), contract.Session(t, agent.Find))
	if login := a.Info().Login; login != "GEMINI_API_KEY through gateway.test" || strings.Contains(fmt.Sprint(reply, err), "own-key") {
		t.Errorf("Login = %q; got %+v, %v", login, reply, err)
	}
	contract.WriteFile(t, filepath.Join(userFolder(), "settings.json"), "// mine\n"+`{"security":{"auth":{"selectedType":"oauth-personal"}}}`)
	if login := a.Info().Login; login != "your Google account" {
		t.Errorf("after signing in, Login = %q", login)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(reading + message + success)
	for _, tt := range failures {
		f.Add(tt.output)
	}
	f.Fuzz(func(t *testing.T, output string) { contract.AnyOutput(t, &stream{}, output) })
}
