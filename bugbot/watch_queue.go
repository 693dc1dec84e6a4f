package bugbot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

const (
	lintDelay   = 200 * time.Millisecond // lets a formatter, or git, finish what began with a save
	lockRetry   = time.Second
	longestRest = 15 * time.Minute
)

// A queue is the work that a watcher has before it.
type queue struct {
	seen    map[string]string // by path, the version at the start or at the last recheck
	touched map[string]bool   // saved and not yet linted
	due     bool              // there has been a save since the last review

	wantFull, wantTests bool

	savedAt time.Time
	retryAt time.Time     // of the run lock
	rest    time.Duration // after a review that failed; it doubles
	rested  time.Time

	waitReason string // what the work waits for
	lastError  string // why the last job did less than it should

	job   *job
	ended chan outcome
	spend state.Spend
}

// startOver takes the tree as it is for the code that the user starts from.
func (w *watcher) startOver() {
	w.seen = make(map[string]string, len(w.view.Tree.Files))
	for _, f := range w.view.Tree.Files {
		w.seen[f.Path] = f.Version
	}
	clear(w.touched)
	w.due, w.savedAt, w.lastError = w.Full, time.Now(), ""
	if w.job != nil {
		w.job.drop()
	}
}

// saved notes that the text of some files has changed.
func (w *watcher) saved(paths []string) {
	for _, path := range paths {
		w.touched[path], w.due, w.savedAt, w.waitReason = true, true, time.Now(), ""
		if w.job != nil {
			w.job.saved(path)
		}
	}
}

func (w *watcher) ask(r Request) {
	w.wantFull, w.wantTests = w.wantFull || r == RequestFull, w.wantTests || r == RequestTests
}

// edited reports whether a file differs from the version that is remembered.
func (w *watcher) edited(path string) bool { return w.view.Tree.Version(path) != w.seen[path] }

// step starts the next job if its time has come, and returns when to try again, if ever.
func (w *watcher) step(ctx context.Context) time.Time {
	var at time.Time
	for more := true; more && w.job == nil && w.broken == nil && w.operation == "" && ctx.Err() == nil; {
		at, more = w.next(ctx, time.Now())
	}
	now := time.Now()
	w.showStatus(now)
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
		at, w.waitReason = w.rested, "the last review failed, so the next waits until "+w.rested.Format(time.TimeOnly)
	}
	if w.retryAt.After(at) {
		at = w.retryAt
	}
	switch {
	case at.After(now):
		return at, false
	case len(w.touched) > 0:
		w.start(ctx, w.lintJob())
	case w.partial: // events are hints, so nothing is spent on them alone
		w.rescan(ctx, nil)
	case w.wantTests:
		w.start(ctx, w.testJob())
	default:
		return time.Time{}, w.review(ctx, now)
	}
	return time.Time{}, true
}

// review starts the sessions that are due, or finds that none are. It returns false if they have to wait for the budget.
func (w *watcher) review(ctx context.Context, now time.Time) bool {
	s, err := w.cache.asOf(w.view)
	w.broken = err
	if err != nil {
		return true
	}
	j, sessions := w.reviewJob(s)
	left, grows := w.budget.left(now)
	switch {
	case !j.full && (!sessions || len(w.origin.opts.Agents) == 0):
		w.due = false
		w.remember(w.view)
	case w.origin.opts.MaxCost > 0 && w.spend.Charged() >= w.origin.opts.MaxCost:
		w.due, w.wantFull = false, false
		w.lastError = session.CostCapCause(w.origin.opts.MaxCost, w.spend) + "\nStart again to go on, or raise --max-cost."
	case left == 0 || sessions && left < min(coverage.RecheckAngles, w.SessionsPerHour):
		w.waitReason = "the budget is spent, and grows again at " + grows.Format("15:04")
		return false
	default:
		j.room = left
		w.start(ctx, j)
	}
	return true
}

// remember notes that the versions of a view need no further look.
func (w *watcher) remember(p *scope.View) {
	maps.DeleteFunc(w.seen, func(path, _ string) bool { return p.Tree.Version(path) == "" })
	for _, f := range p.Tree.Files {
		w.seen[f.Path] = f.Version
	}
}

// toLint returns the files in the folders that have changed since the last recheck.
func (w *watcher) toLint() []string {
	folders := map[string]bool{}
	for file := range w.touched {
		folders[path.Dir(file)] = true
	}
	files := w.view.Files()
	for _, file := range files {
		if w.edited(file) {
			folders[path.Dir(file)] = true
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !folders[path.Dir(file)] })
}

