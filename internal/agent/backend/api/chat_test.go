package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

func TestRequest(t *testing.T) {
	model := mock.Start(t, mock.Script(answered))
	for i, role := range []agent.Role{agent.Referee, agent.Fix} {
		s := session(t, role)
		s.Effort = "High"
		if _, err := open(t, model.URL).Run(t.Context(), s); err != nil {
			t.Fatal(err)
		}
		turn := model.Turns()[i]
		got := fmt.Sprint(turn.Tools, turn.Body.Get(`[model,reasoning_effort,response_format.json_schema.schema.required]`))
		if want := []string{`[list read search] ["m","high"]`, `[delete edit list read search write] ["m","high"]`}[i]; got != want || turn.Key != mock.Key {
			t.Errorf("%s: got %s with the key %q", role, got, turn.Key)
		}
	}
}

func TestLoopIsBounded(t *testing.T) {
	model := mock.Start(t, mock.Script(contract.Calls(contract.Call("list"))))
	_, err := open(t, model.URL).Run(t.Context(), session(t, agent.Find))
	contract.WantFailure(t, err, agent.Failed, "no answer after")
	if turns := model.Turns(); len(turns) != maxTurns || !strings.HasSuffix(turns[maxTurns-1].Prompt, lastTurn) {
		t.Errorf("%d requests, or no warning in the last", len(turns))
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	for _, members := range []string{`"reasoning_content":""`, `"reasoning_content":"hm"`, `"reasoning":"hm"`, `"reasoning_details":["signed"]`} {
		address, requests := replay(t,
			`{"choices":[{"message":{"content":"",`+members+`,"tool_calls":[{"extra_content":{"s":1},"function":{"name":"list"}}]}}]}`,
			fmt.Sprintf(completion, "ok"))
		if _, err := open(t, address).Run(t.Context(), session(t, agent.Find)); err != nil {
			t.Fatal(err)
		}
		<-requests
		want := `{"content":"",` + members + `,"role":"assistant","tool_calls":[{"extra_content":{"s":1},` +
			`"function":{"arguments":"{}","name":"list"},"id":"call00000","type":"function"}]},` +
			`{"content":"a.go\n","role":"tool","tool_call_id":"call00000"}]`
		if got := (<-requests).Get(`messages|@pretty:{"sortKeys":true}|@ugly`).Raw; !strings.HasSuffix(got, want) {
			t.Errorf("got %s\nwant it to end in %s", got, want)
		}
	}
}

func TestACallThatWasNotRunFailsTheSession(t *testing.T) {
	const clean = "\n" + `{"findings": []}`
	for text, fails := range map[string]bool{
		`<tool_call>{"name":"read","arguments":{"path":"a.go"}}</tool_call>` + clean: true,
		"I will look.</think><tool_call>\n<function=read>" + clean:                   true,
		"<function=search><parameter=pattern>x</parameter></function>" + clean:       true,
		`[TOOL_CALLS]read[ARGS]{"path":"a.go"}` + clean:                              true,
		`<|START_ACTION|>[{"tool_name":"list"}]<|END_ACTION|>` + clean:               true,
		`{"findings": [{"snippet": "x = '<tool_call>{'"}]}`:                          false,
		"The parser handles the <tool_call> tag, and `<tool_call>{`." + clean:        false,
	} {
		address, _ := replay(t, fmt.Sprintf(completion, text))
		_, err := open(t, address).Run(t.Context(), session(t, agent.Find))
		if fails {
			contract.WantFailure(t, err, agent.Failed, "--tool-call-parser")
		} else if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnIncompleteMessageIsNoAnswer(t *testing.T) {
	address, _ := replay(t, `{"status":"completed","output":[{"type":"message","status":"incomplete","content":[{"type":"output_text","text":"ok"}]}]}`)
	_, err := openAs(t, openAI, address).Run(t.Context(), session(t, agent.Find))
	contract.WantFailure(t, err, agent.Failed, "broke off")
}
