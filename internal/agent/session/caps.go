package session

import (
	"errors"
	"fmt"
	"math"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

// Load returns how many sessions have begun or are queued, and what the finished ones have spent.
func (p *Pool) Load() (sessions int, spend state.Spend) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.load(), p.spend
}

// load counts one more session for each job that is not in one.
func (p *Pool) load() int { return p.started + p.open - p.running }

// Allow raises the cap on sessions.
func (p *Pool) Allow(more int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.MaxSessions += more
}

// Room returns how many more sessions the cap allows, beyond those begun or queued.
func (p *Pool) Room() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.MaxSessions - p.load()
}

// CapReached returns the stop for a cap of so many sessions.
func CapReached(sessions int) *Stop {
	return NewStop(state.StopSessionCap, fmt.Sprintf("the session cap (%d) was reached", sessions),
		"Run again to go on from here, or raise --max-sessions.")
}

// CostCapCause says that a cost cap was reached, and how much of that is an estimate.
func CostCapCause(maxCost float64, spend state.Spend) string {
	cause := fmt.Sprintf("the cost cap ($%.2f) was reached", maxCost)
	if spend.EstimatedCost > 0 {
		cause += fmt.Sprintf(", counting an estimated $%.2f for sessions that ended without reporting a cost", spend.EstimatedCost)
	}
	return cause
}

// admit counts a session against the caps, and sets aside how much it may cost. Call release when it has ended.
func (p *Pool) admit() (budget float64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.stop == nil && p.MaxCost > 0 && p.running > 0 && p.share() == 0 {
		p.sessionEnded.Wait()
	}
	if err := p.refusal(); err != nil {
		return 0, err
	}
	budget = p.share()
	p.started++
	p.running++
	p.reserved += budget
	return budget, nil
}

// share returns the budget of the next session, or 0 if there is none to give. The budgets of the running
// sessions never add up to more than is left of the cap. One that runs out wastes what it has spent,
// so fewer sessions run at once rather than each on too little, and only one until any has succeeded.
func (p *Pool) share() float64 {
	const headroom, cent = 3, 0.01
	free := max(0, p.MaxCost-p.spend.Charged()-p.reserved)
	shares := min(float64(p.Jobs-p.running), math.Floor(free/max(headroom*p.maxCost, cent)))
	switch {
	case shares >= 1 && p.spend.Sessions > p.spend.Failed:
		return free / shares
	case p.running == 0:
		return free
	}
	return 0
}

// refusal returns why no session may start, or nil.
func (p *Pool) refusal() error {
	switch {
	case p.stop != nil:
		return p.stop
	case p.started >= p.MaxSessions:
		return p.haltLocked(CapReached(p.MaxSessions))
	case p.MaxCost > 0 && p.spend.Charged() >= p.MaxCost:
		return p.haltLocked(NewStop(state.StopCostCap, CostCapCause(p.MaxCost, p.spend),
			"Run again to go on from here, or raise --max-cost."))
	}
	return nil
}

// worthWaiting returns the refusal that a session would meet however long it waited, or nil.
func (p *Pool) worthWaiting() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running > 0 { // it may yet give its place back
		return p.stop
	}
	return p.refusal()
}

func (p *Pool) charge(r state.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spend, p.maxCost = p.spend.Plus(r.Spend()), max(p.maxCost, r.Cost)
}

// release ends what admit began. A session that never got to work gives its place back.
func (p *Pool) release(budget float64, worked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	p.reserved -= budget
	if p.running == 0 {
		p.reserved = 0 // whatever rounding has left
	}
	if !worked {
		p.started--
	}
	p.sessionEnded.Broadcast()
}

// A Stop is why a run does less than it was asked to. It is no error of bugbot's:
// the run still ends with a verdict. A pool that has one starts no more sessions.
type Stop struct {
	Kind state.StopKind
	Err  error
}

// NewStop returns a stop with its cause and its remedy.
func NewStop(kind state.StopKind, cause, remedy string) *Stop {
	return &Stop{kind, fault.New(cause, remedy)}
}

func (s *Stop) Error() string { return s.Err.Error() }
func (s *Stop) Unwrap() error { return s.Err }

// AtCap reports whether the stop is one that a further run gets past. s may be nil.
func (s *Stop) AtCap() bool {
	return s != nil && (s.Kind == state.StopSessionCap || s.Kind == state.StopCostCap)
}

// AsStop returns the stop that err is, or nil.
func AsStop(err error) *Stop {
	stop, _ := errors.AsType[*Stop](err)
	return stop
}

// IsStop reports whether err is a [*Stop].
func IsStop(err error) bool { return AsStop(err) != nil }