// rechecks returns the rechecks that the edited files are due.
func (w *watcher) rechecks(s *state.State) (pending []coverage.Pending) {
	p := w.view
	for _, n := range w.setup.newPlanner(p).Pending(s) {
		if n.Version == "" || !w.edited(n.Path) || n.Recheck == 0 && w.renamed(n) {
			continue
		}
		n = p.Coverage.RecheckSince(s, p.Tree, n, w.seen[n.Path])
		if !n.Done {
			pending = append(pending, n)
		}
	}
	return pending
}

// renamed reports whether a file is one that the watcher has seen under a name that is now gone.
func (w *watcher) renamed(n coverage.Pending) bool {
	if w.seen[n.Path] == "" {
		for path, version := range w.seen {
			if version == n.Version && w.view.Tree.Version(path) == "" {
				return true
			}
		}
	}
	return false
}

// reviewJob returns the review that is called for, and whether it would run any session.
func (w *watcher) reviewJob(s *state.State) (j *job, sessions bool) {
	v := w.view
	j = &job{activity: WatchReviewing, full: w.Full || w.wantFull, files: map[string]bool{}, cmd: w.origin.cmd}
	var pending []coverage.Pending
	toJudge := v.Counts
	if j.full {
		pending = w.setup.newPlanner(v).Pending(s)
		j.cmd.plan, j.cmd.stages = runCommand().plan, loop
	} else {
		pending = w.rechecks(s)
		seen := maps.Clone(w.seen)
		edited := func(file string) bool { return v.Tree.Version(file) != seen[file] }
		toJudge = func(f *state.Finding) bool {
			return v.Counts(f) && (scope.Touches(f, edited) || slices.ContainsFunc(f.Code, func(m state.Mark) bool { return edited(m.File) }))
		}
		j.cmd.plan = func(set *setup, v *scope.View, s *state.State) (plan, error) {
			return set.addSessions(plan{Plan: set.outline(v, 1), planner: set.newPlanner(v), toJudge: toJudge}, s, pending), nil
		}
		j.cmd.stages = func(ctx context.Context, r *run, p plan) error { return r.findAndJudge(ctx, p) }
	}
	for _, n := range pending {
		j.files[n.Path] = true
	}
	for _, f := range s.Findings {
		if !v.Unjudged && judge.Due(f, false) && toJudge(f) {
			j.files[f.File] = true
		}
	}
	return j, len(j.files) > 0
}

// start runs a job, unless git or another run is at work.
func (w *watcher) start(ctx context.Context, j *job) {
	w.consultGit()
	if w.moved {
		w.rescan(ctx, nil)
		return
	}
	unlock, err := state.Lock(w.origin.statePath)
	if errors.Is(err, state.ErrLocked) {
		w.retryAt, w.waitReason = time.Now().Add(min(lockRetry, w.QuietPeriod)), "another run is using the state"
		return
	}
	w.broken = err
	if err != nil {
		return
	}
	j.view = w.view
	ctx, j.cancel = context.WithCancel(ctx)
	w.job, w.waitReason, w.lastError = j, "", ""
	w.showStatus(time.Now())
	r := w.newRun(j)
	go func() {
		out := j.do(ctx, r, w.cache)
		unlock()
		w.ended <- out
	}()
}

// finish takes a job off the queue, as far as it got.
func (w *watcher) finish(out outcome) {
	w.origin.repo.Tidy()
	j := w.job
	j.cancel()
	w.job, w.spend = nil, w.spend.Plus(out.spend)
	if out.broken {
		w.cache.reopen() // a store that has failed to save takes nothing more
	}
	if j.dropped {
		return
	}
	w.lastError = out.why
	switch j.activity {
	case WatchTesting:
		w.wantTests = false
	case WatchLinting:
		clear(w.touched)
		w.due = w.lastError == ""
	default:
		w.wantFull = w.wantFull && (!j.full || j.overtaken && out.why == "") // the rest of it takes the place of the recheck
		w.due = len(w.touched) > 0 || out.capped && (w.Full || !j.full)
		switch {
		case out.capped:
			w.lastError = "the budget ran out before the review was done"
		case out.failed || out.broken:
			w.rest = min(2*cmp.Or(w.rest, w.QuietPeriod), longestRest)
			w.rested = time.Now().Add(w.rest)
		case w.lastError == "":
			w.rest = 0
			w.remember(j.view)
		}
	}
}
