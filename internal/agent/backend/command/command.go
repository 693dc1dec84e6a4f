// Package command is the cmd: back end, which makes any program an agent.
//
// The program is started once for each session, in the session's copy. It gets the
// prompt on stdin and the task in the JSON file that BUGBOT_TASK names, and prints
// its answer on stdout.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// The exit statuses with a meaning are EX_TEMPFAIL and EX_NOPERM of sysexits.h.
const (
	exitThrottled = 75
	exitDenied    = 77
)

const (
	name        = "the agent's command"
	checkRemedy = "Check the command after cmd:; its program must be an executable file or be on PATH."
)

type command struct{ argv []string }

// New returns the agent that runs a command line. Relative paths in it are
// taken from the current folder, where the user wrote them.
func New(line string) (agent.Agent, error) {
	argv, err := proc.Split(line)
	if err != nil {
		return nil, fmt.Errorf("agent cmd: %w", err)
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, fault.New("agent cmd: the command is empty", "Write --agent 'cmd:COMMAND'.")
	}
	if argv, err = program.Anchor(argv, checkRemedy); err != nil {
		return nil, err
	}
	return command{argv}, nil
}

func (command) Info() agent.Info {
	return agent.Info{Name: "cmd", Login: "the command's own login", CanEdit: true}
}

func (c command) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	task, err := writeTask(s.Task)
	if err != nil {
		return agent.Reply{}, err
	}
	defer os.Remove(task)

	out, err := proc.Capture(ctx, proc.Cmd{
		Argv:  c.argv,
		Dir:   s.Dir,
		Env:   append(proc.Environ(), "BUGBOT_TASK="+task),
		Stdin: strings.NewReader(s.Prompt),
	}, agent.MaxAnswer)
	stdout := redact.Text(string(text.Decode(out.Stdout)))
	reply := agent.Reply{Text: stdout[:min(len(stdout), agent.MaxAnswer)], Log: redact.Text(string(out.Stderr))}
	switch {
	case errors.Is(err, proc.ErrTooLong), len(stdout) > agent.MaxAnswer:
		return reply, failure.TooLong(name)
	case err == nil:
		return reply, judge(out.Exit, reply)
	case ctx.Err() != nil:
		return reply, ctx.Err()
	default:
		return reply, &agent.Error{Kind: agent.Unusable, Message: redact.Text(err.Error()), Remedy: checkRemedy}
	}
}

func writeTask(t agent.Task) (string, error) {
	t.Triggers = append([]string{}, t.Triggers...)
	t.Files = append([]string{}, t.Files...)
	t.Findings = append([]agent.Finding{}, t.Findings...)
	if len(t.Schema) == 0 {
		t.Schema = json.RawMessage("{}")
	}
	data, err := json.Marshal(t)
	if err != nil {
		return "", fmt.Errorf("encode the task: %w", err)
	}
	return program.TempFile("bugbot-task-*.json", data)
}

// judge returns the failure, if any, of a command that ran to its end.
func judge(exit int, reply agent.Reply) error {
	detail := proc.Tail(reply.Log, 3)
	switch {
	case exit == exitThrottled:
		return failure.Of(agent.Throttled, name, detail)
	case exit == exitDenied:
		e := failure.New(agent.Login, name+" reports a login or quota problem", detail)
		e.Remedy = "Log in or wait for the quota to be renewed, then run bugbot again."
		if strings.Contains(strings.ToLower(detail), "quota") || failure.Classify(0, detail) == agent.Quota {
			e.Kind = agent.Quota
		}
		return e
	case exit != 0:
		return failure.New(agent.Failed, fmt.Sprintf("%s exited with status %d", name, exit), detail)
	case strings.TrimSpace(reply.Text) == "":
		return failure.Empty(name, detail)
	}
	return nil
}
