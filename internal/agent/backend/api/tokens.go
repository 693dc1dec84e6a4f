package api

import (
	"math/bits"
	"unicode"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

// usageOf returns what one response consumed. Most servers count cached tokens
// among the prompt's, and some report them apart.
func usageOf(body gjson.Result) agent.Usage {
	count := func(path string) int { return program.Tokens(body.Get(path)) }
	input, cached := count("usage.prompt_tokens"), count("usage.prompt_tokens_details.cached_tokens")
	switch {
	case cached > input:
		input += cached
	case !body.Get("usage.prompt_tokens_details").IsObject():
		input += count("usage.cache_read_input_tokens") + count("usage.cache_creation_input_tokens")
	}
	return agent.Usage{
		InputTokens:  max(input, count("timings.cache_n")+count("timings.prompt_n")), // llama.cpp
		CachedTokens: max(cached, count("usage.cache_read_input_tokens"), count("usage.prompt_cache_hit_tokens"), count("timings.cache_n")),
		OutputTokens: count("usage.completion_tokens"),
		Cost:         max(0, body.Get("usage.cost").Float()),
	}
}

// wasCut reports whether a server that counted this many tokens cannot have read all the messages.
func wasCut(counted int, messages []openai.ChatCompletionMessage) bool {
	const smallestWindow = 2048
	least := 0
	for _, m := range messages {
		least += leastTokens(m.Content)
	}
	// A prompt that is cut to fit counts exactly the size of the context window.
	fillsWindow := counted >= smallestWindow && bits.OnesCount(uint(counted)) == 1
	return counted < least || fillsWindow
}

// leastTokens is fewer than the tokens of text. Tokenizers split text where a run of
// letters or of digits ends, so each run takes one at least; a tenth is taken off for
// exceptions such as "it's".
func leastTokens(text string) int {
	const bytesPerToken = 5 // code takes 3 to 4
	var runs int
	var inWord, inNumber bool
	for _, r := range text {
		word, number := unicode.IsLetter(r) || unicode.IsMark(r), unicode.IsDigit(r)
		if word && !inWord || number && !inNumber {
			runs++
		}
		inWord, inNumber = word, number
	}
	return min(runs*9/10, len(text)/bytesPerToken)
}
