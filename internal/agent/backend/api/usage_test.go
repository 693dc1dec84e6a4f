package api

import (
	"context"
	"errors"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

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

func TestCostLimitHolds(t *testing.T) {
	for _, halfADollar := range []string{
		`{"cost":0.5}`,
		`{"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}}`,
		`{"cost":0.5,"cost_details":{"upstream_inference_cost":0.5}}`,
		`{"cost":0,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}}`,
		`{"cost":0.125,"is_byok":true,"cost_details":{"upstream_inference_cost":0.375}}`,
		`{"cost":0.125,"cost_details":{"upstream_inference_cost":0.375}}`,
	} {
		address, requests := replay(t, `{"usage":`+halfADollar+`,"choices":[{"message":{"tool_calls":[{"function":{"name":"list"}}]}}]}`)
		s := session(t, agent.Find)
		s.MaxCost = 1
		reply, err := open(t, address).Run(t.Context(), s)
		contract.WantFailure(t, err, agent.Failed, "--max-cost")
		if len(requests) != 2 || reply.Usage.Cost != 1 {
			t.Errorf("%s: %d requests cost %v", halfADollar, len(requests), reply.Usage.Cost)
		}
	}
}

func TestStoppedSessionKeepsItsUsage(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		if turn.Step == 0 {
			return contract.Calls(contract.Call("list"))
		}
		stop()
		return mock.Response{Hang: true}
	})
	reply, err := open(t, model.URL).Run(ctx, session(t, agent.Find))
	if !errors.Is(err, context.Canceled) || reply.Usage != (agent.Usage{InputTokens: mock.InputTokens, OutputTokens: mock.OutputTokens}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}
