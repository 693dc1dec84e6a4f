package patrol

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
)

// starts watches one run, to tell agents that never got to work from a scan that failed.
type starts struct {
	planned   bool   // the settings were usable
	lastError string // of a session

	mu     sync.Mutex
	worked bool
	cause  error
}

type watched struct {
	agent.Agent
	starts *starts
}

// watch returns o with each of its agents watched.
func (s *starts) watch(o bugbot.Options) bugbot.Options {
	o.Agents, o.Roles = slices.Clone(o.Agents), maps.Clone(o.Roles)
	for i, a := range o.Agents {
		o.Agents[i] = watched{a, s}
	}
	for role, c := range o.Roles {
		if c.Agent != nil {
			c.Agent = watched{c.Agent, s}
			o.Roles[role] = c
		}
	}
	events := o.Events
	o.Events = func(e bugbot.Event) {
		s.planned = s.planned || e.Kind == bugbot.Planned
		if e.Kind == bugbot.SessionFinished && e.Session.Error != "" {
			s.lastError = e.Session.Error
		}
		if events != nil {
			events(e)
		}
	}
	return o
}

func (w watched) Run(ctx context.Context, session agent.Session) (agent.Reply, error) {
	reply, err := w.Agent.Run(ctx, session)
	s := w.starts
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e, _ := errors.AsType[*agent.Error](err); {
	case err == nil || reply.Usage != (agent.Usage{}):
		s.worked = true
	case e != nil && (e.Kind == agent.Unusable || e.Kind == agent.Login || reply.Text == "" && e.Exited):
		s.cause = err
	}
	return reply, err
}

// failure returns why the agents could not start, or nil if any did or none was asked.
func (s *starts) failure() error {
	if s.worked {
		return nil
	}
	return s.cause
}
