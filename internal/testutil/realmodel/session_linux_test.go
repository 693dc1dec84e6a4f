//go:build agents

package realmodel

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api"
)

// ask holds a session that names no model. It also returns what the agent said that it was doing.
func ask(t *testing.T, address, prompt string, files map[string]string) (reply agent.Reply, steps []string, err error) {
	t.Helper()
	t.Setenv(keyVariable, "")
	a, err := api.New(address + "/v1")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	reply, err = a.Run(ctx, agent.Session{
		Task:   agent.Task{Role: agent.Find, Schema: json.RawMessage(`{"type": "object"}`)},
		Prompt: prompt, Dir: folder(t, files), Activity: func(step string) { steps = append(steps, step) },
	})
	return reply, steps, err
}

func TestAnswerDependsOnTheFileThatWasRead(t *testing.T) {
	const yellow, red = `{"colour": "yellow"}`, `{"colour": "red"}`
	address := serve(t, model{call("list", "."), []rule{{"fruit.txt", call("read", "fruit.txt")}, {"banana", yellow}, {"cherry", red}}})
	for fruit, want := range map[string]string{"banana": yellow, "cherry": red} {
		reply, steps, err := ask(t, address, "What colour is it?", map[string]string{"fruit.txt": "It is a " + fruit + ".\n"})
		if err != nil || reply.Text != want || reply.NoTools || !slices.Equal(steps, []string{"list .", "read fruit.txt"}) {
			t.Errorf("%s: got %+v after %q, %v", fruit, reply, steps, err)
		}
		if reply.Usage.OutputTokens != 3*tokensInReply {
			t.Errorf("%s: three turns used %+v", fruit, reply.Usage)
		}
	}
}

const tokensInReply = 2 // itself, and the end of the turn

func TestUsageIsTheServersCount(t *testing.T) {
	address := serve(t, model{first: clean})
	prompt := strings.Repeat("a", 1000)
	short, _, err := ask(t, address, prompt, nil)
	must(t, err)
	if u := short.Usage; u.InputTokens <= len(prompt) || u.CachedTokens != 0 || u.OutputTokens != tokensInReply || u.Cost != 0 {
		t.Errorf("the first session used %+v", u)
	}
	long, _, err := ask(t, address, prompt+strings.Repeat("b", 300), nil)
	must(t, err)
	if u := long.Usage; u.InputTokens != short.Usage.InputTokens+300 || u.CachedTokens < len(prompt) || u.CachedTokens >= short.Usage.InputTokens {
		t.Errorf("300 tokens more than %+v used %+v", short.Usage, u)
	}
}

func TestOverflow(t *testing.T) {
	address := serve(t, model{call("read", "a.txt"), []rule{{"banana", clean}}}, "--ctx-size", "4096")
	long := strings.Repeat("some words\n", 500)
	for _, c := range []struct {
		name, prompt, file string
		overflows          bool
	}{
		{"by the prompt", long, "banana", true},
		{"by a tool's result", "Read it.", long + "banana", true},
		{"not at all", "Read it.", "banana", false},
	} {
		reply, _, err := ask(t, address, c.prompt, map[string]string{"a.txt": c.file})
		e, _ := errors.AsType[*agent.Error](err)
		if c.overflows && (e == nil || e.Kind != agent.Overflow) || !c.overflows && (err != nil || reply.Text != clean) {
			t.Errorf("%s: got %+v, %#v", c.name, reply, err)
		}
	}
}
