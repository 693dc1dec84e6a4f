package backend

import (
	"context"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/fault"
)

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
