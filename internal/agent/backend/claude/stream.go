package claude

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
)

// A stream gathers what matters from the events of one session.
type stream struct {
	program.Journal

	result   gjson.Result // the closing event
	results  int          // how many of those came
	apiError string       // the class of error on the last assistant event
	limited  bool         // a subscription limit turned a request down
	resetAt  time.Time    // when that limit ends
	message  string       // the id of the last message counted in usage
	usage    agent.Usage  // so far, for a session that never closes
}

func (s *stream) Read(line []byte) {
	event := s.Event(line)
	switch event.Get("type").Str {
	case "assistant":
		s.apiError = event.Get("error").Str
		s.readMessage(event.Get("message"))
	case "system":
		if event.Get("subtype").Str == "api_retry" {
			s.Tell("Retrying after " + cmp.Or(event.Get("error").Str, "an error"))
		}
	case "rate_limit_event":
		info := event.Get("rate_limit_info")
		s.limited, s.resetAt = info.Get("status").Str == "rejected", time.Time{}
		if seconds := info.Get("resetsAt").Int(); seconds > 0 {
			s.resetAt = time.Unix(seconds, 0)
		}
	case "result":
		s.result = event
		s.results++
	}
}

func (s *stream) readMessage(message gjson.Result) {
	// Each block of a message is an event of its own, with the same usage.
	if id := message.Get("id").Str; id != s.message {
		u := tokens(message.Get("usage"))
		s.message = id
		s.usage.InputTokens += u.InputTokens
		s.usage.OutputTokens += u.OutputTokens
	}
	for _, text := range message.Get(`content.#(type=="text")#.text`).Array() {
		s.Say(text.Str + "\n")
	}
	for _, call := range message.Get(`content.#(type=="tool_use")#`).Array() {
		tool, input := call.Get("name").Str, call.Get("input")
		if tool == "StructuredOutput" {
			s.Tell("Answering")
			continue
		}
		s.TellTool(tool, cmp.Or(input.Get("file_path").Str, input.Get("pattern").Str))
	}
}

// spent returns claude's own totals if it lived to give them.
func (s *stream) spent() agent.Usage {
	if s.results == 0 {
		return s.usage
	}
	u := tokens(s.result.Get("usage"))
	if cost := s.result.Get("total_cost_usd").Num; cost > 0 && cost < 1e6 {
		u.Cost = cost
	}
	return u
}

func tokens(usage gjson.Result) agent.Usage {
	count := func(key string) int { return program.Tokens(usage.Get(key)) }
	return agent.Usage{
		InputTokens:  count("input_tokens") + count("cache_read_input_tokens") + count("cache_creation_input_tokens"),
		OutputTokens: count("output_tokens"),
	}
}
