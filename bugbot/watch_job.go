package bugbot

import (
	"cmp"
	"context"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/state"
)

// A job is some stages that a watcher runs on one pass, under the run lock.
type job struct {
	activity Activity // only a review is a numbered run
	stages   func(*run, context.Context) error
	files    map[string]bool // a save to one of these makes it pointless; nil for any file

	full bool
	only func(*state.Finding) bool // see run.only
	room int                       // the sessions that it may hold

	pass    *pass
	cancel  func()
	dropped bool
}

// drop cancels a job that has become pointless. Its work stays on the agenda.
func (j *job) drop() {
	j.dropped = true
	j.cancel()
}

// An outcome is how a job ended.
type outcome struct {
	err        error
	unfinished string
	spend      state.Spend

	capped bool // it used all its room, and needed more
	failed bool // the agent did
}

func (w *watcher) lintJob() *job {
	files := w.toLint()
	return &job{activity: WatchLinting, stages: func(r *run, ctx context.Context) error {
		if len(files) == 0 {
			return nil
		}
		broken, err := r.lint(ctx, r.current(), files)
		if len(broken) > 0 {
			r.unfinished = doesNotCompile(broken)
		}
		return err
	}}
}

// testJob outlasts saves, as it may be the tests that make them.
func (w *watcher) testJob() *job {
	return &job{activity: WatchTesting, files: map[string]bool{}, stages: func(r *run, ctx context.Context) error {
		if p := r.current(); len(p.suite.Commands) == 0 && p.suite.Key != NoTests {
			r.unfinished = "no test command is known\nName it with --test CMD, or with `test:` in .bugbot.yaml."
		}
		r.testAnyway = true
		return r.test(ctx)
	}}
}

// recheck is a round on some needs alone, on code that has been linted.
func (r *run) recheck(ctx context.Context, needs []coverage.Pending) error {
	p := r.current()
	var plan Plan
	var works []work
	chosen := func(f *state.Finding) bool { return p.counts(f) && r.only(f) }
	if err := r.store.View(func(s *state.State) { plan, works = p.planFor(s, 1, needs, chosen) }); err != nil {
		return err
	}
	r.pool.Allow(plan.MaxSessions)
	r.emit(Event{Kind: Planned, Plan: &plan})
	return r.carryOut(ctx, p, plan, works)
}

// newRun returns the run for a job. It has its own settings, and shares the watcher's store.
func (w *watcher) newRun(j *job, unlock func()) *run {
	p, ps := *j.pass.project, *j.pass
	p.MaxSessions, p.MaxCost, ps.project = j.room, max(0, p.MaxCost-w.spend.Cost), &p
	r := &run{project: &p, reporter: &reporter{events: w.relay}, store: w.memory.store, unlock: unlock, only: j.only}
	r.pass.Store(&ps)
	return r
}

// relay passes on the events of a job.
func (w *watcher) relay(e Event) {
	if e.Kind == SessionStarted {
		w.budget.spend(e.Time)
	}
	if e.Kind != GatesChanged && e.Kind != Finished {
		w.events(e)
	}
	if e.Kind == SessionStarted || e.Kind == SessionFinished {
		select {
		case w.stir <- struct{}{}:
		default:
		}
	}
}

func (j *job) do(ctx context.Context, r *run, m *memory) (out outcome) {
	defer r.unlock()
	m.run.Store(r)
	defer m.run.Store(nil)
	if j.activity == WatchReviewing {
		out = j.numbered(ctx, r)
	} else {
		if out.err = r.reckon(); out.err == nil {
			out.err = j.stages(r, ctx)
		}
		out.err, out.unfinished = cmp.Or(out.err, r.reckon()), r.unfinished
	}
	out.err = cmp.Or(out.err, r.store.Flush())
	return out
}

func (j *job) numbered(ctx context.Context, r *run) (out outcome) {
	if out.err = r.start(r.current()); out.err != nil {
		return out
	}
	defer r.pool.Close()
	var result *Result
	result, out.err = r.end(ctx, j.stages(r, ctx))
	if _, out.spend = r.pool.Load(); result == nil {
		return out
	}
	out.unfinished = result.Gates.Unfinished
	failures := len(r.pool.Failures(agent.Find)) + len(r.pool.Failures(judgingRoles...))
	out.capped = out.unfinished != "" && failures == 0 && r.atCap()
	out.failed = !out.capped && (failures > 0 || r.pool.Stopped() != nil)
	return out
}

// reckon brings the stored findings and gates up to date with the current pass.
func (r *run) reckon() error {
	return r.store.Update(func(s *state.State) {
		p := r.current()
		p.tracker.Sync(s)
		p.adoptFixes(s)
		s.SetGates(p.gates(s))
	})
}
