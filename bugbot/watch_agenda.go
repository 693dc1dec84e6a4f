package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

const (
	lintDelay   = 200 * time.Millisecond // lets a formatter, or git, finish what began with a save
	lockRetry   = time.Second
	longestRest = 15 * time.Minute
)

// An agenda is the work that a watcher has before it.
type agenda struct {
	seen    map[string]string // by path, the version at the start or at the last recheck
	touched map[string]bool   // saved and not yet linted
	due     bool              // there has been a save since the last review

	wantFull, wantTests bool

	savedAt time.Time
	retryAt time.Time     // of the run lock
	rest    time.Duration // after a review that failed; it doubles
	rested  time.Time

	obstacle string // what the work waits for
	setback  string // why the last job did less than it should

	job   *job
	ended chan outcome
	spend state.Spend
}

// startOver takes the tree as it is for the code that the user starts from.
func (w *watcher) startOver() {
	w.seen = make(map[string]string, len(w.pass.tree.Files))
	for _, f := range w.pass.tree.Files {
		w.seen[f.Path] = f.Version
	}
	clear(w.touched)
	w.due, w.savedAt, w.setback = w.Full, time.Now(), ""
	if w.job != nil {
		w.job.drop()
	}
}

// saved notes that the text of some files has changed.
func (w *watcher) saved(paths []string) {
	for _, path := range paths {
		w.touched[path], w.due, w.savedAt, w.obstacle = true, true, time.Now(), ""
		if w.job != nil && (w.job.files == nil || w.job.files[path]) {
			w.job.drop()
		}
	}
}

func (w *watcher) ask(r Request) {
	w.wantFull, w.wantTests = w.wantFull || r == RequestFull, w.wantTests || r == RequestTests
}

// edited reports whether a file differs from the version that is remembered.
func (w *watcher) edited(path string) bool { return w.pass.tree.Version(path) != w.seen[path] }

// step starts the next job if its time has come, and returns when to try again, if ever.
func (w *watcher) step(ctx context.Context) time.Time {
	var at time.Time
	for more := true; more && w.job == nil && w.fault == nil && w.operation == "" && ctx.Err() == nil; {
		at, more = w.next(ctx, time.Now())
	}
	now := time.Now()
	w.tell(now)
	if _, grows := w.budget.left(now); at.IsZero() || !grows.IsZero() && grows.Before(at) {
		return grows
	}
	return at
}

// next does one thing and reports that there may be more, or else returns what it waits for.
func (w *watcher) next(ctx context.Context, now time.Time) (at time.Time, more bool) {
	at = w.savedAt.Add(w.QuietPeriod)
	switch {
	case len(w.touched) > 0:
		at = w.savedAt.Add(min(lintDelay, w.QuietPeriod))
	case w.wantFull || w.wantTests:
		if !w.due {
			at = now
		}
	case !w.due:
		return time.Time{}, false
	case w.rested.After(at):
		at, w.obstacle = w.rested, "the last review failed, so the next waits until "+w.rested.Format(time.TimeOnly)
	}
	if w.retryAt.After(at) {
		at = w.retryAt
	}
	switch {
	case at.After(now):
		return at, false
	case len(w.touched) > 0:
		w.start(ctx, w.lintJob())
	case w.rough: // events are hints, so nothing is spent on them alone
		w.notice(ctx, nil)
	case w.wantTests:
		w.start(ctx, w.testJob())
	default:
		return time.Time{}, w.review(ctx, now)
	}
	return time.Time{}, true
}

// review starts the sessions that are due, or finds that none are. It returns false if they have to wait for the budget.
func (w *watcher) review(ctx context.Context, now time.Time) bool {
	s, err := w.memory.asOf(w.pass)
	if w.fault = err; err != nil {
		return true
	}
	j, sessions := w.reviewJob(s)
	left, grows := w.budget.left(now)
	switch {
	case !j.full && (!sessions || len(w.pass.Agents) == 0):
		w.due = false
		w.remember(w.pass)
	case w.pass.MaxCost > 0 && w.spend.Cost >= w.pass.MaxCost:
		w.due, w.wantFull = false, false
		w.setback = fmt.Sprintf("the cost cap ($%.2f) was reached\nStart again to go on, or raise --max-cost.", w.pass.MaxCost)
	case left == 0 || sessions && left < min(coverage.RecheckAngles, w.SessionsPerHour):
		w.obstacle = "the budget is spent, and grows again at " + grows.Format("15:04")
		return false
	default:
		j.room = left
		w.start(ctx, j)
	}
	return true
}

