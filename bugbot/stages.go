package bugbot

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bugbot/bugbot/internal/agent/backend/replay"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/find"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/lint"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

const (
	firstBackoff     = time.Second
	throttlePatience = 10 * time.Minute

	// gatesShare keeps the interim gates, whose cost grows with the scope, to one part in so many of a run's time.
	gatesShare = 50
)

// A run is a command at work on a locked state. Its methods hand each stage its config.
type run struct {
	*setup
	*reporter
	store *state.Store
	pool  *session.Pool
	fixer *fix.Fixer
	view  atomic.Pointer[scope.View] // the code that the state is synced with

	number int
	began  atomic.Bool                // a stage has had work to do
	stage  atomic.Pointer[stage.Name] // the latest to begin; the sweeps and the other angles are told as one
	stop   *session.Stop              // once it has ended, why that was early
}

func (r *run) current() *scope.View { return r.view.Load() }

// resync brings a state that another process has saved up to date with the current view.
func (r *run) resync(s *state.State) {
	if v := r.current(); v != nil {
		syncState(v, s)
	}
}

// moveTo makes v the current view, and calls then with the state synced. That is saved with the next change.
func (r *run) moveTo(v *scope.View, then func(*state.State)) error {
	var events []Event
	err := r.store.View(func(s *state.State) {
		r.view.Store(v)
		for _, f := range syncState(v, s) {
			events = append(events, Event{Kind: FindingChanged, Finding: f.Clone(), Change: ChangeReopened})
		}
		if r.showsGates() {
			events = append(events, interimGates(v, s))
		}
		then(s)
	})
	for _, e := range events {
		r.emit(e)
	}
	return err
}

// refresh moves the run on to the code as it is now.
func (r *run) refresh(ctx context.Context) (*scope.View, error) {
	v, err := r.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if old := r.current(); v.Tree.ID == old.Tree.ID && v.Tracker.Base == old.Tracker.Base && v.SharedID == old.SharedID {
		return old, nil
	}
	if err := r.moveTo(v, func(*state.State) {}); err != nil || !r.began.Load() {
		return v, err
	}
	return v, r.store.Update(func(s *state.State) { setGates(v, s, r.underWay()) })
}

// Began marks the state as that of a run under way, the first time that a stage has work to do.
// So a run that has none leaves the file as it is.
func (r *run) Began(name stage.Name) error {
	if last := r.stage.Swap(&name); last == nil || *last != name || name != stage.Review {
		r.emit(Event{Kind: StageBegan, Stage: Stage(name)})
	}
	return r.begin()
}

func (r *run) begin() error {
	if r.began.Swap(true) {
		return nil
	}
	return r.store.Update(func(s *state.State) {
		setGates(r.current(), s, r.underWay())
		r.record(s, true)
	})
}

func (r *run) underWay() *session.Stop {
	if r.cmd.unnumbered {
		return nil
	}
	return stopUnderWay
}

// record stores the run as the last one, and its scope for later commands.
// A run that did no work is left out, unless it changes what the record says of the code or the terms.
func (r *run) record(s *state.State, worked bool) {
	if r.cmd.unnumbered {
		return
	}
	v, last := r.current(), s.LastRun
	r.rememberScope(s, v)
	now := r.termsAfter(last, v)
	now.Scope, now.Verdict, now.Shard = v.Name, s.Verdict, nil
	if s.Gates.Stop == state.StopUnderWay || s.Verdict == state.AllClean && r.cmd.neverClean {
		now.Verdict = state.Incomplete
	}
	if shard := r.cmd.shard; shard.Of > 0 {
		now.Shard = &state.Shard{Index: shard.Index, Of: shard.Of, Code: v.CodeID()}
	}
	if !worked && reflect.DeepEqual(now, last) {
		return
	}
	if last.Number != r.number {
		now.Number, now.Started = r.number, time.Now().UTC().Truncate(time.Second)
	}
	var names []string
	for _, a := range r.opts.assignAgents() {
		if len(a.Roles) == 0 {
			names = append(names, a.Name)
		}
	}
	now.Branch, now.Commit = r.branch, r.commit
	now.Agent, now.Model, now.Seed = strings.Join(names, ", "), r.opts.Model, r.opts.Seed
	s.LastRun = now
}

