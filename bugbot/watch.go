package bugbot

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/fswatch"
)

// The defaults of [WatchOptions].
const (
	DefaultQuietPeriod     = 5 * time.Second
	DefaultSessionsPerHour = 30
)

// WatchOptions are the settings of [Watch], beyond those that it shares with [Run].
type WatchOptions struct {
	QuietPeriod     time.Duration  // without a save, before any session starts
	Poll            bool           // look at the tree every second or so, and ask the system for no events
	Full            bool           // do a full review and run the tests in place of each recheck
	SessionsPerHour int            // the budget, which takes the place of Options.MaxSessions
	Requests        <-chan Request // may be nil
}

// A Request asks a watcher for something that it does not start of its own accord.
type Request string

// The requests.
const (
	RequestFull  Request = "full"  // what [Run] does, without fixing, as far as the budget goes
	RequestTests Request = "tests" // run the tests, whatever the other gates say
)

// An Activity is what a watcher is doing.
type Activity string

// The activities.
const (
	WatchIdle      Activity = "idle"
	WatchWaiting   Activity = "waiting" // for quiet, for the budget, or for another run to end
	WatchLinting   Activity = "linting"
	WatchReviewing Activity = "reviewing"
	WatchTesting   Activity = "testing"
	WatchPaused    Activity = "paused" // by git, or by a fault that the user has to mend
)

// A WatchStatus is how a watcher stands.
type WatchStatus struct {
	Activity Activity `json:"activity"`
	Message  string   `json:"message,omitempty"` // why, if the activity alone does not say
	Budget   int      `json:"budget"`            // sessions an hour
	Left     int      `json:"left"`
}

// Watch follows the working tree until ctx ends, and then returns nil. On a save it moves the findings and
// lints; after a quiet period it rechecks and judges what changed. It edits no file but the state, and has
// the run lock only while it lints, reviews or tests.
//
// It emits [Watching] whenever its status, the findings or the gates change, the first time with a Result.
// It also emits the events of its stages, except [GatesChanged] and [Finished], which could speak of older code.
// An error means that it could not begin; what goes wrong later is in its status.
func Watch(ctx context.Context, o Options, w WatchOptions) error {
	switch s := o.Scope; {
	case s.Staged || s.Range != "" || s.Branch != "" || o.CI || o.DryRun:
		return fault.New("only the working tree can be watched",
			"Use `bugbot run` for --staged, --range, --branch, --ci and --dry-run.")
	case w.QuietPeriod < 0 || w.SessionsPerHour < 0:
		return errors.New("the quiet period and the budget cannot be negative")
	}
	w.QuietPeriod, w.SessionsPerHour = cmp.Or(w.QuietPeriod, DefaultQuietPeriod), cmp.Or(w.SessionsPerHour, DefaultSessionsPerHour)
	o.NoFix, o.PatchOnly, o.Angles, o.Exhaustive, o.Rejudge = true, false, nil, false, false
	p, err := openProject(ctx, o, command{name: CommandWatch, leavesScope: true})
	if err != nil {
		return err
	}
	defer p.repo.Close()
	return newWatcher(ctx, p, w).watch(ctx)
}

// A watcher looks at the tree and shows what it means from one goroutine, which never waits for
// a linter or an agent. Those are left to a job, of which there is one at a time.
type watcher struct {
	WatchOptions
	*reporter
	origin  *project // as opened; each full look settles it anew
	cache   *stateCache
	budget  *budget
	changed chan struct{} // a job has changed the state or the budget

	treeState
	queue

	status WatchStatus
	shown  [32]byte // the digest of the last result
}

func newWatcher(ctx context.Context, p *project, o WatchOptions) *watcher {
	var mu sync.Mutex // a job has a reporter of its own
	return &watcher{
		WatchOptions: o, origin: p, cache: newStateCache(p.statePath),
		budget: &budget{limit: o.SessionsPerHour}, changed: make(chan struct{}, 1),
		treeState: treeState{head: fswatch.NewHead(p.repo.Root), layout: fswatch.NewLayout(ctx, p.repo)},
		queue:     queue{touched: map[string]bool{}, due: o.Full, ended: make(chan outcome)},
		reporter: &reporter{events: func(e Event) {
			mu.Lock()
			defer mu.Unlock()
			if p.opts.Events != nil {
				p.opts.Events(e)
			}
		}},
	}
}

func (w *watcher) watch(ctx context.Context) error {
	if err := w.lookAt(ctx, nil); err != nil {
		if ctx.Err() != nil {
			err = nil
		}
		return err
	}
	w.startOver()
	w.show()
	w.listen()
	defer w.stopListening()
	for {
		var wake <-chan time.Time
		if at := w.step(ctx); !at.IsZero() {
			wake = time.After(time.Until(at))
		}
		select {
		case <-ctx.Done():
			if w.job != nil {
				<-w.ended
			}
			return nil
		case <-w.fileEvents():
			w.onEvents(ctx, w.files.Take())
		case <-w.poll:
			w.onEvents(ctx, fswatch.Changes{Unknown: true})
		case <-w.changed:
			w.show()
		case out := <-w.ended:
			w.finish(out)
			w.show()
		case request, open := <-w.Requests:
			if !open {
				w.Requests = nil
			}
			w.ask(request)
		case <-wake:
		}
	}
}

// A budget is the sessions begun in the last hour. It is safe for concurrent use.
type budget struct {
	mu    sync.Mutex
	limit int
	begun []time.Time
}

func (b *budget) spend(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begun = append(b.begun, now)
}

// left returns how many sessions may begin, and when that next grows, if it does.
func (b *budget) left(now time.Time) (sessions int, grows time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.begun) > 0 && now.Sub(b.begun[0]) >= time.Hour {
		b.begun = b.begun[1:]
	}
	if len(b.begun) > 0 {
		grows = b.begun[0].Add(time.Hour)
	}
	return max(0, b.limit-len(b.begun)), grows
}
