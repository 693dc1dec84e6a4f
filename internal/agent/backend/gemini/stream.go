package gemini

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A stream gathers what matters from the events of one session.
type stream struct {
	program.Journal

	answer  strings.Builder // what the model has said since it last used a tool
	problem string          // the last error or warning; gemini stops at one and may still claim success
	result  gjson.Result    // the closing event
	results int             // how many of those came
}

func (s *stream) Read(line []byte) {
	switch event := s.Event(line); event.Get("type").Str {
	case "message":
		if event.Get("role").Str == "assistant" && s.answer.Len() <= program.MaxLine {
			s.answer.WriteString(event.Get("content").Str)
			s.Say(event.Get("content").Str)
		}
	case "tool_use":
		s.answer.Reset()
		input := event.Get("parameters")
		s.TellTool(event.Get("tool_name").Str, cmp.Or(input.Get("file_path").Str, input.Get("pattern").Str, input.Get("dir_path").Str))
	case "error":
		s.problem = cmp.Or(event.Get("message").Str, "an error")
	case "result":
		s.result = event
		s.results++
	}
}

// The exit statuses with a meaning of their own. Others are an HTTP status modulo 256.
const (
	exitLogin     = 41
	exitConfig    = 52
	exitTurns     = 53
	exitUntrusted = 55
)

// Outcome takes neither exit status 0 nor the status "success" as proof of success.
func (s *stream) Outcome(exit int, stderr string) (agent.Reply, error) {
	stats := s.result.Get("stats")
	input := program.Tokens(stats.Get("input_tokens"))
	// Only the total counts the tokens spent on thinking.
	output := max(program.Tokens(stats.Get("output_tokens")), program.Tokens(stats.Get("total_tokens"))-input)
	cached := program.Tokens(stats.Get("cached"))
	reply, whole := s.Reply(s.answer.String(), stderr, agent.Usage{InputTokens: input, CachedTokens: cached, OutputTokens: output})
	problem := s.Mask(cmp.Or(s.result.Get("error.message").Str, s.problem))
	detail := cmp.Or(problem, proc.Tail(s.Mask(stderr), 3))
	switch {
	case exit == exitLogin:
		return reply, cli.Failure(agent.Login, detail)
	case exit == exitConfig, exit == exitUntrusted:
		return reply, cli.Failure(agent.Unusable, detail)
	case exit == exitTurns:
		return reply, failure.New(agent.Failed, fmt.Sprintf("gemini had no answer after %d turns", maxTurns), "")
	case s.results != 1:
		return reply, cli.Unfinished(exit, s.Mask(stderr))
	case problem != "", s.result.Get("status").Str != "success":
		e := cli.Failure(classify(exit, s.result.Get("error.type").Str+" "+problem), detail)
		if match := waitFor.FindStringSubmatch(problem); match != nil {
			wait, _ := time.ParseDuration(match[1])
			e.RetryAt = time.Now().Add(wait)
		}
		return reply, e
	case exit != 0:
		return reply, cli.Unfinished(exit, s.Mask(stderr))
	case !whole:
		return reply, failure.TooLong(name)
	case reply.Text == "" && stats.Get("input_tokens").Raw == "0":
		return reply, cli.Failure(agent.Overflow, "it ended without asking the model")
	case strings.TrimSpace(reply.Text) == "":
		return reply, failure.Empty(name, "")
	}
	return reply, nil
}

var waitFor = regexp.MustCompile(`(?:retry in|retry after|reset after) ((?:[\d.]+(?:ms|[hms]))+)`)

// phrases are tried in order. Google words a limit by the minute as a spent quota, but with a time to retry.
var phrases = []struct {
	pattern *regexp.Regexp
	kind    agent.Kind
}{
	{regexp.MustCompile(`(?i)TerminalQuotaError|daily quota|quota will reset`), agent.Quota},
	{regexp.MustCompile(`(?i)retry (in|after) \d`), agent.Throttled},
	{regexp.MustCompile(`(?i)API key (not valid|expired)`), agent.Login},
	{regexp.MustCompile(`(?i)exceeds the maximum number of tokens`), agent.Overflow},
	{regexp.MustCompile(`(?i)response was blocked`), agent.Refused},
	{regexp.MustCompile(`ModelNotFoundError`), agent.Unusable},
}

func classify(exit int, problem string) agent.Kind {
	for _, p := range phrases {
		if p.pattern.MatchString(problem) {
			return p.kind
		}
	}
	status := exit
	if exit < 256 { // Windows keeps the whole number
		status += 256
	}
	if status < http.StatusBadRequest {
		status = 0
	}
	return failure.Classify(status, problem)
}
