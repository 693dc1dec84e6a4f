package bugbot

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

// A sweep is the finding and judging of one pass.
type sweep struct {
	*run
	pass  *pass
	bench *judge.Judge
	lints map[string][]string

	nextGates time.Time // before which they are not worked out again
}

// review takes each batch through its angles, and judges it as it finishes.
func (r *run) review(ctx context.Context, p *pass, works []work, rejudge bool) error {
	w := &sweep{run: r, pass: p, bench: r.newBench(p, rejudge)}
	if err := r.store.View(func(s *state.State) { w.lints = lintsByFile(s) }); err != nil {
		return err
	}
	if r.MaxSessions > 0 { // or new batches would use up the cap of every run, and what was found would wait for the last of them
		leftOver := func(f *state.Finding) bool {
			return p.counts(f) && !slices.ContainsFunc(works, func(b work) bool { return b.holds(f) })
		}
		if err := w.judge(ctx, leftOver); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var failure error
	done, active := make(chan error), 0
	wait := func() {
		if err := <-done; err != nil && failure == nil {
			failure = err
			cancel()
		}
		active--
		w.showGates()
	}
	for i, next := range works {
		// A batch is begun only if the cap lets it finish, with some room to judge those under way.
		for active > r.Jobs || active > 0 && r.pool.Room() < next.sessions+judgingPerBatch*active {
			wait()
		}
		if failure != nil || ctx.Err() != nil || r.pool.Stopped() != nil {
			break
		}
		if spent, _ := r.pool.Load(); spent > 0 && active == 0 && r.pool.Room() < next.sessions {
			r.unfinished = session.CapReached(spent + r.pool.Room()).Error()
			break
		}
		finish := w.begin(ctx, next, i)
		active++
		go func() { done <- finish() }()
	}
	for active > 0 {
		wait()
	}
	r.expect(-1 << 30)
	if failure != nil {
		return failure
	}
	err := cmp.Or(w.judge(ctx, p.counts), ctx.Err())
	if w.nextGates = (time.Time{}); err == nil {
		w.showGates()
	}
	return err
}

// atCap reports whether it was the cap on sessions that ended the review.
func (r *run) atCap() bool {
	reached, stop := session.CapReached(r.pool.MaxSessions).Error(), r.pool.Stopped()
	return r.unfinished == reached || stop != nil && stop.Error() == reached
}

func (r *run) newBench(p *pass, rejudge bool) *judge.Judge {
	return &judge.Judge{
		Pool: r.pool, Store: r.store, Intake: p.intake(), Conventions: p.conventions(),
		Change: p.change(), Rejudge: rejudge, Vote: r.Verify == VerifyVote, Report: r.finding,
	}
}

func (w *sweep) judge(ctx context.Context, chosen func(*state.Finding) bool) error {
	if w.Shard.Of > 0 {
		return nil // a judge must wait for the reports of all shards
	}
	if among := chosen; w.only != nil {
		chosen = func(f *state.Finding) bool { return among(f) && w.only(f) }
	}
	if err := w.bench.Match(ctx, chosen); err != nil || w.Verify == VerifyNone {
		return err
	}
	return w.bench.Run(ctx, chosen)
}

// begin queues the find sessions of a batch, and returns the function that sees it to its end.
func (w *sweep) begin(ctx context.Context, b work, rank int) (finish func() error) {
	fit := w.pass.fit(b.Batch)
	wait := w.queue(ctx, b, fit, w.pass.dueOn(b.Batch, fit), rank)
	w.expect(-b.sessions)
	return func() error {
		for {
			errs := wait()
			if err := session.FirstFatal(errs); err != nil {
				return err
			}
			if cmp.Or(errs...) != nil {
				break
			}
			var more []angles.Angle
			if err := w.store.View(func(s *state.State) { more = w.pass.further(s, b, fit) }); err != nil {
				return err
			}
			if len(more) == 0 {
				break
			}
			wait = w.queue(ctx, b, fit, more, rank)
		}
		return w.judge(ctx, func(f *state.Finding) bool { return w.pass.counts(f) && b.holds(f) })
	}
}

func (b work) holds(f *state.Finding) bool {
	return touches(f, func(file string) bool {
		for _, n := range b.Pending {
			if n.Path == file {
				return true
			}
		}
		return false
	})
}

func (w *sweep) queue(ctx context.Context, b work, fit angles.Fit, due []angles.Angle, rank int) (wait func() []error) {
	var its []iteration
	err := w.store.View(func(s *state.State) { its = w.pass.unseen(s, b.Batch, due) })
	if err == nil && len(its) == 0 { // nothing to ask, but what is stored says otherwise
		err = w.store.Update(func(s *state.State) { w.pass.conclude(s, b, fit) })
	}
	if err != nil {
		return func() []error { return []error{err} }
	}
	jobs, names := make([]session.Job, len(its)), make([]string, len(its))
	for i, it := range its {
		names[i] = it.angle.Name
		jobs[i] = w.find(w.pass, finder{iteration: it, rank: rank, lints: lintsFor(w.lints, it.page), credit: func(s *state.State) {
			for _, piece := range it.page {
				w.pass.ledger.Credit(s, piece.Pending, it.angle.Name, piece.Range, piece.Total)
			}
			w.pass.conclude(s, b, fit)
		}})
	}
	if len(names) > 0 {
		w.emit(Event{Kind: Queued, Angles: names})
	}
	return w.pool.Start(ctx, jobs...)
}
