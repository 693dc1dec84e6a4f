package session

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/state"
)

// Dollars for a token of a dear model, for an agent whose own prices are not known yet.
const (
	dearInput  = 15e-6
	dearCached = 1.5e-6
	dearOutput = 75e-6

	bytesPerToken = 3
)

// prices are what an agent's complete sessions have cost. Those of earlier
// runs are left out, as they may have had another model under the same name.
type prices struct {
	mu        sync.Mutex
	total     state.Spend
	costliest float64
}

// unreportedCost estimates on the high side what a session cost if it failed before it
// could tell, and is 0 for any other. It learns from the sessions that did not fail.
func (m *member) unreportedCost(r state.Session, failure error, budget float64, limit time.Duration) float64 {
	p := &m.prices
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == nil {
		p.total, p.costliest = p.total.Plus(r.Spend()), max(p.costliest, r.Cost)
		return 0
	}
	if !m.info.ReportsCost || r.Cost > 0 || neverBegan(r, failure) {
		return 0
	}
	// The request that was under way is in no count of tokens, so time has a say too.
	input := max(r.InputTokens, r.PromptBytes/bytesPerToken)
	var byTokens, byTime float64
	if p.total.Sessions == 0 {
		byTokens = float64(input-r.CachedTokens)*dearInput + float64(r.CachedTokens)*dearCached + float64(r.OutputTokens)*dearOutput
		byTime = scale(budget, r.Seconds, limit.Seconds())
	} else {
		byTokens = scale(p.total.Cost, float64(input+r.OutputTokens), float64(p.total.InputTokens+p.total.OutputTokens))
		byTime = scale(p.total.Cost, r.Seconds, p.total.Seconds)
	}
	cost := max(byTokens, byTime, p.costliest)
	if budget > 0 {
		cost = min(cost, budget)
	}
	return math.Ceil(cost*1e6) / 1e6 // up, or a crumb of the cap would pay for one more request
}

// scale returns what an amount costs, if another amount, per, cost so many dollars.
func scale(dollars, amount, per float64) float64 {
	if per <= 0 {
		return 0
	}
	return dollars * amount / per
}

// neverBegan reports whether a session was turned down before its model did any work.
func neverBegan(r state.Session, failure error) bool {
	e, ok := errors.AsType[*agent.Error](failure)
	if !ok || r.InputTokens+r.OutputTokens > 0 {
		return false
	}
	switch e.Kind {
	case agent.Login, agent.Quota, agent.Throttled, agent.Unusable, agent.Overflow:
		return true
	default:
		return false
	}
}
