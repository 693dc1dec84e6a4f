// Package backend turns what the user wrote after --agent into an [agent.Agent].
//
// Each back end is a sub-package with a line in the table below. Back ends share
// package failure, which classifies what went wrong, and package program, which
// holds what is needed to drive an installed program.
package backend

import (
	"context"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/acp"
	"github.com/bugbot/bugbot/internal/agent/backend/api"
	"github.com/bugbot/bugbot/internal/agent/backend/claude"
	"github.com/bugbot/bugbot/internal/agent/backend/codex"
	"github.com/bugbot/bugbot/internal/agent/backend/command"
	"github.com/bugbot/bugbot/internal/agent/backend/gemini"
	"github.com/bugbot/bugbot/internal/agent/backend/replay"
	"github.com/bugbot/bugbot/internal/base/fault"
)

// HowToConnect is what to tell a user who has no agent.
const HowToConnect = `To review code, bugbot needs a coding agent. Connect one of these:
  Claude Code   npm install -g @anthropic-ai/claude-code, then: claude auth login
  Codex         npm install -g @openai/codex, then: codex login
  Gemini CLI    npm install -g @google/gemini-cli, then sign in with: gemini
  model server  bugbot run --agent api:URL --model MODEL
  any program   bugbot run --agent 'cmd:COMMAND' (see docs/agents.md)`

type backend struct {
	name     string
	argument string // what follows "name:"; back ends with none are tried, in order, as the default
	open     func(argument string) (agent.Agent, error)
}

var backends = []backend{
	{name: "claude", open: func(string) (agent.Agent, error) { return claude.New() }},
	{name: "codex", open: func(string) (agent.Agent, error) { return codex.New() }},
	{name: "gemini", open: func(string) (agent.Agent, error) { return gemini.New() }},
	{name: "acp", argument: "COMMAND", open: acp.Open},
	{name: "api", argument: "URL", open: api.New},
	{name: "cmd", argument: "COMMAND", open: command.New},
	{name: "replay", argument: "DIR", open: replay.Open},
}

// New returns the agent that spec names, without starting it. An empty spec means the
// first one installed. The agent is nil for "none", and for an empty spec when none
// is installed. One that is named but missing is an [*agent.Error] of kind Unusable.
func New(spec string) (agent.Agent, error) {
	spec = strings.TrimSpace(spec)
	if spec == "" {
		return firstInstalled(), nil
	}
	if strings.EqualFold(spec, "none") {
		return nil, nil
	}
	name, argument, _ := strings.Cut(spec, ":")
	argument = strings.TrimSpace(argument)
	var usages []string
	for _, b := range backends {
		switch {
		case !strings.EqualFold(name, b.name):
			usages = append(usages, b.usage())
		case b.argument == "" && argument != "":
			return nil, fault.Causef("the agent %s takes nothing after its name", b.name).
				Remedyf("Write --agent %s, and choose a model with --model.", b.name)
		case b.argument != "" && argument == "":
			return nil, fault.Causef("the agent %s lacks its %s", b.name, b.argument).Remedyf("Write --agent '%s'.", b.usage())
		default:
			return b.open(argument)
		}
	}
	return nil, fault.Causef("unknown agent %q", name).Remedyf("Use %s or none.", strings.Join(usages, ", "))
}

func firstInstalled() agent.Agent {
	for _, name := range Defaults() {
		if a, err := New(name); err == nil {
			return a
		}
	}
	return nil
}

func (b backend) usage() string {
	if b.argument == "" {
		return b.name
	}
	return b.name + ":" + b.argument
}

// Health is what can be learnt of an agent without asking a model.
type Health struct {
	Name, Version, Login string
	Installed            bool
	Problem, Remedy      string // empty if nothing is known to be wrong
}

// An examiner is a back end that can check itself. It returns its version even with a problem.
type examiner interface {
	Examine(ctx context.Context) (version string, problem error)
}

// Defaults returns the agents that are tried, in order, when none is named.
func Defaults() []string {
	var names []string
	for _, b := range backends {
		if b.argument == "" {
			names = append(names, b.name)
		}
	}
	return names
}

// Examine checks the agent that spec names, as for [New], and spends nothing.
func Examine(ctx context.Context, spec string) Health {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(spec)), ":")
	h := Health{Name: name}
	a, err := New(spec)
	if a != nil {
		info := a.Info()
		h.Name, h.Login, h.Installed = info.Name, info.Login, true
	} else if name == "" {
		err = &agent.Error{Message: "no agent is installed", Remedy: HowToConnect}
	}
	if e, ok := a.(examiner); ok {
		h.Version, err = e.Examine(ctx)
	}
	if err != nil {
		h.Problem, h.Remedy = fault.Split(err)
	}
	return h
}
