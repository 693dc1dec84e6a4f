package codex

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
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

	answer    string // the last message, unless a tool was used after it
	completed int    // how many turns ended well
	failed    bool
	problem   string // the last error; errors also announce retries
	noSandbox string // what a command said if the sandbox could not start it
	ran       bool   // some command succeeded
	usage     agent.Usage
}

// sandboxTrouble is how the sandboxes of Linux and macOS begin their own errors.
var sandboxTrouble = regexp.MustCompile(`^(bwrap|sandbox-exec): `)

// shellWrapper is what codex puts before the model's command.
var shellWrapper = regexp.MustCompile(`^\S*sh -l?c `)

func (s *stream) Read(line []byte) {
	switch event := s.Event(line); event.Get("type").Str {
	case "item.started":
		if command := event.Get("item.command").Str; command != "" {
			command = strings.ReplaceAll(shellWrapper.ReplaceAllString(command, ""), s.Dir+string(filepath.Separator), "")
			s.Tell("Run " + command)
		}
	case "item.completed":
		s.readItem(event.Get("item"))
	case "error":
		s.problem = event.Get("message").Str
		s.Tell(s.problem)
	case "turn.failed":
		s.failed, s.problem = true, cmp.Or(event.Get("error.message").Str, s.problem)
	case "turn.completed":
		s.completed++
		s.usage = agent.Usage{
			InputTokens:  program.Tokens(event.Get("usage.input_tokens")),
			CachedTokens: program.Tokens(event.Get("usage.cached_input_tokens")),
			OutputTokens: program.Tokens(event.Get("usage.output_tokens")),
		}
	}
}

func (s *stream) readItem(item gjson.Result) {
	switch item.Get("type").Str {
	case "agent_message":
		s.answer = item.Get("text").Str
		s.Say(s.answer + "\n")
	case "command_execution":
		s.answer = ""
		if output := item.Get("aggregated_output").Str; item.Get("exit_code").Raw == "0" {
			s.ran = true
		} else if sandboxTrouble.MatchString(output) {
			s.noSandbox = output
		}
	case "file_change":
		s.answer = ""
		for _, path := range item.Get("changes.#.path").Array() {
			s.TellTool("Edit", path.Str)
		}
	}
}

// Outcome does not take exit status 0 as proof of success.
func (s *stream) Outcome(exit int, stderr string) (agent.Reply, error) {
	reply, whole := s.Reply(s.answer, stderr, s.usage)
	switch {
	case s.failed, s.completed == 0 && s.problem != "":
		return reply, reported(s.Mask(s.problem))
	case s.completed == 0 && strings.Contains(stderr, "exceeds the maximum length"):
		return reply, cli.Failure(agent.Overflow, proc.Tail(s.Mask(stderr), 1))
	case s.completed == 0 && strings.Contains(stderr, "Error loading config"):
		return reply, cli.Failure(agent.Unusable, proc.Tail(s.Mask(stderr), 3))
	case s.completed != 1, exit != 0:
		return reply, cli.Unfinished(exit, s.Mask(stderr))
	case s.noSandbox != "" && !s.ran:
		// The model could read no file, so its answer says nothing about the code.
		return reply, failure.WithRemedy(failure.New(agent.Unusable, "the sandbox of codex cannot start here", s.Mask(s.noSandbox)),
			"Run bugbot outside other sandboxes, on Linux with user namespaces allowed, or choose another --agent.")
	case !whole:
		return reply, failure.TooLong(name)
	case strings.TrimSpace(reply.Text) == "":
		return reply, failure.Empty(name, "")
	}
	return reply, nil
}

var httpStatus = regexp.MustCompile(`\bstatus"?:? ?(\d{3})\b`)

// phrases are codex's own words for failures whose status it does not tell.
var phrases = []struct {
	pattern *regexp.Regexp
	kind    agent.Kind
}{
	{regexp.MustCompile(`(?i)missing environment variable|(sign|log) in again`), agent.Login},
	{regexp.MustCompile(`(?i)content_filter|usage polic|flagged`), agent.Refused},
	{regexp.MustCompile(`(?i)model.{0,60} is not supported|model_not_found|invalid_json_schema`), agent.Unusable},
}

func reported(problem string) *agent.Error {
	for _, p := range phrases {
		if p.pattern.MatchString(problem) {
			return cli.Failure(p.kind, problem)
		}
	}
	status := 0
	if match := httpStatus.FindStringSubmatch(problem); match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	e := cli.Failure(failure.Classify(status, problem), problem)
	if e.Kind == agent.Quota {
		e.RetryAt = cmp.Or(renewal(problem, time.Now()), e.RetryAt)
	}
	return e
}

var tryAgain = regexp.MustCompile(`[Tt]ry again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d+ [AP]M)`)

// renewal reads when a plan's limit ends. Codex gives the local time, rounded down
// to the minute, and leaves out the date if it is today's.
func renewal(problem string, now time.Time) time.Time {
	const dateLayout = "Jan 2, 2006"
	match := tryAgain.FindStringSubmatch(problem)
	if match == nil {
		return time.Time{}
	}
	at, err := time.ParseInLocation(dateLayout+" 3:04 PM", cmp.Or(match[1]+match[2], now.Format(dateLayout))+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
