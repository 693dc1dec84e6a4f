package api

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

func TestCacheFieldsSuitTheEndpoint(t *testing.T) {
	for _, tt := range []struct{ host, model, want string }{
		{openRouter, "anthropic/claude-sonnet-4.5", "cache_control"},
		{openRouter, "openai/gpt-5.6", ""},
		{openAI, "gpt-5.5", "prompt_cache_key"},
		{openAI, "gpt-5.6-sol", "prompt_cache_key prompt_cache_breakpoint"},
		{"localhost", "qwen-claude-distilled", ""},
	} {
		model, s := mock.Start(t, mock.Script(answered)), session(t, agent.Find)
		s.Model, s.Prompt, s.Shared = tt.model, "code angle", 5
		if _, err := openAs(t, tt.host, model.URL).Run(t.Context(), s); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, field := range []string{"cache_control", "prompt_cache_key", "prompt_cache_breakpoint"} {
			if strings.Contains(model.Turns()[0].Body.Raw, field) {
				got = append(got, field)
			}
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}

func TestGoesWithoutARefusedMark(t *testing.T) {
	model := mock.Start(t, func(turn mock.Turn) mock.Response {
		if turn.Body.Get("messages.0.content").IsArray() {
			return mock.Response{Status: 422, Text: "Input should be a valid string"}
		}
		return answered
	})
	a, s := open(t, model.URL), session(t, agent.Find)
	s.Model, s.Prompt, s.Shared = "claude-x", "code angle", 5
	for _, requests := range []int{2, 3} {
		if _, err := a.Run(t.Context(), s); err != nil || len(model.Turns()) != requests {
			t.Fatalf("%d requests, want %d; %v", len(model.Turns()), requests, err)
		}
	}
}

func TestCachedTokens(t *testing.T) {
	for _, body := range []string{
		`{"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":80}}}`,
		`{"usage":{"prompt_tokens":15,"cache_read_input_tokens":80,"cache_creation_input_tokens":5}}`,
		`{"usage":{"prompt_tokens":100,"prompt_cache_hit_tokens":80}}`,
		`{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":80}}}`,
		`{"timings":{"cache_n":80,"prompt_n":20}}`,
	} {
		if got := usageOf(gjson.Parse(body)); got != (agent.Usage{InputTokens: 100, CachedTokens: 80}) {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}
