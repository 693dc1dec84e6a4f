package bugbot

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bugbot/bugbot/internal/agents"
	"github.com/bugbot/bugbot/internal/intake"
	"github.com/bugbot/bugbot/internal/prompt"
	"github.com/bugbot/bugbot/internal/session"
	"github.com/bugbot/bugbot/internal/transcript"
	"github.com/bugbot/bugbot/internal/words"
	"github.com/bugbot/bugbot/internal/workspace"
	"github.com/bugbot/bugbot/state"
)

const (
	firstBackoff     = time.Second
	throttlePatience = 10 * time.Minute

	runUnderWay = "a run is under way, or was cut off"
)

// A run is a project whose state is locked, with the means to hold sessions.
type run struct {
	*project
	*reporter
	store  *state.Store
	unlock func()
	pass   atomic.Pointer[pass] // the code that the state is synced with

	unfinished string // why the run did less than it was asked to
}

// Run reviews the scope until its verdict is known or a cap is reached, and saves
// what it learns as it goes. Another Run resumes where this one stopped.
//
// Whatever goes wrong with agents, linters or tests is part of the Result. An error
// means that the options, the settings or the state cannot be used, or that ctx
// ended; in the last case there is a Result too, if the run had begun.
func Run(ctx context.Context, o Options) (*Result, error) {
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	if p.DryRun {
		return p.dryRun(ctx)
	}
	return p.hold(ctx, (*run).loop)
}

// hold locks the state, does some stages, and gives the verdict.
func (p *project) hold(ctx context.Context, stages func(*run, context.Context) error) (*Result, error) {
	r, err := p.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer r.unlock()
	defer r.pool.Close()
	return r.end(ctx, stages(r, ctx))
}

func (r *run) loop(ctx context.Context) error {
	if err := r.round(ctx, 1); err != nil {
		return err
	}
	before := r.current()
	after, err := r.relook(ctx) // time has passed, and the verdict is on the code as it is now
	if err != nil {
		return err
	}
	if changed := after.tree.Differences(before.tree.Snapshot); len(changed) > 0 {
		r.notef("changed during the run: %s", words.List(changed, 3))
	}
	if r.unfinished != "" {
		return nil
	}
	return r.test(ctx)
}

// round plans, lints, finds and judges on the current pass.
func (r *run) round(ctx context.Context, number int) error {
	p := r.current()
	var plan Plan
	var works []work
	if err := r.store.View(func(s *state.State) { plan, works = p.plan(s, number) }); err != nil {
		return err
	}
	if number == 1 || r.MaxSessions == 0 {
		r.pool.Allow(plan.MaxSessions - max(0, r.pool.Room()))
	}
	r.announce(p, plan)
	agreed := plan.FindSessions <= ConfirmAbove || r.MaxSessions > 0 || len(r.Agents) == 0 || r.Confirm != nil && r.Confirm(plan)

	broken, err := r.lint(ctx, p, p.files())
	switch {
	case err != nil:
		return err
	case len(broken) > 0:
		r.unfinished = doesNotCompile(broken)
		return nil
	case !agreed:
		r.unfinished = fmt.Sprintf("%s need your consent, and none was started\nPass --max-sessions N to run whole batches up to N sessions, or name a smaller scope.",
			words.Count(plan.FindSessions, "find session"))
		return nil
	case len(r.Agents) == 0:
		return r.withoutAgent(p, len(works))
	}

	if err := r.repo.Keep(p.versions(works)...); err != nil {
		return err
	}
	if len(works) > 0 || plan.ToJudge > 0 {
		r.emit(Event{Kind: StageBegan, Stage: StageReview})
	}
	r.expect(plan.FindSessions)
	return r.review(ctx, p, works, r.Rejudge && number == 1)
}

func (r *run) withoutAgent(p *pass, batches int) error {
	return r.store.View(func(s *state.State) {
		if batches > 0 || len(p.findingsGate(p.inScope(s)).ForJudge) > 0 {
			r.unfinished = "no agent is connected\n" + agents.HowToConnect
		}
	})
}

// versions returns the file versions that later edits will be compared with.
func (p *pass) versions(works []work) (versions []string) {
	for _, w := range works {
		for _, n := range w.Needs {
			versions = append(versions, n.Version)
		}
	}
	return versions
}

func (r *reporter) announce(p *pass, plan Plan) {
	r.emit(Event{Kind: Planned, Plan: &plan})
	for _, c := range p.conventions() {
		if c.Cut && plan.Round == 1 && plan.FindSessions > 0 {
			r.notef("only the first %d KB of %s are quoted to the agent", prompt.MaxConvention>>10, c.Path)
		}
	}
}

func (p *project) dryRun(ctx context.Context) (*Result, error) {
	s, ps, err := p.inspect(ctx, false)
	if err != nil {
		return nil, err
	}
	plan, _ := ps.plan(s, 1)
	(&reporter{events: p.Events}).announce(ps, plan)
	return ps.result(s), nil
}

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
	r.store = state.NewStore(p.statePath, func(s *state.State) {
		if ps := r.current(); ps != nil {
			ps.tracker.Sync(s)
		}
	})
	view, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	ps, err := p.newPass(view)
	if err != nil {
		return nil, err
	}
	transcripts, err := transcript.Open(p.repo.Root)
	if err != nil {
		return nil, err
	}
	number := 0
	err = r.adopt(ps, func(s *state.State) {
		number = s.LastRun.Number + 1
		record := r.record(ps, number)
		record.Extra = s.LastRun.Extra
		s.LastRun = record
		p.remember(s, view)
	})
	r.pool = session.NewPool(session.Config{
		Agents: p.cast(), Jobs: p.Jobs, MaxCost: p.MaxCost, Timeout: p.Timeout, Wait: p.Wait,
		Backoff: firstBackoff, Patience: throttlePatience,
		Run: number, Repo: p.repo, Store: r.store, Transcripts: transcripts, Observer: r.reporter,
	})
	return r, err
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
		Strict: r.Strict, Replay: r.replay, Verdict: state.Incomplete,
	}
	if len(r.Test) > 0 {
		record.TestKey = p.suite.Key
	}
	return record
}

func (r *run) current() *pass { return r.pass.Load() }

// adopt makes p the current pass, and syncs the state with it after doing first.
func (r *run) adopt(p *pass, first func(*state.State)) error {
	var reopened []intake.Change
	var gates state.Gates
	err := r.store.Update(func(s *state.State) {
		r.pass.Store(p)
		first(s)
		for _, f := range p.tracker.Sync(s) {
			reopened = append(reopened, intake.Change{Finding: f.Clone()})
		}
		gates = p.gates(s)
		gates.Unfinished = runUnderWay
		s.SetGates(gates)
	})
	for _, c := range reopened {
		r.emit(Event{Kind: FindingChanged, Finding: c.Finding, Change: Reopened})
	}
	r.emit(Event{Kind: GatesChanged, Gates: &gates})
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
