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

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A stateCache is the state file, kept open for as long as a watcher runs.
type stateCache struct {
	path  string
	store *state.Store
	run   atomic.Pointer[run] // the one that uses the store now, if any
}

func newStateCache(path string) *stateCache {
	m := &stateCache{path: path}
	m.reopen()
	return m
}

// reopen forgets all that is not in the file. No job may be under way.
func (m *stateCache) reopen() {
	m.store = state.NewStore(m.path, func(s *state.State) {
		if r := m.run.Load(); r != nil {
			r.resync(s)
		}
	})
}

// settings returns what earlier runs chose. If the watcher is idle, a state file that has gone is not brought back.
func (m *stateCache) settings(idle bool) (choices map[string]state.Choice, last state.Run, err error) {
	if _, err := os.Stat(m.path); idle && errors.Is(err, fs.ErrNotExist) {
		m.reopen()
	}
	err = m.store.View(func(s *state.State) { choices, last = maps.Clone(s.Scopes), s.LastRun })
	return choices, last, err
}

func (m *stateCache) terms(set *setup, idle bool) (string, error) {
	choices, last, err := m.settings(idle)
	return termsOf(choices[set.choiceKey()], last), err
}

// asOf returns a copy of the state that is synced with a view. It needs no lock, and saves nothing.
func (m *stateCache) asOf(p *scope.View) (c *state.State, err error) {
	if err := m.store.View(func(s *state.State) { c = s.Clone() }); err != nil {
		return nil, err
	}
	syncState(p, c)
	return c, nil
}

// show emits the findings and gates for the code as last seen, if they have changed.
func (w *watcher) show() {
	s, err := w.cache.asOf(w.view)
	if err != nil {
		w.broken, s = err, state.New()
	}
	var stop *session.Stop
	if w.broken != nil { // the code may no longer be what the gates speak of
		stop = &session.Stop{Kind: state.StopError, Err: w.broken}
	}
	setGates(w.view, s, stop)
	result := w.setup.result(w.view, s)
	result.Spend = w.spend
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(result) // it was read from JSON
	if digest := [32]byte(h.Sum(nil)); digest != w.shown {
		w.shown = digest
		w.status = w.statusAt(time.Now())
		w.emit(Event{Kind: Watching, Watch: new(w.status), Result: result})
	}
}

// showStatus emits the status, if it has changed.
func (w *watcher) showStatus(now time.Time) {
	if status := w.statusAt(now); status != w.status {
		w.status = status
		w.emit(Event{Kind: Watching, Watch: &status})
	}
}

func (w *watcher) statusAt(now time.Time) WatchStatus {
	s := WatchStatus{Activity: WatchWaiting, Budget: w.SessionsPerHour}
	s.Left, _ = w.budget.left(now)
	switch {
	case w.broken != nil:
		s.Activity, s.Message = WatchPaused, w.broken.Error()
	case w.operation != "":
		s.Activity, s.Message = WatchPaused, "a "+w.operation+" is under way"
	case w.job != nil:
		s.Activity = w.job.activity
	case len(w.touched) > 0 || w.due || w.wantFull || w.wantTests:
		s.Message = w.waitReason
	default:
		s.Activity, s.Message = WatchIdle, w.lastError
	}
	return s
}
