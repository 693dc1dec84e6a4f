// Package acp is the acp: back end, which drives any program that speaks the Agent Client Protocol.
//
// Every session is a fresh process that runs one ACP session in the copy. What the
// program asks of bugbot is granted by role and only inside the copy. A program need
// not ask, though, so it is the copy and bugbot's check of it that protect the user.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/agent/backend/failure"
	"github.com/bugbot/bugbot/internal/agent/backend/program"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	checkRemedy = "Check the command after acp:; it must start an agent that speaks ACP on stdin and stdout."

	maxLine = 9 << 20 // the SDK stops reading at 10 MB

	// lastWords is the time for a response to be handled after its sender has exited.
	lastWords = 250 * time.Millisecond
)

// Settings say which program to start, and how.
type Settings struct {
	Command     []string          // the program and its arguments
	Environment map[string]string // added to the user's
	AuthMethod  string            // one that the agent offers; empty to go with its present login
	Mode        string            // one that the agent offers; empty for a cautious one, if it has one
}

type adapter struct {
	Settings
	cli program.CLI
}

// New returns the agent for these settings, without starting it. Relative paths
// in the command are taken from the current folder, where the user wrote them.
func New(s Settings) (agent.Agent, error) {
	if len(s.Command) == 0 || s.Command[0] == "" {
		return nil, fault.New("agent acp: the command is empty", "Write --agent 'acp:COMMAND'.")
	}
	for name, value := range s.Environment {
		if name == "" || strings.ContainsAny(name, "= \t\r\n\x00") || strings.Contains(value, "\x00") {
			name, _, _ = strings.Cut(name, "=") // what follows may be a secret
			return nil, fault.Causef("agent acp: %q cannot be set in an environment", name).
				Remedyf("Give each variable a plain name, and text as its value.")
		}
	}
	argv, err := program.Anchor(s.Command, checkRemedy)
	if err != nil {
		return nil, err
	}
	s.Command, s.Environment = argv, maps.Clone(s.Environment)
	return &adapter{s, program.CLI{
		Name: filepath.Base(argv[0]), Install: checkRemedy, Update: checkRemedy,
		SignIn: "Log in with the agent's own command, give it a key with --acp-env, or choose a method with --acp-auth.",
	}}, nil
}

// Open is [New] for a command line, with no other settings.
func Open(line string) (agent.Agent, error) {
	argv, err := proc.Split(line)
	if err != nil {
		return nil, fmt.Errorf("agent acp: %w", err)
	}
	return New(Settings{Command: argv})
}

// Configure returns an ACP agent with its own command and the rest of s. Any other agent is returned as it is.
func Configure(a agent.Agent, s Settings) (agent.Agent, error) {
	own, ok := a.(*adapter)
	if !ok {
		return a, nil
	}
	s.Command = own.Command
	return New(s)
}

// Info claims no cost, as only a session shows whether the program reports one.
func (a *adapter) Info() agent.Info {
	return agent.Info{Name: "acp", Login: "the login of " + a.cli.Name, CanEdit: true}
}

func (a *adapter) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	dir, err := confine.Open(s.Dir, s.Role.Edits())
	if err != nil {
		return agent.Reply{}, err
	}
	defer dir.Close()
	c := &client{
		dir: dir, edits: s.Role.Edits(), calls: map[sdk.ToolCallId]call{},
		journal: program.Journal{Dir: dir.Path(), Activity: s.Activity, Env: a.environment()},
	}

	var response sdk.PromptResponse
	var talkErr error
	end := a.serve(ctx, c, func(conn *sdk.Connection) {
		response, talkErr = (&talk{a, conn, s, dir.Path()}).run(ctx)
	})
	reply, whole := c.reply(end.stderr, response.Usage)
	switch {
	case talkErr == nil && whole:
		return reply, a.stopped(response.StopReason, reply.Text)
	case ctx.Err() != nil:
		reply.Text = c.journal.Said()
		return reply, ctx.Err()
	case !whole, errors.Is(end.err, program.ErrLongLine):
		return reply, failure.TooLong(a.cli.Name)
	case end.err != nil:
		return reply, &agent.Error{Kind: agent.Unusable, Message: c.journal.Mask(end.err.Error()), Remedy: checkRemedy}
	case end.early:
		return reply, a.cli.Unfinished(end.exit, c.journal.Mask(end.stderr))
	}
	return reply, a.classify(talkErr, c.journal.Mask)
}

// An ending is how the program ended.
type ending struct {
	early  bool  // it left a request unanswered
	exit   int   // if early
	err    error // it could not start, or had to be stopped for its output
	stderr string
}

// serve runs the program for as long as converse does. Nothing of it is left afterwards.
func (a *adapter) serve(ctx context.Context, c *client, converse func(*sdk.Connection)) (end ending) {
	stdin, toAgent := io.Pipe()
	fromAgent, toConn := io.Pipe()
	conn := sdk.NewConnection(c.handle, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))

	running, stop := context.WithCancel(ctx)
	defer stop()
	talked := make(chan struct{})
	go func() {
		defer stop()
		defer close(talked)
		converse(conn)
	}()

	stderr := &proc.TailBuffer{}
	stdout := &program.Lines{Max: maxLine, Handle: func(line []byte) {
		if !c.take(line) {
			_, _ = toConn.Write(append(slices.Clip(line), '\n')) // the connection reads until toConn is closed
		}
		if c.overflowed() {
			stop()
		}
	}}
	exit, err := proc.Run(running, proc.Cmd{Argv: a.Command, Dir: c.dir.Path(), Env: c.journal.Env, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	stdout.Flush()
	select {
	case <-talked:
	case <-time.After(lastWords):
		end.early = true
	}
	stdin.Close()
	toConn.Close()
	<-talked

	end.exit, end.stderr = exit, string(stderr.Bytes())
	if !errors.Is(err, context.Canceled) {
		end.err = err
	}
	return end
}

// environment lists later what should win.
func (a *adapter) environment() []string {
	env := slices.Concat(claudeEnvironment, proc.Environ())
	for _, name := range slices.Sorted(maps.Keys(a.Environment)) {
		env = append(env, name+"="+a.Environment[name])
	}
	return env
}
