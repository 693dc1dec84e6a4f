package api

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

// usageOf returns what one response consumed, in either format. Most servers count
// cached tokens among the prompt's, and some report them apart.
func usageOf(body gjson.Result) agent.Usage {
	count := func(path string) int { return program.Tokens(body.Get(path)) }
	input := cmp.Or(count("usage.prompt_tokens"), count("usage.input_tokens"))
	cached := cmp.Or(count("usage.prompt_tokens_details.cached_tokens"), count("usage.input_tokens_details.cached_tokens"))
	switch {
	case cached > input:
		input += cached
	case !body.Get("usage.prompt_tokens_details").IsObject():
		input += count("usage.cache_read_input_tokens") + count("usage.cache_creation_input_tokens")
	}
	return agent.Usage{
		InputTokens:  max(input, count("timings.cache_n")+count("timings.prompt_n")), // llama.cpp
		CachedTokens: max(cached, count("usage.cache_read_input_tokens"), count("usage.prompt_cache_hit_tokens"), count("timings.cache_n")),
		OutputTokens: cmp.Or(count("usage.completion_tokens"), count("usage.output_tokens")),
		Cost:         costOf(body.Get("usage")),
	}
}

// costOf adds what the user's own key was charged behind OpenRouter, whose cost is then only
// its fee. On other requests it names the provider's charge too, as a part of its own.
func costOf(usage gjson.Result) float64 {
	cost, upstream := max(0, usage.Get("cost").Float()), max(0, usage.Get("cost_details.upstream_inference_cost").Float())
	if byok := usage.Get("is_byok"); byok.Bool() || !byok.Exists() && upstream > cost {
		return cost + upstream
	}
	return cost
}
