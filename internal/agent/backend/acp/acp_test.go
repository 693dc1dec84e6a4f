//go:build unix

package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const small = "small-agent"

var answered = mock.Response{Answer: contract.NoFindings}

func install(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	contract.Fake(t, small, "exec "+proc.Join([]string{self, "agent"}))
}

func openSmall(s Settings, model *mock.Server, key string) (agent.Agent, error) {
	a, err := Open(small)
	if err != nil {
		return nil, err
	}
	s.Environment = map[string]string{"MODEL_URL": model.URL, "MODEL_KEY": key}
	return Configure(a, s)
}

// hold runs a session with the small agent, and returns the model's last request too.
func hold(t *testing.T, settings Settings, s agent.Session, script ...mock.Response) (reply agent.Reply, last mock.Turn, err error) {
	t.Helper()
	install(t)
	model := mock.Start(t, mock.Script(script...))
	a, err := openSmall(settings, model, mock.Key)
	if err != nil {
		t.Fatal(err)
	}
	reply, err = a.Run(t.Context(), s)
	if turns := model.Turns(); len(turns) > 0 {
		last = turns[len(turns)-1]
	}
	return reply, last, err
}

func TestContract(t *testing.T) {
	install(t)
	write := func(path, text string) mock.Call { return contract.Call("write", "path", path, "content", text) }
	contract.Run(t, contract.Backend{
		Open: func(_ *testing.T, model *mock.Server, key string) (agent.Agent, error) {
			return openSmall(Settings{}, model, key)
		},
		Read:       func(path string) mock.Call { return contract.Call("read", "path", path) },
		Write:      write,
		Edit:       func(path, _, now string) mock.Call { return write(path, now+"\n") },
		Program:    small,
		OldVersion: "Unknown argument: acp",
	})
}

func TestSettings(t *testing.T) {
	for _, c := range []struct {
		role                      agent.Role
		auth, mode, model, effort string
		kind                      agent.Kind
		want                      string
	}{
		{role: agent.Find, want: `["read-only"]`},
		{role: agent.Fix, want: `["default"]`},
		{auth: "api-key", mode: "YOLO", model: "big", effort: "High", want: `["api-key"]["yolo"]["llm","x/big"]["depth","high"]`},
		{auth: "oauth", kind: agent.Unusable, want: "api-key, broken"},
		{auth: "broken", kind: agent.Login, want: "no browser"},
		{mode: "plan", kind: agent.Unusable, want: "yolo, default, read-only"},
		{model: "huge", kind: agent.Unusable, want: "small, x/big"},
		{effort: "max", kind: agent.Unusable, want: "low, high"},
	} {
		s := contract.Session(t, c.role)
		s.Model, s.Effort = c.model, c.effort
		_, last, err := hold(t, Settings{AuthMethod: c.auth, Mode: c.mode}, s, answered)
		if c.kind != "" {
			contract.WantFailure(t, err, c.kind, c.want)
			c.want, err = "", nil // the model must not have been asked
		}
		if err != nil || last.System != c.want {
			t.Errorf("%+v: the agent was given %s; %v", c, last.System, err)
		}
	}
}

func TestPermissionsGoByRole(t *testing.T) {
	for role, want := range map[agent.Role]string{agent.Find: "yes no no no no no no no no no", agent.Fix: "yes no no yes yes no no no no no"} {
		s, outside := contract.Session(t, role), t.TempDir()
		if err := os.Symlink(outside, filepath.Join(s.Dir, "link")); err != nil {
			t.Fatal(err)
		}
		var calls []mock.Call
		for _, ask := range [][2]string{
			{"read", "a.go"}, {"read", outside}, {"search", "~/x"}, {"edit", s.Dir + "/new/b.go"}, {"delete", "a.go"},
			{"edit", "link/b.go"}, {"edit", ".git/config"}, {"execute", "a.go"}, {"fetch", ""}, {"switch_mode", ""},
		} {
			calls = append(calls, contract.Call("ask-"+ask[0], "path", ask[1]))
		}
		_, last, err := hold(t, Settings{}, s, contract.Calls(calls...), answered)
		var got []string
		for _, r := range last.Results {
			got = append(got, r.Text)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", role, got, err)
		}
	}
}

