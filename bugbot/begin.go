package bugbot

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/agent/backend/replay"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// begin takes the lock, looks at the code, and marks the state as that of a run under way.
func (p *project) begin(ctx context.Context) (_ *run, err error) {
	r := &run{project: p, reporter: &reporter{events: p.Events}}
	if r.unlock, err = state.Lock(p.statePath); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.unlock()
		}
	}()
	if r.shelf, err = patch.Open(p.repo.Root); err != nil {
		return nil, err
	}
	restored, err := r.shelf.Recover()
	if err != nil {
		return nil, err
	}
	if len(restored) > 0 {
		r.notef("took back a patch that a crash had cut short: %s", text.List(restored, 3))
	}
	r.store = state.NewStore(p.statePath, r.resync)
	view, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	ps, err := p.newPass(view)
	if err != nil {
		return nil, err
	}
	return r, r.start(ps)
}

// resync brings a state that another process has saved up to date with the current pass.
func (r *run) resync(s *state.State) {
	if ps := r.current(); ps != nil {
		ps.tracker.Sync(s)
	}
}

// start gives the run its number, its first pass and its pool.
func (r *run) start(ps *pass) error {
	p := r.project
	record, err := r.recorder()
	if err != nil {
		return err
	}
	transcripts, err := transcript.Open(p.repo.Root)
	if err != nil {
		return err
	}
	number := 0
	err = r.adopt(ps, func(s *state.State) {
		number = s.LastRun.Number + 1
		record := r.record(ps, number)
		if record.Extra = s.LastRun.Extra; p.command != CommandRun && number > 1 { // only a run sets the terms of a check
			record.Verify, record.Strict, record.TestKey = s.LastRun.Verify, s.LastRun.Strict, cmp.Or(record.TestKey, s.LastRun.TestKey)
		}
		if s.LastRun = record; p.command != CommandWatch {
			p.remember(s, ps.view)
		}
	})
	r.pool = session.NewPool(session.Config{
		Agents: p.cast(), Jobs: p.Jobs, MaxCost: p.MaxCost, Timeout: p.Timeout, Wait: p.Wait,
		Backoff: firstBackoff, Patience: throttlePatience,
		Run: number, Repo: p.repo, Store: r.store, Transcripts: transcripts, Observer: r.reporter, Record: record,
	})
	return err
}

func (r *run) recorder() (func(session.Completed, *state.State) error, error) {
	if r.Record == "" {
		return nil, nil
	}
	recorder, err := replay.NewRecorder(r.Record, r.repo.Root)
	if err != nil {
		return nil, err
	}
	return recorder.Record, nil
}

// open reads the state and settles the scope. In CI it first puts the base's state in place of the tree's.
func (r *run) open(ctx context.Context) (*workspace.View, error) {
	if r.stateFromBase() {
		s, view, err := r.read(ctx)
		if err != nil {
			return nil, err
		}
		backup, err := setAside(r.statePath)
		if backup != "" {
			r.notef("--ci starts from the base's state; the one that was here is kept as %s", backup)
		}
		if err != nil {
			return nil, err
		}
		return view, s.Save(r.statePath)
	}
	var choices map[string]state.Choice
	if err := r.store.View(func(s *state.State) { choices = s.Scopes }); err != nil {
		return nil, err
	}
	return r.settle(ctx, choices)
}

func (r *run) record(p *pass, number int) state.Run {
	var names []string
	for _, a := range r.cast() {
		if len(a.Roles) == 0 {
			names = append(names, a.Name)
		}
	}
	record := state.Run{
		Number: number, Started: time.Now().UTC().Truncate(time.Second), Scope: p.view.Name, Branch: r.branch, Commit: r.commit,
		Agent: strings.Join(names, ", "), Model: r.Model, Seed: r.Seed, Verify: string(cmp.Or(r.Verify, VerifyReferee)),
		Strict: r.Strict, Replay: r.replay, Shard: p.shardRecord(), Verdict: state.Incomplete,
	}
	if len(r.Test) > 0 {
		record.TestKey = p.suite.Key
	}
	return record
}

func (r *run) current() *pass { return r.pass.Load() }

// adopt makes p the current pass, and syncs the state with it after doing first.
func (r *run) adopt(p *pass, first func(*state.State)) error {
	var reopened []merge.Change
	var standing Event
	err := r.store.Update(func(s *state.State) {
		r.pass.Store(p)
		first(s)
		for _, f := range p.tracker.Sync(s) {
			reopened = append(reopened, merge.Change{Finding: f.Clone()})
		}
		p.adoptFixes(s)
		standing = p.midway(s)
		s.SetGates(*standing.Gates)
	})
	for _, c := range reopened {
		r.emit(Event{Kind: FindingChanged, Finding: c.Finding, Change: Reopened})
	}
	if err == nil {
		r.emit(standing)
	}
	return err
}

// relook moves the run on to the code as it is now.
func (r *run) relook(ctx context.Context) (*pass, error) {
	p, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	if old := r.current(); p.tree.ID == old.tree.ID && p.tracker.Base == old.tracker.Base {
		return old, nil
	}
	return p, r.adopt(p, func(*state.State) {})
}
