//go:build unix

package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// TestMain lets the test binary stand in for a user's own agent.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "agent" {
		os.Exit(ownAgent(os.Args[2]))
	}
	m.Run()
}

// ownAgent follows the protocol, with a chat model and tools that nothing restrains.
func ownAgent(address string) (exit int) {
	prompt, _ := io.ReadAll(os.Stdin)
	messages := []any{map[string]string{"role": "user", "content": string(prompt)}}
	for {
		request, _ := json.Marshal(map[string]any{"messages": messages})
		response, err := http.Post(address+"/v1/chat/completions", "application/json", bytes.NewReader(request))
		if err != nil {
			return 1
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if problem := gjson.GetBytes(body, "error"); problem.Exists() {
			fmt.Fprintln(os.Stderr, problem.Get("message"))
			if problem.Get("code").Str == "insufficient_quota" {
				return exitDenied
			}
			return cmp.Or(map[int]int{401: exitDenied, 429: exitThrottled}[response.StatusCode], 1)
		}
		message := gjson.GetBytes(body, "choices.0.message")
		if !message.Get("tool_calls").Exists() {
			fmt.Print(message.Get("content"))
			return 0
		}
		messages = append(messages, message.Value())
		for _, arguments := range message.Get("tool_calls.#.function.arguments").Array() {
			path, text := gjson.Get(arguments.Str, "path").Str, gjson.Get(arguments.Str, "text")
			if text.Exists() && errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text.Str), 0o600)) != nil {
				return 1
			}
			data, _ := os.ReadFile(path)
			messages = append(messages, map[string]string{"role": "tool", "content": string(data)})
		}
	}
}

func TestContract(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	contract.Fake(t, "own-agent", "exec "+proc.Join([]string{self})+` agent "$@"`)
	const untold = "the protocol has no way to tell this"
	contract.Run(t, contract.Backend{
		Open: func(t *testing.T, model *mock.Server, key string) (agent.Agent, error) {
			t.Setenv("OWN_API_KEY", key)
			return New("own-agent " + model.URL)
		},
		Read:          func(path string) mock.Call { return contract.Call("file", "path", path) },
		Write:         func(path, text string) mock.Call { return contract.Call("file", "path", path, "text", text) },
		Edit:          func(path, _, now string) mock.Call { return contract.Call("file", "path", path, "text", now+"\n") },
		Program:       "own-agent",
		WritesUnasked: true,
		Inapplicable: map[string]string{
			"edits are confined":   "the command runs with the user's rights",
			"old version":          "bugbot adds no flag to the command",
			"words outlive a stop": "whatever the command has printed is kept, and when it prints is up to the command",
			"usage and activity":   untold, "overflow": untold, "refusal": untold, "cut off": untold,
		},
	})
}
