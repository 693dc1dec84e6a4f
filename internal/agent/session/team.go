package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/state"
)

const (
	failuresInARow = 5
	longestPause   = time.Minute
)

// An Agent is one that a pool may ask, and how.
type Agent struct {
	agent.Agent
	Name          string // its own within the pool
	Model, Effort string
	Roles         []agent.Role // the roles that are reserved for it; none if it takes all the others
}

type member struct {
	Agent
	info    agent.Info
	account *account
	noTools sync.Once // the notice that its model has none
	prices  prices
}

// An account is how things stand with one agent, whichever roles it serves.
type account struct {
	ctx       context.Context // ends when the agent is given up on
	giveUp    context.CancelCauseFunc
	turns     int
	failures  int // in a row
	pause     time.Duration
	throttled time.Time // since when it has done nothing but throttle
	notBefore time.Time
}

// A team shares sessions out among agents, and goes on without one that cannot work.
type team struct {
	mu      sync.Mutex
	members []*member
}

func newTeam(agents []Agent) *team {
	t := &team{}
	accounts := map[string]*account{}
	for _, a := range agents {
		if accounts[a.Name] == nil {
			accounts[a.Name] = &account{}
			accounts[a.Name].ctx, accounts[a.Name].giveUp = context.WithCancelCause(context.Background())
		}
		t.members = append(t.members, &member{Agent: a, info: a.Info(), account: accounts[a.Name]})
	}
	return t
}

// pick returns the agent whose turn it is, and when it may be asked. If none is left, the error says why.
func (t *team) pick(role agent.Role, avoid string) (*member, time.Time, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var best *member
	var gone []error
	now := time.Now()
	drawbacks := func(m *member) []int {
		return []int{flag(len(m.Roles) == 0), flag(m.Name == avoid), flag(m.account.notBefore.After(now)), m.account.turns}
	}
	for _, m := range t.members {
		switch {
		case len(m.Roles) > 0 && !slices.Contains(m.Roles, role), role.Edits() && !m.info.CanEdit:
		case m.account.ctx.Err() != nil:
			if cause := context.Cause(m.account.ctx); !slices.Contains(gone, cause) {
				gone = append(gone, cause)
			}
		case best == nil || slices.Compare(drawbacks(m), drawbacks(best)) < 0:
			best = m
		}
	}
	if best == nil {
		if len(gone) == 0 {
			return nil, now, NewStop(state.StopNoAgent, fmt.Sprintf("no agent can take the role %q", role), "Add one with --agent.")
		}
		return nil, now, &Stop{state.StopAgentFailed, errors.Join(gone...)}
	}
	best.account.turns++
	return best, best.account.notBefore, nil
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (t *team) succeeded(m *member) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.account.failures, m.account.pause, m.account.throttled = 0, 0, time.Time{}
}

// failed reports whether the agent has now failed too often in a row.
func (t *team) failed(m *member) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.account.failures++
	m.account.throttled = time.Time{}
	return m.account.failures >= failuresInARow
}

// backOff sets when a throttled agent may be asked again. It returns 0 if a pause is
// already running, and false if waiting would take longer than patience.
func (t *team) backOff(m *member, retryAt time.Time, first, patience time.Duration) (time.Duration, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a, now := m.account, time.Now()
	if a.throttled.IsZero() {
		a.throttled = now
	}
	if a.notBefore.After(now) && !retryAt.After(a.notBefore) {
		return 0, true
	}
	a.pause = min(max(first, 2*a.pause), longestPause)
	pause := max(a.pause, retryAt.Sub(now))
	a.notBefore = now.Add(pause)
	return pause, a.notBefore.Sub(a.throttled) <= patience
}

// rest keeps an agent from being asked until a time, and reports whether that is news.
func (t *team) rest(m *member, until time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	news := !m.account.notBefore.After(time.Now())
	m.account.notBefore, m.account.throttled = until, time.Time{}
	return news
}

// retire gives up on an agent, ending its running sessions. It reports whether others are left to take over.
func (t *team) retire(m *member, why error) (takeOver bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.account.ctx.Err() != nil {
		return false
	}
	m.account.giveUp(why)
	return slices.ContainsFunc(t.members, func(o *member) bool { return o.account.ctx.Err() == nil && len(o.Roles) == 0 })
}
