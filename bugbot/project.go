package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/suggest"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
)

// A project is a repository with its settings: what stays the same through a command.
type project struct {
	Options
	command        Command
	repo           *workspace.Repo
	statePath      string
	branch, commit string
	replay         bool
	testKey        string // in a check, the test command that the last run was given

	automatic bool // the scope is everything, though nobody asked for that
	unchanged bool // and that is because nothing differs from the default branch

	request   workspace.Request
	config    config.Repo
	catalogue *angles.Catalogue

	// With Options.CI, the tree that settings come from, and its commit.
	trusted       *workspace.Snapshot
	trustedCommit string
	trustedSuite  *regress.Suite // what is detected there, if no test command is given
}

// StatePath returns the absolute path of the state file that o names. The file need not exist.
func StatePath(ctx context.Context, o Options) (string, error) { return o.locate(ctx) }

// locate makes the paths of o absolute, and returns that of the state file.
func (o *Options) locate(ctx context.Context) (statePath string, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return "", fmt.Errorf("find the working directory: %w", err)
	}
	for _, file := range []*string{&o.StateFile, &o.ConfigFile, &o.Record} {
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
func openProject(ctx context.Context, o Options) (*project, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	statePath, err := o.locate(ctx)
	if err != nil {
		return nil, err
	}
	repo, err := workspace.Open(ctx, o.Dir, statePath)
	if err != nil {
		return nil, err
	}
	p := &project{Options: o, command: CommandCheck, repo: repo, statePath: statePath, replay: o.replays()}
	p.branch, p.commit = repo.Head(ctx)
	return p, nil
}

// settle resolves the scope, given what was last chosen on each branch, and reads the settings.
func (p *project) settle(ctx context.Context, choices map[string]state.Choice) (*workspace.View, error) {
	s := p.Scope
	p.request = workspace.Request{Dir: p.Dir, Paths: s.Paths, All: s.All, Base: s.Base, Range: s.Range, Branch: s.Branch, Staged: s.Staged}
	kept := choices[p.choiceKey()]
	if p.bare() && !p.CI {
		p.request.All, p.request.Base, p.request.Fallback = kept.All, kept.Base, kept.Fallback
		if p.command == CommandReview && (kept.Automatic || !kept.All) { // a quick look is at what differs now
			p.request.All, p.request.Fallback = false, ""
		}
	}
	view, err := p.repo.Resolve(ctx, p.request)
	if err != nil && p.request.Base != s.Base {
		err = fault.Causef("%w", err).
			Remedyf("The last run on this branch chose --base %s; a new --base or --all replaces that choice.", kept.Base)
	}
	if err != nil {
		return nil, err
	}
	if p.bare() && view.Base == nil {
		p.automatic = kept.Automatic || !p.request.All
		p.unchanged = !p.request.All && p.commit != ""
		p.request.All = true // so that an edit does not shrink the scope to itself
	}
	if p.CI {
		if p.trusted, p.trustedCommit, err = p.repo.Trusted(ctx, view); err != nil {
			return nil, fmt.Errorf("--ci: %w", err)
		}
	}
	if err := p.configure(ctx); err != nil {
		return nil, err
	}
	return view, p.detectBaseTests(ctx)
}

func (p *project) bare() bool {
	s := p.Scope
	return len(s.Paths) == 0 && !s.All && !s.Staged && s.Base+s.Range+s.Branch == ""
}

func (p *project) choiceKey() string { return cmp.Or(p.branch, "HEAD") }

// remember stores the scope for later bare commands on this branch.
func (p *project) remember(s *state.State, view *workspace.View) {
	switch r := p.request; {
	case p.CI || !p.repo.Git || len(r.Paths) > 0 || p.command == CommandReview && p.bare():
	case r.All || r.Base != "":
		s.Scopes[p.choiceKey()] = state.Choice{All: r.All, Automatic: p.automatic, Base: r.Base, Extra: s.Scopes[p.choiceKey()].Extra}
	case p.bare():
		s.Scopes[p.choiceKey()] = state.Choice{Fallback: view.BaseCommit, Extra: s.Scopes[p.choiceKey()].Extra}
	}
}

func (p *project) configure(ctx context.Context) (err error) {
	file := cmp.Or(p.ConfigFile, filepath.Join(p.repo.Root, config.RepoFile))
	name, inside := paths.InTree(p.repo.Root, file)
	name = cmp.Or(name, file)
	var data []byte
	if p.CI && inside {
		data, err = p.repo.ReadAt(ctx, p.trustedCommit, name, workspace.MaxSource)
		name = fmt.Sprintf("%s (at %.7s)", name, p.trustedCommit)
	} else {
		data, err = config.ReadFile(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.ConfigFile == "":
		err = nil
	case err != nil:
	case p.ConfigFile != "" && config.Trusted(p.repo.Root, file, p.CI):
		p.config, _, err = config.ParseBoth(name, data)
	default:
		p.config, err = config.ParseRepo(name, data)
	}
	if err != nil {
		return err
	}
	if p.catalogue, err = angles.NewCatalogue(p.config.Angles...); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return p.pickAngles()
}

// pickAngles checks the names in Options.Angles, or for Options.Exhaustive fills it in.
func (p *project) pickAngles() error {
	var known []string
	for _, a := range p.catalogue.All() {
		known = append(known, a.Name)
	}
	if p.Exhaustive {
		p.Angles = known
	}
	picked := make([]string, len(p.Angles))
	for i, name := range p.Angles {
		picked[i] = strings.ToLower(strings.TrimSpace(name))
		if _, ok := p.catalogue.Lookup(picked[i]); !ok {
			return fault.Causef("there is no angle %q", name).
				Remedyf("The nearest is %q; `bugbot angles` lists them all.", suggest.Nearest(name, known))
		}
	}
	p.Angles = picked
	return nil
}

// stateFromBase reports whether the state file is one that the change could have written.
func (p *project) stateFromBase() bool {
	_, inside := paths.InTree(p.repo.Root, p.statePath)
	return p.CI && inside
}

// baseState returns the state as the trusted commit has it.
func (p *project) baseState(ctx context.Context) (*state.State, error) {
	name, _ := paths.InTree(p.repo.Root, p.statePath)
	data, err := p.repo.ReadAt(ctx, p.trustedCommit, name, state.MaxSize+1)
	if errors.Is(err, fs.ErrNotExist) {
		return state.New(), nil
	}
	if err != nil {
		return nil, err
	}
	return state.Decode(fmt.Sprintf("%s (at %.7s)", name, p.trustedCommit), data)
}

// read loads the state without a lock, and settles the scope.
func (p *project) read(ctx context.Context) (s *state.State, view *workspace.View, err error) {
	if p.stateFromBase() {
		if view, err = p.settle(ctx, nil); err == nil {
			s, err = p.baseState(ctx)
		}
		return s, view, err
	}
	if s, err = state.Load(p.statePath); err == nil {
		view, err = p.settle(ctx, s.Scopes)
	}
	return s, view, err
}

// Angles returns the angles that a run would choose from, the repository's own included.
// If o.Angles names some, it returns only those.
func Angles(ctx context.Context, o Options) ([]angles.Angle, error) {
	o.CI = false
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	if err := p.configure(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(p.catalogue.All()), func(a angles.Angle) bool {
		return len(p.Angles) > 0 && !slices.Contains(p.Angles, a.Name)
	}), nil
}
