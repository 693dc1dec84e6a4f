// Package claude is the back end that drives Claude Code.
//
// Every session is a fresh, unsaved `claude -p` that reads no settings file, has no
// shell and cannot reach outside its copy. What the user's own settings say about
// logging in is handed to it explicitly.
package claude

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	name = "claude"

	// maxTurns ends a session that goes in circles.
	maxTurns = "100"
)

var cli = program.CLI{
	Name:    name,
	Install: "Install Claude Code with: npm install -g @anthropic-ai/claude-code",
	SignIn:  "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
	Update:  "Run `claude update`.",
}

type claude struct {
	path  string
	login func() program.Login

	unmarked *atomic.Bool // a cache mark has been turned down
}

// New returns the agent for the claude on PATH, without starting it.
func New() (agent.Agent, error) {
	path, err := program.Find(name, cli.Install)
	if err != nil {
		return nil, err
	}
	return claude{path, sync.OnceValue(func() program.Login { return describeLogin(path) }), new(atomic.Bool)}, nil
}

func (c claude) Info() agent.Info {
	return agent.Info{Name: name, Login: c.login().Text, CanEdit: true, ReportsCost: true, Caches: true}
}

// Examine returns claude's version, and what would stop a session from starting.
func (c claude) Examine(ctx context.Context) (string, error) {
	version, err := cli.Version(ctx, c.path)
	if err == nil {
		_, err = readSettings()
	}
	return version, cmp.Or(err, cli.LoggedOut(c.login()))
}

func (c claude) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	if c.unmarked.Load() {
		s.Shared = 0
	}
	reply, err := c.run(ctx, s)
	// Claude sets marks of its own, and a request may have only so many, in a certain order.
	if err != nil && s.Shared > 0 && strings.Contains(err.Error(), "cache_control") {
		c.unmarked.Store(true)
		if reply.Usage == (agent.Usage{}) {
			s.Shared = 0
			return c.run(ctx, s)
		}
	}
	return reply, err
}

func (c claude) run(ctx context.Context, s agent.Session) (agent.Reply, error) {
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

	env, input := environment(own), program.Inert(s.Prompt)
	if start, rest, ok := program.SplitShared(s); ok && program.Getenv(env, "DISABLE_PROMPT_CACHING") == "" {
		args, input = append(args, "--input-format", "stream-json"), markedMessage(start, rest)
		// With a subscription claude's own marks would last an hour, and none such may follow a shorter one.
		env = append(env, "FORCE_PROMPT_CACHING_5M=1")
	}
	cmd := proc.Cmd{Argv: append([]string{c.path}, args...), Dir: s.Dir, Env: env, Stdin: strings.NewReader(input)}
	return cli.Run(ctx, cmd, &stream{Journal: program.Journal{Dir: s.Dir, Activity: s.Activity, Env: env}})
}

// markedMessage returns a line of input that has the model cache the prompt up to the end of start.
func markedMessage(start, rest string) string {
	return `{"type":"user","message":{"role":"user","content":` +
		program.TextBlocks(program.Inert(start), program.CacheControl, program.Inert(rest)) + "}}\n"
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
	effort, err := cli.Effort(s.Effort, "low", "medium", "high", "xhigh", "max")
	if err != nil {
		return nil, err
	}
	if effort != "" {
		args = append(args, "--effort="+effort)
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
