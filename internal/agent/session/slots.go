package session

import (
	"slices"
	"sync"
)

// slots lets a limited number of jobs run, lowest rank first and otherwise in the order they came.
type slots struct {
	mu      sync.Mutex
	most    int
	limit   int // under most while an agent is throttling
	busy    int
	waiting []ticket
}

type ticket struct {
	rank int
	turn chan struct{}
}

func newSlots(n int) *slots { return &slots{most: n, limit: n} }

// queue returns a channel that is closed when a slot has been given. The slot must be released.
func (s *slots) queue(rank int) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := len(s.waiting)
	for at > 0 && s.waiting[at-1].rank > rank {
		at--
	}
	t := ticket{rank, make(chan struct{})}
	s.waiting = slices.Insert(s.waiting, at, t)
	s.grant()
	return t.turn
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy--
	s.grant()
}

// requeue gives up a slot and takes the first that is free, which a lowered limit may delay.
func (s *slots) requeue() {
	s.mu.Lock()
	t := ticket{-1 << 30, make(chan struct{})}
	s.waiting = slices.Insert(s.waiting, 0, t)
	s.busy--
	s.grant()
	s.mu.Unlock()
	<-t.turn
}

// lower halves the limit and returns it.
func (s *slots) lower() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = max(1, s.limit/2)
	return s.limit
}

// raise gives back one of the slots that lower took.
func (s *slots) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = min(s.most, s.limit+1)
	s.grant()
}

func (s *slots) grant() {
	for ; s.busy < s.limit && len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		s.busy++
		close(s.waiting[0].turn)
	}
}
