package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/memory"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A project is a repository, opened for one command. It never changes.
type project struct {
	opts      Options
	cmd       command
	repo      *workspace.Repo
	patches   *patch.Store
	memory    *memory.Memory // nil if there is none
	statePath string
}

// StatePath returns the absolute path of the state file that o names. The file need not exist.
func StatePath(ctx context.Context, o Options) (string, error) { return o.locate(ctx) }

// locate makes the paths of o absolute, and returns that of the state file.
func (o *Options) locate(ctx context.Context) (statePath string, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return "", fmt.Errorf("find the working directory: %w", err)
	}
	for _, file := range []*string{&o.StateFile, &o.ConfigFile, &o.Record, &o.Memory} {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(o.Dir, *file)
		}
	}
	if o.StateFile != "" {
		return o.StateFile, nil
	}
	root, err := workspace.Root(ctx, o.Dir)
	return filepath.Join(root, state.FileName), err
}

// openProject opens the repository. Close its repo when done.
func openProject(ctx context.Context, o Options, cmd command) (*project, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	o.Strict = o.Strict || o.CI && cmd.request == nil
	statePath, err := o.locate(ctx)
	if err != nil {
		return nil, err
	}
	repo, err := workspace.Open(ctx, o.Dir, statePath)
	if err != nil {
		return nil, err
	}
	patches, err := patch.Open(repo.Root)
	if err != nil && cmd.stages != nil { // reading needs no folder of the user's
		return nil, errors.Join(err, repo.Close())
	}
	p := &project{opts: o, cmd: cmd, repo: repo, patches: patches, statePath: statePath}
	if o.Memory != "" && cmd.setsTerms {
		if p.memory, err = memory.Open(o.Memory, cmp.Or(cmd.request, &request{}).name, repo, patches); err != nil {
			return nil, errors.Join(err, repo.Close())
		}
	}
	return p, nil
}

func (p *project) notef(format string, args ...any) {
	(&reporter{events: p.opts.Events}).notef(format, args...)
}

// read loads the state without a lock, and settles the command by it.
func (p *project) read(ctx context.Context) (s *state.State, set *setup, v *scope.View, err error) {
	if p.startsAfresh() {
		if set, v, err = p.settle(ctx, nil, state.Run{}); err == nil {
			s, err = set.startingState(ctx, v)
		}
		return s, set, v, err
	}
	if s, err = state.Load(p.statePath); err == nil {
		set, v, err = p.settle(ctx, s.Scopes, s.LastRun)
	}
	return s, set, v, err
}

// openStore is read for a run. In CI it first puts the base's state in place of the tree's.
func (p *project) openStore(ctx context.Context, store *state.Store) (*setup, *scope.View, error) {
	if !p.startsAfresh() {
		var choices map[string]state.Choice
		var last state.Run
		if err := store.View(func(s *state.State) { choices, last = s.Scopes, s.LastRun }); err != nil {
			return nil, nil, err
		}
		return p.settle(ctx, choices, last)
	}
	s, set, v, err := p.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	backup, err := setAside(p.statePath)
	if backup != "" && (p.cmd.request == nil || p.stateFromBase()) {
		p.notef("--ci starts from the base's state; the one that was here is kept as %s", backup)
	}
	if err != nil {
		return nil, nil, err
	}
	setGates(v, s, stopUnderWay) // the base's verdict is not this code's
	return set, v, s.Save(p.statePath)
}

// cannotFix returns why the code is to be left alone, or "".
func (p *project) cannotFix() string {
	switch s := p.opts.Scope; {
	case p.cmd.readOnly != "":
		return p.cmd.readOnly
	case p.opts.CI:
		return "--ci changes no code"
	case s.Staged || s.Range != "" || s.Branch != "":
		return "the scope is not the working tree"
	case p.opts.FailFast && p.cmd.name == CommandRun:
		return "--fail-fast stops at the first blockers"
	case p.opts.NoFix:
		return "fixing is turned off"
	case !p.opts.canEdit():
		return "the agent cannot edit"
	}
	return ""
}
