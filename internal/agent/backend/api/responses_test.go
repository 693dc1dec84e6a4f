package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

const response = `{"status":"completed","error":null,"output":[%s]}`

func said(phase, text string) string {
	return fmt.Sprintf(`{"type":"message","role":"assistant","phase":%q,"content":[{"type":"output_text","text":%q}]}`, phase, text)
}

func TestResponsesCarryTheirOwnState(t *testing.T) {
	output := `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},` + said("commentary", "Looking.") +
		`,{"type":"function_call","id":"fc_1","call_id":"c1","name":"list","arguments":"{}"}`
	address, requests := replay(t, fmt.Sprintf(response, output), fmt.Sprintf(response, said("commentary", "{}")+","+said("final_answer", "ok")))
	s := session(t, agent.Find)
	s.Effort = "High"
	if reply, err := openAs(t, openAI, address).Run(t.Context(), s); err != nil || reply.Text != "ok" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	<-requests
	second := <-requests
	got := second.Get(`[store,include,reasoning,tools.0.type,tools.0.name,tools.0.strict]`).Raw
	if got != `[false,["reasoning.encrypted_content"],{"effort":"high"},"function","read",false]` {
		t.Errorf("the request has %s", got)
	}
	if got := second.Get("input").Raw; !strings.HasSuffix(got, output+`,{"type":"function_call_output","call_id":"c1","output":"a.go\n"}]`) {
		t.Errorf("the input is %s", got)
	}
}

func TestMovesToResponsesWhenTold(t *testing.T) {
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		if turn.Body.Get("messages").Exists() {
			return mock.Response{Status: 400, Text: "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. " +
				"To use function tools, use /v1/responses or set reasoning_effort to 'none'."}
		}
		return mock.Script(contract.Calls(contract.Call("list")), answered)(turn)
	})
	a := open(t, model.URL)
	for _, requests := range []int{3, 5} {
		if reply, err := a.Run(t.Context(), session(t, agent.Fix)); err != nil || reply.NoTools || len(model.Turns()) != requests {
			t.Fatalf("%d requests, want %d; %+v, %v", len(model.Turns()), requests, reply, err)
		}
	}
}

func TestResponsesOfAPlainModel(t *testing.T) {
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		switch {
		case turn.Body.Get("include").Exists():
			return mock.Response{Status: 400, Text: "Encrypted content is not supported with this model."}
		case len(turn.Tools) > 0:
			return mock.Response{Status: 400, Text: "m does not support tools"}
		}
		return answered
	})
	if _, err := openAs(t, openAI, model.URL).Run(t.Context(), session(t, agent.Find)); err != nil {
		t.Fatal(err)
	}
	if got := model.Turns()[2].Body.Get("text.format.[type,name,strict,schema.type]").Raw; got != `["json_schema","answer",true,"object"]` {
		t.Errorf("the format is %s", got)
	}
}

func TestResponsesThatAreNoAnswer(t *testing.T) {
	incomplete := `{"status":"incomplete","incomplete_details":{"reason":%q},"output":[` + said("", "ok") + `]}`
	for _, c := range []struct {
		body, says string
		kind       agent.Kind
	}{
		{fmt.Sprintf(response, `{"type":"message","content":[{"type":"refusal","refusal":"not that"}]}`), "not that", agent.Refused},
		{fmt.Sprintf(response, said("commentary", "Looking.")), "empty", agent.Failed},
		{fmt.Sprintf(incomplete, "max_output_tokens"), "cut off", agent.Failed},
		{fmt.Sprintf(incomplete, "content_filter"), "declined", agent.Refused},
		{fmt.Sprintf(incomplete, "max_messages"), "broke off", agent.Failed},
		{`{"status":"failed","error":{"code":"rate_limit_exceeded","message":"wait"},"output":[]}`, "wait", agent.Throttled},
	} {
		address, _ := replay(t, c.body)
		_, err := openAs(t, openAI, address).Run(t.Context(), session(t, agent.Find))
		contract.WantFailure(t, err, c.kind, c.says)
	}
}
