package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

// Every command goes through one life cycle:
//
//	open    find the repository and the state file     (project.go)
//	settle  the scope, the settings and the terms       (settle.go)
//	lock    against other runs, if the command asks
//	sync    bring the state up to date with the code
//	stages  the command's own work
//	gates   work out the verdict
//	save
//
// It has three ways in: [project.inspect] stops short of the lock and the save, [project.edit]
// does one change under the lock of the file, and [project.run] has sessions.

// A command says what it wants from the life cycle.
type command struct {
	name Command

	setsTerms   bool   // it inherits nothing from the last run, and later commands go by its terms
	verify      Verify // if not "", how it judges, whatever the terms are
	shard       Shard  // its share of the finding; a shard judges nothing
	readOnly    string // if not "", why it never changes the code
	neverClean  bool   // it records no ALL_CLEAN as its own
	freshScope  bool   // without a scope it looks at what differs now, not at what an earlier run chose
	leavesScope bool   // its scope is not kept for later commands
	unnumbered  bool   // it is not recorded as a run
	showsGates  bool   // it emits the gates as they change

	request *request // if it reviews a pull request

	plan   func(*setup, *scope.View, *state.State) (plan, error) // nil if there is nothing to announce
	stages func(context.Context, *run, plan) error               // a *session.Stop ends it short, with a verdict
	finish func(*run, *Result)                                   // if not nil, has the last word on the result
}

// syncState brings a state up to date with the code, and returns the findings that have opened again.
func syncState(v *scope.View, s *state.State) (reopened []*state.Finding) {
	reopened = v.Sync(s)
	fix.Adopt(v, s)
	return reopened
}

// setGates works out the gates of a synced state. stop may be nil.
func setGates(v *scope.View, s *state.State, stop *session.Stop) {
	s.SetGates(gates(v, s, stop))
	if s.Gates.Angles.Pass && s.Gates.Files > 0 {
		v.RememberTree(s)
	}
}

func gates(v *scope.View, s *state.State, stop *session.Stop) state.Gates {
	g := verdict.Gates(v, s)
	if stop != nil {
		g.Stop, g.Unfinished = stop.Kind, session.ScrubPaths(stop.Error(), v.Repo.Root)
	}
	return g
}

// inspect returns the state as it stands for the code now, and the command's plan. It saves nothing.
func (p *project) inspect(ctx context.Context) (*Result, error) {
	s, set, v, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	syncState(v, s)
	setGates(v, s, nil)
	if p.cmd.plan != nil {
		planned, err := p.cmd.plan(set, v, s)
		if err != nil {
			return nil, err
		}
		(&reporter{events: p.opts.Events}).announce(v, planned.Plan)
	}
	return set.result(v, s), nil
}

// execute opens the project and takes a command with stages through the life cycle.
func execute(ctx context.Context, o Options, cmd command) (*Result, error) {
	p, err := openProject(ctx, o, cmd)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	return p.run(ctx)
}

// run locks the state, and runs the command's stages. A dry run only plans.
func (p *project) run(ctx context.Context) (*Result, error) {
	if p.opts.DryRun {
		return p.inspect(ctx)
	}
	unlock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	r := &run{reporter: &reporter{events: p.opts.Events}}
	r.store = state.NewStore(p.statePath, r.resync)
	set, v, err := p.openStore(ctx, r.store)
	if err != nil {
		return nil, err
	}
	r.setup = set
	return r.execute(ctx, v)
}

// lock keeps other runs out, and takes back a patch that a crash has cut short.
func (p *project) lock() (unlock func(), err error) {
	if unlock, err = state.Lock(p.statePath); err != nil {
		return nil, err
	}
	restored, err := p.patches.Recover()
	if err != nil {
		unlock()
		return nil, err
	}
	if len(restored) > 0 {
		p.notef("took back a patch that a crash had cut short: %s", text.List(restored, 3))
	}
	return unlock, nil
}

