package bugbot

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync/atomic"
	"time"

	"github.com/bugbot/bugbot/state"
)

// A memory is the state file, kept open for as long as a watcher runs.
type memory struct {
	path  string
	store *state.Store
	run   atomic.Pointer[run] // the one that uses the store now, if any
}

func newMemory(path string) *memory {
	m := &memory{path: path}
	m.reopen()
	return m
}

// reopen forgets all that is not in the file. No job may be under way.
func (m *memory) reopen() {
	m.store = state.NewStore(m.path, func(s *state.State) {
		if r := m.run.Load(); r != nil {
			r.resync(s)
		}
	})
}

// settings returns what earlier runs chose. If the watcher is idle, a state file that has gone is not brought back.
func (m *memory) settings(idle bool) (choices map[string]state.Choice, last state.Run, err error) {
	if _, err := os.Stat(m.path); idle && errors.Is(err, fs.ErrNotExist) {
		m.reopen()
	}
	err = m.store.View(func(s *state.State) { choices, last = maps.Clone(s.Scopes), s.LastRun })
	return choices, last, err
}

func (m *memory) terms(p *project, idle bool) (string, error) {
	choices, last, err := m.settings(idle)
	return termsOf(choices[p.choiceKey()], last), err
}

// asOf returns a copy of the state that is synced with a pass. It needs no lock, and saves nothing.
func (m *memory) asOf(p *pass) (c *state.State, err error) {
	if err := m.store.View(func(s *state.State) { c = s.Clone() }); err != nil {
		return nil, err
	}
	p.tracker.Sync(c)
	p.adoptFixes(c)
	return c, nil
}

// show emits the findings and gates for the code as last seen, if they have changed.
func (w *watcher) show() {
	s, err := w.memory.asOf(w.pass)
	if err != nil {
		w.fault, s = err, state.New()
	}
	g := w.pass.gates(s)
	if w.fault != nil { // the code may no longer be what the gates speak of
		g.Unfinished = w.fault.Error()
	}
	s.SetGates(g)
	result := w.pass.result(s)
	result.Spend = w.spend
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(result) // it was read from JSON
	if digest := [32]byte(h.Sum(nil)); digest != w.shown {
		w.shown = digest
		w.status = w.standing(time.Now())
		w.emit(Event{Kind: Watching, Watch: new(w.status), Result: result})
	}
}

// tell emits the status, if it has changed.
func (w *watcher) tell(now time.Time) {
	if status := w.standing(now); status != w.status {
		w.status = status
		w.emit(Event{Kind: Watching, Watch: &status})
	}
}

func (w *watcher) standing(now time.Time) WatchStatus {
	s := WatchStatus{Activity: WatchWaiting, Budget: w.SessionsPerHour}
	s.Left, _ = w.budget.left(now)
	switch {
	case w.fault != nil:
		s.Activity, s.Message = WatchPaused, w.fault.Error()
	case w.operation != "":
		s.Activity, s.Message = WatchPaused, "a "+w.operation+" is under way"
	case w.job != nil:
		s.Activity = w.job.activity
	case len(w.touched) > 0 || w.due || w.wantFull || w.wantTests:
		s.Message = w.obstacle
	default:
		s.Activity, s.Message = WatchIdle, w.setback
	}
	return s
}