func (r *run) openPool() error {
	o := r.opts
	transcripts, err := transcript.Open(r.repo.Root)
	if err != nil {
		return err
	}
	c := session.Config{
		Agents: o.assignAgents(), Jobs: o.Jobs, MaxCost: o.MaxCost, Timeout: o.Timeout, Wait: o.Wait,
		Backoff: firstBackoff, Patience: throttlePatience,
		Run: r.number, Repo: r.repo, Store: r.store, Transcripts: transcripts, Observer: r.reporter,
	}
	if o.Record != "" {
		recorder, err := replay.NewRecorder(o.Record, r.repo.Root)
		if err != nil {
			return err
		}
		c.Record = recorder.Record
	}
	r.pool = session.NewPool(c)
	r.reporter.pool = r.pool
	return nil
}

func (r *run) lint(ctx context.Context, files []string) error {
	return lint.Run(ctx, lint.Config{View: r.current(), Store: r.store, Observer: r, Off: r.opts.NoPrepass}, files)
}

func (r *run) newFinder() *find.Finder {
	return &find.Finder{View: r.current(), Store: r.store, Pool: r.pool, Observer: r, Seed: r.opts.Seed, Focus: r.opts.Focus}
}

func (r *run) newJudge() *judge.Judge {
	return &judge.Judge{View: r.current(), Store: r.store, Pool: r.pool, Vote: r.verify == VerifyVote, Report: r.FindingChanged}
}

func (r *run) judgeFor(p plan) *judge.Judge {
	j := r.newJudge()
	j.Rejudge = p.rejudge
	return j
}

// findAndJudge runs the sessions of a plan.
func (r *run) findAndJudge(ctx context.Context, p plan) error {
	if len(p.batches) > 0 || p.ToJudge > 0 {
		if err := r.Began(stage.Review); err != nil {
			return err
		}
	}
	j := cmp.Or(p.judge, r.judgeFor(p))
	var nextGates time.Time
	r.expect(p.FindSessions)
	defer r.expectNone()
	err := find.Run(ctx, find.Config{
		Finder: r.newFinder(), Planner: p.planner, Capped: r.opts.MaxSessions > 0,
		Judge: func(ctx context.Context, among func(*state.Finding) bool) error {
			chosen := func(f *state.Finding) bool { return among(f) && p.toJudge(f) }
			if err := j.Match(ctx, chosen); err != nil || r.verify == VerifyNone {
				return err
			}
			return j.Run(ctx, chosen)
		},
		Queued:     func(angles []string) { r.emit(Event{Kind: Queued, Angles: angles}) },
		BatchBegan: func(b find.PlannedBatch) { r.expect(-b.Sessions) },
		BatchEnded: func() {
			if began := time.Now(); began.After(nextGates) {
				r.showGates()
				nextGates = time.Now().Add(gatesShare * time.Since(began))
			}
		},
	}, p.batches)
	r.showGates()
	return err
}

func (r *run) newFixer() *fix.Fixer {
	return &fix.Fixer{Config: fix.Config{
		Store: r.store, Pool: r.pool, Patches: r.patches, Observer: r, View: r.current, Refresh: r.refresh,
		MaxFixes: r.opts.MaxFixes, PatchOnly: r.opts.PatchOnly, Vote: r.verify == VerifyVote,
		Stepped: func(f *state.Finding, message string) { r.emit(Event{Kind: FixStepped, Finding: f, Message: message}) },
		Ended: func(f *state.Finding, result fix.Result) {
			r.emit(Event{Kind: FixEnded, Finding: f, Fix: new(FixResult(result))})
		},
	}}
}

func (r *run) testConfig() verdict.TestConfig {
	return verdict.TestConfig{View: r.current(), Store: r.store, Observer: r, Refresh: r.refresh, AllowEmpty: r.allowsEmpty()}
}

// allowsEmpty reports whether an empty scope can pass. A fix may take back the whole of a change.
func (r *run) allowsEmpty() bool {
	return r.opts.AllowEmpty || slices.ContainsFunc(r.fixer.Results(), func(f fix.Result) bool { return f.Applied })
}

func (r *run) showsGates() bool { return r.cmd.showsGates && r.opts.Events != nil }

func (r *run) showGates() {
	var e Event
	if r.showsGates() && r.store.View(func(s *state.State) { e = interimGates(r.current(), s) }) == nil { // else the next save reports it
		r.emit(e)
	}
}

// interimGates returns the event that tells how a run under way stands.
func interimGates(v *scope.View, s *state.State) Event {
	e := Event{Kind: GatesChanged, Gates: new(gates(v, s, stopUnderWay))}
	for _, f := range v.InScope(s) {
		e.Findings = append(e.Findings, f.Clone())
	}
	return e
}