func TestReads(t *testing.T) {
	s, private := contract.Session(t, agent.Find), filepath.Join(t.TempDir(), "private")
	contract.WriteFile(t, private, "hunter2")
	contract.WriteFile(t, filepath.Join(s.Dir, "a.go"), "1\r\n2\r\n3\r\n")
	reply, last, err := hold(t, Settings{}, s, contract.Calls(
		mock.Call{Tool: "read", Input: object{"path": "a.go", "line": 2, "limit": 1}},
		mock.Call{Tool: "read", Input: object{"path": "a.go", "line": 9}},
		contract.Call("read", "path", private), contract.Call("read", "path", "missing"),
	), answered)
	if r := last.Results; err != nil || r[0].Text != "2\r\n" || r[1].Text != "" || !strings.Contains(r[2].Text, "outside") || !strings.Contains(r[3].Text, "-32002") {
		t.Errorf("got %+v, %v", r, err)
	}
	if reply.Usage.Cost != 2 {
		t.Errorf("running totals of 1 and 2 dollars came to %v", reply.Usage.Cost)
	}
}

func TestABurstOfChunksArrivesWhole(t *testing.T) {
	text := strings.Repeat("line\n", 5000)
	if reply, _, err := hold(t, Settings{}, contract.Session(t, agent.Find), mock.Response{Text: text}); err != nil || reply.Text != text {
		t.Errorf("got %d bytes, %v", len(reply.Text), err)
	}
}

func TestAgentsThatExitRightAfterTheirResponse(t *testing.T) {
	say := func(id int, result string) string {
		return fmt.Sprintf(`read -r line; echo '{"jsonrpc":"2.0","id":%d,"result":%s}'; `, id, result)
	}
	start := say(1, `{"protocolVersion":1}`) + say(2, `{"sessionId":"s"}`) +
		`echo '{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"ok"}}}}'; `
	t.Chdir(t.TempDir())
	for script, kind := range map[string]agent.Kind{
		start + say(3, `{"stopReason":"end_turn"}`):          "",
		start + say(3, `{"stopReason":"cancelled"}`):         agent.Failed,
		start + say(3, `{"stopReason":"max_turn_requests"}`): agent.Failed,
		start + say(3, `{}`):                                 agent.Failed,
		start:                                                agent.Failed,
		say(1, `{"protocolVersion":99}`):                     agent.Unusable,
	} {
		contract.WriteFile(t, "agent.sh", script)
		a, err := Open("sh ./agent.sh")
		if err != nil {
			t.Fatal(err)
		}
		if reply, err := a.Run(t.Context(), contract.Session(t, agent.Find)); kind != "" {
			contract.WantFailure(t, err, kind, "")
		} else if err != nil || reply.Text != "ok" {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, s := range []Settings{{}, {Command: []string{"sh"}, Environment: map[string]string{"KEY=hunter2": ""}}} {
		if _, err := New(s); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", s, err)
		}
	}
}

func TestTokensCountOnce(t *testing.T) {
	for _, u := range []sdk.Usage{
		{InputTokens: 100, OutputTokens: 30, CachedReadTokens: new(int64(60)), ThoughtTokens: new(int64(10)), TotalTokens: 130},
		{InputTokens: 40, OutputTokens: 20, CachedReadTokens: new(int64(60)), ThoughtTokens: new(int64(10)), TotalTokens: 130},
	} {
		if got := tokens(&u); got.InputTokens != 100 || got.OutputTokens != 30 {
			t.Errorf("%+v: %d and %d", u, got.InputTokens, got.OutputTokens)
		}
	}
}
