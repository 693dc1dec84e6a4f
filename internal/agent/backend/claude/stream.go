package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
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
		s.usage.CachedTokens += u.CachedTokens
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
		CachedTokens: count("cache_read_input_tokens"),
		OutputTokens: count("output_tokens"),
	}
}

// Outcome takes neither exit status 0 nor the subtype "success" as proof of success.
func (s *stream) Outcome(exit int, stderr string) (agent.Reply, error) {
	text := s.result.Get("result").Str
	if answer := s.result.Get("structured_output"); answer.IsObject() {
		text = answer.Raw
	}
	reply, whole := s.Reply(text, stderr, s.spent())
	reason, stop := s.result.Get("terminal_reason").Str, s.result.Get("stop_reason").Str
	switch {
	case s.results == 0:
		return reply, cli.Unfinished(exit, s.Mask(stderr))
	case s.results > 1:
		return reply, failure.New(agent.Failed, "claude gave more than one result", "")
	case !whole:
		return reply, failure.TooLong(name)
	case stop == "refusal":
		return reply, failure.Of(agent.Refused, name, s.detail())
	case stop == "max_tokens", s.apiError == "max_output_tokens":
		return reply, failure.WithRemedy(failure.New(agent.Failed, "the answer of claude was cut off", ""),
			"Lower batch_lines in .bugbot.yaml, or raise CLAUDE_CODE_MAX_OUTPUT_TOKENS.")
	case stop == "model_context_window_exceeded", reason == "prompt_too_long", reason == "blocking_limit":
		return reply, failure.Of(agent.Overflow, name, s.detail())
	case s.result.Get("is_error").Type != gjson.False, s.result.Get("subtype").Str != "success",
		s.apiError != "", reason != "" && reason != "completed":
		return reply, s.reported()
	case exit != 0:
		return reply, cli.Unfinished(exit, s.Mask(stderr))
	case strings.TrimSpace(text) == "":
		return reply, failure.Empty(name, "")
	}
	return reply, nil
}

// detail is claude's own account of its failure.
func (s *stream) detail() string {
	return s.Mask(cmp.Or(s.result.Get("errors.0").Str, s.result.Get("result").Str, s.result.Get("terminal_reason").Str))
}

var kindOfAPIError = map[string]agent.Kind{
	"authentication_failed": agent.Login,
	"billing_error":         agent.Quota,
	"rate_limit":            agent.Throttled,
	"model_not_found":       agent.Unusable,
}

// reported classifies the failure that the closing event reports.
func (s *stream) reported() *agent.Error {
	switch s.result.Get("subtype").Str {
	case "error_max_budget_usd":
		return &agent.Error{Kind: agent.Failed, Message: "claude reached the cost limit before it answered", Remedy: "Raise --max-cost."}
	case "error_max_turns":
		return failure.New(agent.Failed, "claude had no answer after "+maxTurns+" turns", "")
	case "error_max_structured_output_retries":
		return failure.New(agent.Failed, "claude gave no answer of the required shape", s.detail())
	}
	kind := agent.Failed
	if s.result.Get("is_error").Bool() { // otherwise the text is the model's
		kind = failure.Classify(int(s.result.Get("api_error_status").Int()), s.detail())
	}
	if kind == agent.Failed {
		kind = cmp.Or(kindOfAPIError[s.apiError], kind)
	}
	if kind == agent.Throttled && s.limited && s.apiError == "rate_limit" {
		kind = agent.Quota
	}
	e := cli.Failure(kind, s.detail())
	switch {
	case kind == agent.Quota && s.limited:
		e.RetryAt = s.resetAt
	case kind == agent.Unusable:
		e.Remedy = "Check --model, and ANTHROPIC_BASE_URL if you use a gateway."
	}
	return e
}