// execute is the life cycle from the lock on: sync, stages, gates, save.
func (r *run) execute(ctx context.Context, v *scope.View) (*Result, error) {
	var planned plan
	var refused error
	err := r.moveTo(v, func(s *state.State) {
		r.number = s.LastRun.Number + 1
		if r.cmd.plan != nil {
			planned, refused = r.cmd.plan(r.setup, v, s)
		}
	})
	if err := cmp.Or(err, refused); err != nil {
		return nil, err
	}
	if err := r.openPool(); err != nil {
		return nil, err
	}
	defer r.pool.Close()
	r.fixer = r.newFixer()
	defer r.fixer.Close()
	if r.cmd.plan != nil {
		r.pool.Allow(planned.MaxSessions)
		r.announce(v, planned.Plan)
	}
	return r.end(ctx, r.cmd.stages(ctx, r, planned))
}

// end computes the verdict and saves it, whatever cut the stages short.
func (r *run) end(ctx context.Context, ended error) (*Result, error) {
	v := r.current()
	var result *Result
	_, spend := r.pool.Load()
	err := r.store.Update(func(s *state.State) {
		r.stop = r.whyStopped(ctx, ended, v, s)
		setGates(v, s, r.stop)
		r.record(s, r.began.Load() || spend.Sessions > 0)
		result = r.result(v, s)
		r.remember(s)
	})
	if err = cmp.Or(err, r.store.Flush()); err != nil {
		return nil, err
	}
	failed := ended != nil && !session.IsStop(ended)
	if failed && ctx.Err() == nil {
		return nil, ended
	}
	result.Spend = spend
	result.Capped = r.stop.AtCap() || r.stop != nil && r.opts.MaxCost > 0 && spend.Charged() >= r.opts.MaxCost
	for _, f := range r.fixer.Results() {
		result.Fixes = append(result.Fixes, FixResult(f))
	}
	if r.opts.PatchOnly {
		result.Patch = r.fixer.Patch()
	}
	if r.cmd.finish != nil {
		r.cmd.finish(r, result)
	}
	result.Passed = result.Passed && !failed
	r.emit(Event{Kind: Finished, Result: result})
	if failed {
		return result, ctx.Err()
	}
	return result, nil
}

const goOn = "Run again to go on from here."

var (
	stopUnderWay    = &session.Stop{Kind: state.StopUnderWay, Err: errors.New("a run is under way, or was cut off")}
	stopInterrupted = session.NewStop(state.StopInterrupted, "the run was interrupted", goOn)
	stopNoAgent     = session.NewStop(state.StopNoAgent, "no agent is connected", backend.HowToConnect)
)

// whyStopped returns why the run did less than it was asked to, or nil.
func (r *run) whyStopped(ctx context.Context, ended error, v *scope.View, s *state.State) *session.Stop {
	failed := ended != nil && !session.IsStop(ended)
	switch {
	case failed && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return session.NewStop(state.StopTimeLimit, "the run reached its time limit", goOn)
	case failed && ctx.Err() != nil:
		return stopInterrupted
	case failed:
		return &session.Stop{Kind: state.StopError, Err: ended}
	}
	if err := cmp.Or(r.pool.Stopped(), ended); err != nil {
		return cmp.Or(session.AsStop(err), &session.Stop{Kind: state.StopError, Err: err})
	}
	failures := r.pool.Failures(agent.Find)
	if judges := r.pool.Failures(judge.Roles...); len(judges) > 0 && len(verdict.FindingsGate(v.InScope(s)).ForJudge) > 0 {
		failures = append(failures, judges...)
	}
	if len(failures) == 0 {
		return nil
	}
	cause := fmt.Sprintf("%s failed twice; the last: %v", text.Count(len(failures), "session"), failures[len(failures)-1])
	return session.NewStop(state.StopAgentFailed, cause, "Run again to retry.")
}

// result sums up a state that has been synced with the view and given its gates.
func (set *setup) result(v *scope.View, s *state.State) *Result {
	files := make(map[string]string, len(v.Targets))
	for _, t := range v.Targets {
		files[t.Path] = t.Version
	}
	return &Result{
		Command: set.cmd.name, Verdict: s.Verdict, Passed: passed(s.Gates, set.opts.AllowEmpty),
		Gates: s.Gates, Findings: v.InScope(s), State: s, Files: files, Root: set.repo.Root, Branch: set.branch, Commit: set.commit,
	}
}

func passed(g state.Gates, allowEmpty bool) bool {
	return g.Verdict() == state.AllClean || allowEmpty && g.Files == 0 && g.Reviewed() && g.Tests.Pass && g.Stop == ""
}
