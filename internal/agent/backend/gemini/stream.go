package gemini

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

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
		return reply, cli.Failure(classify(exit, s.result.Get("error.type").Str+" "+problem), detail)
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

func classify(exit int, problem string) agent.Kind {
	switch {
	case strings.Contains(strings.ToLower(problem), "response was blocked"):
		return agent.Refused
	case strings.Contains(problem, "ModelNotFoundError"):
		return agent.Unusable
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
