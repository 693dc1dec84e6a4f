package patrol

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/fault"
)

// startPauses are the waits between attempts to run an agent that fails to start.
var startPauses = []time.Duration{5 * time.Second, 15 * time.Second}

// Options returns o for the checkout's clone and state: all of the code, no fixes and no tests.
func (s *Checkout) Options(o bugbot.Options) bugbot.Options {
	o.Dir, o.StateFile, o.Scope = s.Clone, s.StateFile, bugbot.Scope{All: true}
	o.NoFix, o.Test = true, []string{bugbot.NoTests}
	return o
}

// scan runs the required angles or, if those have all been run, the remaining ones.
// It reports whether there was no angle left to run.
func (p *patrol) scan(ctx context.Context) (exhausted bool, err error) {
	o := p.Options(p.Scan)
	o.DryRun = false
	for _, exhaustive := range []bool{false, true} {
		o.Exhaustive = exhaustive
		if result, err := p.review(ctx, o); err != nil || result.Spend.Sessions > 0 {
			return false, err
		}
	}
	p.notef("every angle has been run on this code, so nothing was spent")
	return true, nil
}

// review runs the loop. Reaching a cap is not a failure: the next scan goes on from there.
func (p *patrol) review(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
	for try := 0; ; try++ {
		starts := &starts{}
		result, err := bugbot.Run(ctx, starts.watch(o))
		switch cause := starts.failure(); {
		case err != nil && !starts.planned && p.firstScan():
			return nil, err
		case err != nil: // such as a commit that breaks the repository's settings, which the next may repair
			return nil, &Failure{Err: err}
		case cause != nil && try == len(startPauses):
			return nil, &Failure{Err: fmt.Errorf("the agent failed to start %d times: %w", try+1, cause), final: true}
		case cause != nil:
			p.notef("the agent failed to start, and is tried again in %v", startPauses[try])
			p.Clock.Sleep(ctx, startPauses[try])
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		default:
			return result, unfinished(result, starts.lastError)
		}
	}
}

func (p *patrol) firstScan() bool {
	r, err := p.load()
	return err != nil || r.Scans == 0
}

func unfinished(r *bugbot.Result, lastError string) error {
	why := r.Gates.Unfinished
	switch {
	case r.Spend.Sessions > 0 && r.Spend.Failed == r.Spend.Sessions && (r.Capped || why == ""):
		return &Failure{Err: fault.Causef("every session of the scan failed; the last: %s", lastError).
			Remedyf("Check the agent with `bugbot doctor`.")}
	case why != "" && !r.Capped:
		return &Failure{Err: errors.New(why)}
	}
	return nil
}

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
