package bugbot

import (
	"time"

	"github.com/bugbot/bugbot/state"
)

// gatesRest is how many times as long as the gates took to work out a sweep waits before it does so again.
// Their cost grows with the scope, and this keeps it to a fixed share of the run.
const gatesRest = 50

// midway returns the event that tells how a run under way stands.
func (p *pass) midway(s *state.State) Event {
	gates := p.gates(s)
	gates.Unfinished = runUnderWay
	e := Event{Kind: GatesChanged, Gates: &gates}
	if p.Events != nil && p.command != CommandWatch {
		for _, f := range p.inScope(s) {
			e.Findings = append(e.Findings, f.Clone())
		}
	}
	return e
}

// showGates emits the gates, unless that was done a moment ago. A watcher works out its own.
func (w *sweep) showGates() {
	if w.Events == nil || w.command == CommandWatch || time.Now().Before(w.nextGates) {
		return
	}
	var e Event
	err := w.store.View(func(s *state.State) {
		began := time.Now()
		e = w.pass.midway(s)
		w.nextGates = time.Now().Add(gatesRest * time.Since(began))
	})
	if err == nil { // else the next save reports it
		w.emit(e)
	}
}