// remember notes that the versions of a pass need no further look.
func (w *watcher) remember(p *pass) {
	maps.DeleteFunc(w.seen, func(path, _ string) bool { return p.tree.Version(path) == "" })
	for _, f := range p.tree.Files {
		w.seen[f.Path] = f.Version
	}
}

// toLint returns the files in the folders that have changed since the last recheck.
func (w *watcher) toLint() []string {
	folders := map[string]bool{}
	for file := range w.touched {
		folders[path.Dir(file)] = true
	}
	files := w.pass.files()
	for _, file := range files {
		if w.edited(file) {
			folders[path.Dir(file)] = true
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !folders[path.Dir(file)] })
}

// glances returns the rechecks that the edited files are due.
func (w *watcher) glances(s *state.State) (needs []coverage.Pending) {
	p := w.pass
	for _, n := range p.needs(s) {
		if n.Version == "" || !w.edited(n.Path) || n.Recheck == 0 && w.renamed(n) {
			continue
		}
		if n = p.ledger.RecheckSince(s, p.tree, n, w.seen[n.Path]); !n.Done {
			needs = append(needs, n)
		}
	}
	return needs
}

// renamed reports whether a file is one that the watcher has seen under a name that is now gone.
func (w *watcher) renamed(n coverage.Pending) bool {
	if w.seen[n.Path] == "" {
		for path, version := range w.seen {
			if version == n.Version && w.pass.tree.Version(path) == "" {
				return true
			}
		}
	}
	return false
}

// reviewJob returns the review that is called for, and whether it would hold any session.
func (w *watcher) reviewJob(s *state.State) (j *job, sessions bool) {
	p := w.pass
	j = &job{activity: WatchReviewing, full: w.Full || w.wantFull, files: map[string]bool{}, stages: (*run).loop}
	var needs []coverage.Pending
	if j.full {
		needs = p.needs(s)
	} else {
		needs = w.glances(s)
		seen := maps.Clone(w.seen)
		edited := func(file string) bool { return p.tree.Version(file) != seen[file] }
		j.only = func(f *state.Finding) bool {
			return touches(f, edited) || slices.ContainsFunc(f.Code, func(m state.Mark) bool { return edited(m.File) })
		}
		j.stages = func(r *run, ctx context.Context) error { return r.recheck(ctx, needs) }
	}
	for _, n := range needs {
		j.files[n.Path] = true
	}
	for _, f := range s.Findings {
		if p.Verify != VerifyNone && judge.Due(f, false) && p.counts(f) && (j.only == nil || j.only(f)) {
			j.files[f.File] = true
		}
	}
	return j, len(j.files) > 0
}

// start runs a job, unless git or another run is at work.
func (w *watcher) start(ctx context.Context, j *job) {
	if w.consultGit(); w.moved {
		w.notice(ctx, nil)
		return
	}
	unlock, err := state.Lock(w.origin.statePath)
	if errors.Is(err, state.ErrLocked) {
		w.retryAt, w.obstacle = time.Now().Add(min(lockRetry, w.QuietPeriod)), "another run is using the state"
		return
	}
	if w.fault = err; err != nil {
		return
	}
	j.pass = w.pass
	ctx, j.cancel = context.WithCancel(ctx)
	w.job, w.obstacle, w.setback = j, "", ""
	w.tell(time.Now())
	r := w.newRun(j, unlock)
	go func() { w.ended <- j.do(ctx, r, w.memory) }()
}

// finish takes a job off the agenda, as far as it got.
func (w *watcher) finish(out outcome) {
	w.pass.repo.Tidy()
	j := w.job
	j.cancel()
	w.job, w.spend = nil, w.spend.Plus(out.spend)
	if out.err != nil {
		w.memory.reopen() // a store that has failed to save takes nothing more
	}
	if j.dropped {
		return
	}
	if w.setback = out.unfinished; out.err != nil {
		w.setback = out.err.Error()
	}
	switch j.activity {
	case WatchTesting:
		w.wantTests = false
	case WatchLinting:
		clear(w.touched)
		w.due = w.setback == ""
	default:
		w.wantFull = w.wantFull && !j.full
		w.due = len(w.touched) > 0 || out.capped && (w.Full || !j.full)
		switch {
		case out.capped:
			w.setback = "the budget ran out before the review was done"
		case out.failed || out.err != nil:
			w.rest = min(2*cmp.Or(w.rest, w.QuietPeriod), longestRest)
			w.rested = time.Now().Add(w.rest)
		case w.setback == "":
			w.rest = 0
			w.remember(j.pass)
		}
	}
}
