package session

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"
)

// headStart is the longest that a silent session keeps its siblings waiting.
const headStart = 5 * time.Second

// A sharedStart is what a model's cache holds once for several sessions.
type sharedStart struct {
	agent, model string
	text         [sha256.Size]byte
}

// leadOrFollow waits until the first session with this start of a prompt is under way, as a
// cache serves only the requests that come after it was written. That first session does not
// wait, and lets the others go by calling underWay, which any session may call many times.
func (p *Pool) leadOrFollow(ctx context.Context, m *member, shared int, asked string) (underWay func()) {
	if !m.info.Caches || shared <= 0 || shared > len(asked) {
		return func() {}
	}
	key := sharedStart{m.Name, m.Model, sha256.Sum256([]byte(asked[:shared]))}
	p.mu.Lock()
	lead, follows := p.leads[key]
	if !follows {
		lead = make(chan struct{})
		p.leads[key] = lead
	}
	p.mu.Unlock()
	if !follows {
		return sync.OnceFunc(func() { close(lead) })
	}
	select {
	case <-lead:
	case <-ctx.Done():
	case <-p.halted:
	}
	return func() {}
}
