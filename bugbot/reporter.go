package bugbot

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// A reporter turns what the stages do into events, one at a time.
type reporter struct {
	mu      sync.Mutex
	events  func(Event)
	pool    *session.Pool // nil until there is one
	done    int           // sessions reported as finished
	pending int           // planned sessions that the pool has not been given yet
}

func (r *reporter) emit(e Event) {
	if r.events == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e.Version, e.Time = EventVersion, time.Now()
	if e.Kind == SessionStarted || e.Kind == SessionFinished {
		e.Progress = r.progress(e.Kind == SessionFinished)
	}
	r.events(e)
}

func (r *reporter) progress(finished bool) *Progress {
	sessions, spend := r.pool.Load()
	if finished { // several sessions may have ended by now, and each has its own line to come
		r.done = min(r.done+1, spend.Sessions)
	}
	p := &Progress{Done: r.done, Total: sessions + r.pending, Cap: r.pool.MaxSessions, Cost: spend.Cost, EstimatedCost: spend.EstimatedCost}
	p.Total = max(p.Done, min(p.Total, sessions+r.pool.Room()))
	if p.Done > 0 {
		waves := math.Ceil(float64(p.Total-p.Done) / float64(r.pool.Jobs))
		p.SecondsLeft = math.Round(waves * spend.Seconds / float64(spend.Sessions))
	}
	return p
}

// expect changes the number of planned sessions that are not queued yet.
func (r *reporter) expect(sessions int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = max(0, r.pending+sessions)
}

func (r *reporter) expectNone() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = 0
}

func (r *reporter) notef(format string, args ...any) { r.Notice(fmt.Sprintf(format, args...)) }

func (r *reporter) Notice(message string) { r.emit(Event{Kind: Noted, Message: message}) }

func (r *reporter) Started(s state.Session) { r.emit(Event{Kind: SessionStarted, Session: &s}) }

func (r *reporter) Active(s state.Session, activity string) {
	r.emit(Event{Kind: SessionActive, Session: &s, Message: activity})
}

func (r *reporter) Finished(s state.Session, summary string) {
	r.emit(Event{Kind: SessionFinished, Session: &s, Message: summary})
}

// FindingChanged reports a change to a finding, if it is one that a reader would notice. It must be given copies.
func (r *reporter) FindingChanged(c merge.Change) {
	f, before := c.Finding, c.Before
	var change Change
	switch {
	case before == nil, before.ID != f.ID && f.Live(), before.LintOnly() && !f.LintOnly():
		change = ChangeNew
	case len(f.Decisions) > len(before.Decisions) && f.Decisions[len(f.Decisions)-1].Binding():
		change = ChangeJudged
	case f.Live() && !before.Live():
		change = ChangeReopened
	case f.Live() && (f.Severity > before.Severity || f.Confidence > before.Confidence):
		change = ChangePromoted
	default:
		return
	}
	r.emit(Event{Kind: FindingChanged, Finding: f, Change: change})
}
