package api

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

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

func TestFallsBackOnceAndRemembers(t *testing.T) {
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		switch {
		case turn.Model != "m":
		case turn.Body.Get("response_format").Exists():
			return mock.Response{Status: 400, Text: "response_format is not available"}
		case len(turn.Tools) > 0:
			return mock.Response{Status: 400, Text: "m does not support tools"}
		}
		return answered
	})
	a := open(t, model.URL)
	for _, requests := range []int{3, 4} {
		if _, err := a.Run(t.Context(), session(t, agent.Find)); err != nil || len(model.Turns()) != requests {
			t.Fatalf("%d requests, want %d; %v", len(model.Turns()), requests, err)
		}
	}
	_, err := a.Run(t.Context(), session(t, agent.Fix))
	contract.WantFailure(t, err, agent.Failed, "--no-fix")

	s := session(t, agent.Find)
	s.Model = "better"
	if _, err := a.Run(t.Context(), s); err != nil || len(model.Turns()[4].Tools) == 0 {
		t.Errorf("another model lost its tools; %v", err)
	}
}

func TestAFallbackThatDidNotHelpIsForgotten(t *testing.T) {
	model := mock.Start(t, mock.Script(mock.Response{Status: 500, Text: "the grammar worker and its tools crashed"}))
	a := open(t, model.URL)
	for range 2 {
		_, err := a.Run(t.Context(), session(t, agent.Find))
		contract.WantFailure(t, err, agent.Failed, "crashed")
	}
	if turns := model.Turns(); len(turns) != 6 || turns[0].Body.Raw != turns[3].Body.Raw {
		t.Errorf("the second session did not start afresh, in %d requests", len(turns))
	}
}

func TestCutPrompt(t *testing.T) {
	for counted, cut := range map[int]bool{2000: true, 8192: true, 8000: false, 16000: false} {
		s := session(t, agent.Find)
		s.Prompt = strings.Repeat("12\t\t\tsum += prices[i]\n", 1500)
		model := mock.Start(t, mock.Script(mock.Response{Answer: contract.NoFindings, PromptTokens: counted}))
		reply, err := open(t, model.URL).Run(t.Context(), s)
		if cut {
			contract.WantFailure(t, err, agent.Overflow, "batch_lines")
		}
		if (err != nil) != cut || (reply.Text == "") != cut || reply.Usage.InputTokens != counted {
			t.Errorf("%d: got %+v, %v", counted, reply, err)
		}
	}
}

func TestHistoryCutAfterAToolCall(t *testing.T) {
	s := session(t, agent.Find)
	contract.WriteFile(t, s.Dir+"/a.go", strings.Repeat("sum += prices[i]\n", 1500))
	model := mock.Start(t, mock.Script(contract.Calls(contract.Call("read", "path", "a.go")), answered))
	_, err := open(t, model.URL).Run(t.Context(), s)
	contract.WantFailure(t, err, agent.Overflow, "batch_lines")
}

func TestCachedTokensCountOnce(t *testing.T) {
	for _, body := range []string{
		`{"usage":{"prompt_tokens":900,"prompt_tokens_details":{"cached_tokens":800}}}`,
		`{"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":800}}}`,
		`{"usage":{"prompt_tokens":900,"prompt_tokens_details":{"cached_tokens":800},"cache_read_input_tokens":800}}`,
		`{"usage":{"prompt_tokens":50,"cache_read_input_tokens":800,"cache_creation_input_tokens":50}}`,
		`{"usage":{"prompt_tokens":100},"timings":{"cache_n":800,"prompt_n":100}}`,
	} {
		if got := usageOf(gjson.Parse(body)).InputTokens; got != 900 {
			t.Errorf("%s: %d", body, got)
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

func TestReasoningIsSentBackUntilTheCostLimit(t *testing.T) {
	bodies := make(chan []byte, maxTurns)
	a := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		fmt.Fprint(w, `{"usage":{"cost":0.5},"choices":[{"message":{"reasoning_details":["signed"],"tool_calls":[{"extra_content":{"s":1},"function":{"name":"list"}}]}}]}`)
	}))
	s := session(t, agent.Find)
	s.MaxCost = 1
	reply, err := a.Run(t.Context(), s)
	contract.WantFailure(t, err, agent.Failed, "--max-cost")
	if len(bodies) != 2 || reply.Usage.Cost != 1 {
		t.Fatalf("%d requests cost %v", len(bodies), reply.Usage.Cost)
	}
	<-bodies
	second := <-bodies
	var got []string
	for _, path := range []string{"1.reasoning_details", "1.tool_calls.0.extra_content", "1.tool_calls.0.id", "2.tool_call_id", "2.content"} {
		got = append(got, gjson.GetBytes(second, "messages."+path).String())
	}
	if !slices.Equal(got, []string{`["signed"]`, `{"s":1}`, "call00002", "call00002", "a.go\n"}) {
		t.Errorf("the second request has %q", got)
	}
}
