package api

import (
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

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
	model := mock.Start(t, mock.Script(mock.Response{Status: 500, Text: "the worker crashed, and does not support tools"}))
	a := open(t, model.URL)
	for range 2 {
		_, err := a.Run(t.Context(), session(t, agent.Find))
		contract.WantFailure(t, err, agent.Failed, "crashed")
	}
	if turns := model.Turns(); len(turns) != 4 || turns[0].Body.Raw != turns[2].Body.Raw {
		t.Errorf("the second session did not start afresh, in %d requests", len(turns))
	}
}

func TestToolsGoOnlyIfTheyCannotBeUsed(t *testing.T) {
	for words, dropped := range map[string]bool{
		`gemma:2b does not support tools`: true,
		`"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`: true,
		`No endpoints found that support tool use. Try disabling "read".`:                        true,
		`tools param requires --jinja flag`:                                                      true,
		"`tool calling` is not supported with this model":                                        true,
		wrapped(`{"message":"m does not support function calling"}`):                             true,

		`Function calling with a response mime type: 'application/json' is unsupported`: false,
		`Function tools with reasoning_effort are not supported for m`:                  false,
		`m does not support tools with thinking`:                                        false,
		`tools are not supported when streaming`:                                        false,
		`Failed to call a function. Please adjust your prompt. (tool_use_failed)`:       false,
		`error parsing tool call: unexpected end of JSON input`:                         false,
	} {
		model := mock.Start(t, func(turn mock.Turn) mock.Response {
			if len(turn.Tools) > 0 {
				return mock.Response{Status: 400, Text: words}
			}
			return answered
		})
		reply, err := open(t, model.URL).Run(t.Context(), session(t, agent.Find))
		if reply.NoTools != dropped || (err == nil) != dropped {
			t.Errorf("%s: got %+v, %v", words, reply, err)
		}
	}
}
