package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/proc"
)

const maxActivity = 100

// A stream gathers what matters from the events of one session.
type stream struct {
	dir      string
	activity func(string)        // may be nil
	mask     func(string) string // removes secrets

	result   gjson.Result    // the closing event
	results  int             // how many of those came
	apiError string          // the class of error on the last assistant event
	limited  bool            // a subscription limit turned a request down
	resetAt  time.Time       // when that limit ends
	message  string          // the id of the last message counted in usage
	usage    agent.Usage     // so far, for a session that never closes
	log      proc.TailBuffer // activity, and lines that are no events
}

// read takes one line of output. Unknown events are ignored, as new versions add them.
func (s *stream) read(line []byte) {
	// Unlike gjson's check, this one limits the depth of nesting.
	if !json.Valid(line) {
		fmt.Fprintf(&s.log, "%.2000s\n", line)
		return
	}
	event := gjson.ParseBytes(line)
	switch event.Get("type").Str {
	case "assistant":
		s.apiError = event.Get("error").Str
		s.readMessage(event.Get("message"))
	case "system":
		if event.Get("subtype").Str == "api_retry" {
			s.tell("Retrying after " + cmp.Or(event.Get("error").Str, "an error"))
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
	for _, call := range message.Get(`content.#(type=="tool_use")#`).Array() {
		tool, input := call.Get("name").Str, call.Get("input")
		if tool == "StructuredOutput" {
			s.tell("Answering")
			continue
		}
		target := cmp.Or(input.Get("file_path").Str, input.Get("pattern").Str)
		if rel, err := filepath.Rel(s.dir, target); err == nil && filepath.IsLocal(rel) {
			target = filepath.ToSlash(rel)
		}
		s.tell(tool + " " + target)
	}
}

func (s *stream) tell(activity string) {
	activity = fmt.Sprintf("%.*s", maxActivity, strings.Join(strings.Fields(s.mask(activity)), " "))
	fmt.Fprintln(&s.log, activity)
	if s.activity != nil {
		s.activity(activity)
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
	count := func(key string) int { return int(min(max(usage.Get(key).Int(), 0), 1<<29)) }
	return agent.Usage{
		InputTokens:  count("input_tokens") + count("cache_read_input_tokens") + count("cache_creation_input_tokens"),
		OutputTokens: count("output_tokens"),
	}
}
