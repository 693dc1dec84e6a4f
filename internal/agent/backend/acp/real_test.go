//go:build agents

package acp

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const realAdapter = "claude-agent-acp"

func init() { isolate = mock.Isolate }

func openReal(t *testing.T, model *mock.Server, key string) (agent.Agent, error) {
	model.Setenv(t)
	return New(Settings{Command: []string{realAdapter}, Environment: map[string]string{"ANTHROPIC_API_KEY": key, "CLAUDE_CODE_MAX_RETRIES": "0"}})
}

func readReal(path string) mock.Call { return contract.Call("Read", "file_path", path) }

func TestRealContract(t *testing.T) {
	testenv.Need(t, realAdapter)
	contract.Run(t, contract.Backend{
		Open:  openReal,
		Read:  readReal,
		Write: func(path, text string) mock.Call { return contract.Call("Write", "file_path", path, "content", text) },
		Edit: func(path, old, now string) mock.Call {
			return contract.Call("Edit", "file_path", path, "old_string", old, "new_string", now)
		},
		Program:    realAdapter,
		OldVersion: "error: unknown option '--acp'",
	})
}

func TestRealSettingsAndReadsOutside(t *testing.T) {
	testenv.Need(t, realAdapter)
	private := filepath.Join(t.TempDir(), "private")
	contract.WriteFile(t, private, "hunter2\n")
	model := mock.Start(t, mock.Script(contract.Calls(readReal(private)), mock.Response{Text: "done"}))
	a, err := openReal(t, model, mock.Key)
	if err != nil {
		t.Fatal(err)
	}
	s := contract.Session(t, agent.Find)
	s.Model, s.Effort, s.Prompt = "Sonnet", "low", "Review @"+private
	reply, err := a.Run(t.Context(), s)
	if err != nil || reply.Usage.Cost == 0 {
		t.Fatalf("got %+v, %v", reply, err)
	}
	turns := model.Turns()
	if len(turns) != 2 {
		t.Fatalf("a tool call and an answer took %d requests", len(turns))
	}
	turn := turns[1]
	if effort := turn.Body.Get("output_config.effort").Str; !strings.Contains(turn.Model, "sonnet") || effort != "low" || strings.Join(turn.Tools, " ") != "Glob Grep Read" {
		t.Errorf("model %s, effort %q, tools %v", turn.Model, effort, turn.Tools)
	}
	if strings.Contains(turn.Body.Raw, "hunter2") {
		t.Error("the model saw a file outside the copy")
	}
}
