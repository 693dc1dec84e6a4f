package bugbot

import (
	"context"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

// A job is a command that a watcher runs on one view, under the run lock.
type job struct {
	activity Activity
	cmd      command
	files    map[string]bool // that its sessions look at

	full bool
	room int // the sessions that it may run

	view      *scope.View
	cancel    func()
	dropped   bool
	overtaken bool // one of its files was saved while it ran
}

// drop cancels a job that has become pointless. Its work stays on the queue.
func (j *job) drop() {
	j.dropped = true
	j.cancel()
}

// saved tells a job that a file has changed under it. Only a lint is given up. A session has been paid for,
// and what it finds and covers is tied to the text that it saw. Tests may be what makes the saves.
func (j *job) saved(path string) {
	j.overtaken = j.overtaken || j.files[path]
	if j.activity == WatchLinting {
		j.drop()
	}
}

// An outcome is how a job ended.
type outcome struct {
	why   string // it did less than it should
	spend state.Spend

	broken bool // by an error, and not by a stop
	capped bool // it used all its room, and needed more
	failed bool // an agent failed
}

// sideJob returns a job that runs no session, and is not recorded as a run.
func (w *watcher) sideJob(activity Activity, stages func(context.Context, *run) error) *job {
	cmd := w.origin.cmd
	cmd.unnumbered = true
	cmd.stages = func(ctx context.Context, r *run, _ plan) error { return stages(ctx, r) }
	return &job{activity: activity, cmd: cmd}
}

func (w *watcher) lintJob() *job {
	files := w.toLint()
	return w.sideJob(WatchLinting, func(ctx context.Context, r *run) error {
		if len(files) == 0 {
			return nil
		}
		return r.lint(ctx, files)
	})
}

func (w *watcher) testJob() *job {
	return w.sideJob(WatchTesting, func(ctx context.Context, r *run) error {
		c := r.testConfig()
		if suite := c.View.Suite; len(suite.Commands) == 0 && suite.Key != NoTests {
			return session.NewStop(state.StopSetupFailed, "no test command is known", "Name it with --test CMD, or with `test:` in .bugbot.yaml.")
		}
		c.Anyway = true
		return verdict.RunTests(ctx, c)
	})
}

// newRun returns the run for a job. It has its own command and caps, and shares the watcher's store.
func (w *watcher) newRun(j *job) *run {
	p, set := *w.origin, *w.setup
	p.cmd, p.opts.MaxSessions, p.opts.MaxCost = j.cmd, j.room, max(0, p.opts.MaxCost-w.spend.Charged())
	set.project = &p
	return &run{setup: &set, reporter: &reporter{events: w.relay}, store: w.cache.store}
}

// relay passes on the events of a job.
func (w *watcher) relay(e Event) {
	if e.Kind == SessionStarted {
		w.budget.spend(e.Time)
	}
	if e.Kind != Finished {
		w.events(e)
	}
	if e.Kind == SessionStarted || e.Kind == SessionFinished {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

func (j *job) do(ctx context.Context, r *run, cache *stateCache) (out outcome) {
	cache.run.Store(r)
	defer cache.run.Store(nil)
	result, err := r.execute(ctx, j.view)
	if r.pool != nil {
		_, out.spend = r.pool.Load()
	}
	if err != nil {
		out.broken, out.why = true, err.Error()
		return out
	}
	failures := len(r.pool.Failures(agent.Find)) + len(r.pool.Failures(judge.Roles...))
	out.why = result.Gates.Unfinished
	out.capped = result.Gates.Stop == state.StopSessionCap && failures == 0
	out.failed = !out.capped && (failures > 0 || r.pool.Stopped() != nil)
	return out
}
