// Package claude is the back end that drives Claude Code.
//
// Every session is a fresh, unsaved `claude -p` that reads no settings file, has no
// shell and cannot reach outside its copy. What the user's own settings say about
// logging in is handed to it explicitly.
package claude

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agents/failure"
	"github.com/bugbot/bugbot/internal/agents/program"
	"github.com/bugbot/bugbot/internal/proc"
	"github.com/bugbot/bugbot/internal/redact"
)

const (
	name    = "claude"
	install = "Install Claude Code with: npm install -g @anthropic-ai/claude-code"

	// maxLine leaves room for the last event, which holds the answer twice, once escaped.
	maxLine = 4 * agent.MaxAnswer

	// maxTurns ends a session that goes in circles.
	maxTurns = "100"
)

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

type claude struct {
	path  string
	login func() string
}

// New returns the agent for the claude on PATH, without starting it.
func New() (agent.Agent, error) {
	path, err := program.Find(name, install)
	if err != nil {
		return nil, err
	}
	return claude{path, sync.OnceValue(func() string { return describeLogin(path) })}, nil
}

func (c claude) Info() agent.Info {
	return agent.Info{Name: name, Login: c.login(), CanEdit: true, ReportsCost: true}
}

func (c claude) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	args, err := arguments(s)
	if err != nil {
		return agent.Reply{}, err
	}
	own, err := readSettings()
	if err != nil {
		return agent.Reply{}, err
	}
	if own.kept != nil {
		// A file, because other users can read arguments and a key helper may hold a key.
		file, err := program.TempFile("bugbot-claude-*.json", own.kept)
		if err != nil {
			return agent.Reply{}, err
		}
		defer os.Remove(file)
		args = append(args, "--settings", file)
	}

	env := environment(own)
	events := &stream{dir: s.Dir, activity: s.Activity, mask: func(s string) string { return redact.With(env, s) }}
	stdout, stderr := &program.Lines{Max: maxLine, Handle: events.read}, &proc.TailBuffer{}
	exit, err := proc.Run(ctx, proc.Cmd{
		Argv:   append([]string{c.path}, args...),
		Dir:    s.Dir,
		Env:    env,
		Stdin:  strings.NewReader(inert(s.Prompt)),
		Stdout: stdout,
		Stderr: stderr,
	})
	stdout.Flush()

	reply, failed := events.outcome(exit, string(stderr.Bytes()))
	switch {
	case err == nil:
		return reply, failed
	case errors.Is(err, program.ErrLongLine):
		return reply, failure.TooLong(name)
	case ctx.Err() != nil:
		return reply, ctx.Err()
	default:
		return reply, &agent.Error{Kind: agent.Unusable, Message: err.Error(), Remedy: install}
	}
}

func arguments(s agent.Session) ([]string, error) {
	args := []string{
		"-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--safe-mode", "--restricted", "--strict-mcp-config", "--max-turns", maxTurns,
	}
	if s.Role.Edits() {
		args = append(args, "--tools", "Read,Grep,Glob,Edit,Write", "--permission-mode", "acceptEdits", "--permission-prompts", "none")
	} else {
		args = append(args, "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk")
	}
	if s.Model != "" {
		args = append(args, "--model="+s.Model)
	}
	if effort := strings.ToLower(s.Effort); slices.Contains(efforts, effort) {
		args = append(args, "--effort="+effort)
	} else if effort != "" {
		// claude would only warn, and then spend at its default effort.
		return nil, &agent.Error{
			Kind:    agent.Unusable,
			Message: "claude has no effort " + strconv.Quote(s.Effort),
			Remedy:  "Use one of: " + strings.Join(efforts, ", ") + ".",
		}
	}
	if s.MaxCost > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(s.MaxCost, 'f', -1, 64))
	}
	if len(s.Schema) > 0 {
		args = append(args, "--json-schema", string(s.Schema))
	}
	return args, nil
}

// environment lists later what should win.
func environment(own settings) []string {
	return slices.Concat(
		[]string{"CLAUDE_CODE_MAX_RETRIES=2"}, // the default takes 3 minutes to report a bad key
		proc.Environ(),
		own.env,
		[]string{"CLAUDE_CODE_DISABLE_ATTACHMENTS=1"}, // or an @path in reviewed code attaches that file
	)
}

// inert keeps a prompt from being run as one of claude's slash commands.
func inert(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Task:\n" + prompt
	}
	return prompt
}
