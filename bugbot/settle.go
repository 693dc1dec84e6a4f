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
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/state"
)

// A setup is a project with its scope, settings and terms settled. It never changes.
type setup struct {
	*project
	config  scope.Config
	request workspace.Request
	verify  Verify   // how the command judges
	angles  []string // if any, the only ones to run

	branch, commit string
	trustedCommit  string // with Options.CI, the commit that settings come from

	testTrouble []string // with Options.TryTests, for each test command

	automatic bool // the scope is everything, though nobody asked for that
	unchanged bool // and that is because nothing differs from the default branch
}

// settle resolves the scope, given what was last chosen on each branch, reads the settings, and takes the first look.
func (p *project) settle(ctx context.Context, choices map[string]state.Choice, last state.Run) (*setup, *scope.View, error) {
	set := &setup{project: p, config: scope.Config{
		Repo: p.repo, Sandbox: sandbox.New(sandbox.Mode(p.opts.Sandbox), p.repo.Root), PassEnv: p.opts.PassEnv, Intent: p.opts.Intent,
		Confined: p.memory != nil, // or the change could write its own memory
	}}
	set.branch, set.commit = p.repo.Head(ctx)
	set.settleTerms(last)
	resolved, err := set.resolveScope(ctx, choices[set.choiceKey()])
	if err != nil {
		return nil, nil, err
	}
	if p.opts.CI {
		if set.config.TrustedTree, set.trustedCommit, err = p.repo.Trusted(ctx, resolved); err != nil {
			return nil, nil, fmt.Errorf("--ci: %w", err)
		}
	}
	if err := set.readSettings(ctx); err != nil {
		return nil, nil, err
	}
	if set.config.Shared, err = set.openShared(ctx, resolved); err != nil {
		return nil, nil, err
	}
	if err := set.detectBaseTests(ctx); err != nil {
		return nil, nil, err
	}
	v, err := scope.New(set.config, resolved)
	if err == nil && p.opts.DryRun && p.opts.TryTests {
		set.testTrouble, err = verdict.TryTests(ctx, v)
	}
	return set, v, err
}

// snapshot takes a new look at the same scope.
func (set *setup) snapshot(ctx context.Context) (*scope.View, error) {
	resolved, err := set.repo.Resolve(ctx, set.request)
	if err != nil {
		return nil, err
	}
	return scope.New(set.config, resolved)
}

// settleTerms takes the terms from the options, and where those are silent from the last run.
// In CI nothing is taken from the state, as it could waive a gate.
func (set *setup) settleTerms(last state.Run) {
	o := set.opts
	if set.cmd.setsTerms || o.CI {
		last = state.Run{}
	}
	verify := cmp.Or(o.Verify, Verify(last.Verify), VerifyReferee)
	set.verify = cmp.Or(set.cmd.verify, verify)
	terms := scope.Terms{Unjudged: verify == VerifyNone, Strict: o.Strict || last.Strict, Replay: o.replays(), Test: o.Test}
	if len(o.Agents) == 0 && set.cmd.stages == nil { // a command that asks agents counts recordings only if it plays them
		terms.Replay = last.Replay
	}
	if len(o.Test) == 0 {
		terms.Test, terms.TestKey = last.Test, last.TestKey
	}
	set.config.Terms = terms
}

// termsAfter returns the last run's record with the terms that later commands are to go by.
func (set *setup) termsAfter(last state.Run, v *scope.View) state.Run {
	o := set.opts
	if set.cmd.setsTerms || last.Number == 0 {
		last.Verify, last.Strict = string(cmp.Or(o.Verify, VerifyReferee)), o.Strict
		last.Test, last.TestKey = nil, ""
	}
	last.Replay = v.Replay
	if len(o.Test) > 0 {
		last.Test, last.TestKey = o.Test, v.Suite.Key
		if v.Suite.Key == NoTests || slices.ContainsFunc(o.Test, func(line string) bool { return text.Scrubbed(line, set.repo.Root) != line }) {
			last.Test = nil
		}
	}
	return last
}

func (set *setup) resolveScope(ctx context.Context, kept state.Choice) (*workspace.View, error) {
	s, bare := set.opts.Scope, set.opts.Scope.bare()
	q := workspace.Request{Dir: set.opts.Dir, Paths: s.Paths, All: s.All, Base: s.Base, Range: s.Range, Branch: s.Branch, Staged: s.Staged}
	if set.cmd.request != nil {
		q.BaseName = set.cmd.request.baseName
	}
	if bare && !set.opts.CI {
		q.All, q.Base, q.Fallback = kept.All, kept.Base, kept.Fallback
		if set.cmd.freshScope && (kept.Automatic || !kept.All) {
			q.All, q.Fallback = false, ""
		}
	}
	resolved, err := set.repo.Resolve(ctx, q)
	if err != nil && q.Base != s.Base {
		err = fault.Causef("%w", err).Remedyf("The last run on this branch chose --base %s; a new --base or --all replaces that choice.", kept.Base)
	}
	if err != nil {
		return nil, err
	}
	if bare && resolved.Base == nil {
		set.automatic = kept.Automatic || !q.All
		set.unchanged = !q.All && set.commit != ""
		q.All = true // so that an edit does not shrink the scope to itself
	}
	set.request = q
	return resolved, nil
}

func (s Scope) bare() bool {
	return len(s.Paths) == 0 && !s.All && !s.Staged && s.Base+s.Range+s.Branch == ""
}

func (set *setup) choiceKey() string { return cmp.Or(set.branch, "HEAD") }

// rememberScope stores the scope for later commands on this branch that name none.
func (set *setup) rememberScope(s *state.State, v *scope.View) {
	key, bare := set.choiceKey(), set.opts.Scope.bare()
	switch q := set.request; {
	case set.opts.CI || !set.repo.Git || len(q.Paths) > 0 || set.cmd.leavesScope || set.cmd.freshScope && bare:
	case q.All || q.Base != "":
		s.Scopes[key] = state.Choice{All: q.All, Automatic: set.automatic, Base: q.Base, Extra: s.Scopes[key].Extra}
	case bare:
		s.Scopes[key] = state.Choice{Fallback: v.BaseCommit, Extra: s.Scopes[key].Extra}
	}
}

func (set *setup) readSettings(ctx context.Context) (err error) {
	file := cmp.Or(set.opts.ConfigFile, filepath.Join(set.repo.Root, config.RepoFile))
	name, inside := paths.InTree(set.repo.Root, file)
	name = cmp.Or(name, file)
	var data []byte
	if set.opts.CI && inside {
		data, err = set.repo.ReadAt(ctx, set.trustedCommit, name, workspace.MaxSource)
		name = fmt.Sprintf("%s (at %.7s)", name, set.trustedCommit)
	} else {
		data, err = config.ReadFile(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && set.opts.ConfigFile == "":
		err = nil
	case err != nil:
	case set.opts.ConfigFile != "" && config.Trusted(set.repo.Root, file, set.opts.CI):
		set.config.Settings, _, err = config.ParseBoth(name, data)
	default:
		set.config.Settings, err = config.ParseRepo(name, data)
	}
	if err != nil {
		return err
	}
	if set.config.Catalogue, err = angles.NewCatalogue(set.config.Settings.Angles...); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return set.pickAngles()
}

// pickAngles checks the names in Options.Angles, or for Options.Exhaustive takes all.
func (set *setup) pickAngles() error {
	var known []string
	for _, a := range set.config.Catalogue.All() {
		known = append(known, a.Name)
	}
	if set.opts.Exhaustive {
		set.angles = known
		return nil
	}
	picked := make([]string, len(set.opts.Angles))
	for i, name := range set.opts.Angles {
		picked[i] = strings.ToLower(strings.TrimSpace(name))
		if _, ok := set.config.Catalogue.Lookup(picked[i]); !ok {
			return fault.Causef("there is no angle %q", name).
				Remedyf("The nearest is %q; `bugbot angles` lists them all.", suggest.Nearest(name, known))
		}
	}
	set.angles = picked
	return nil
}

// detectBaseTests finds the test commands of the trusted tree, in CI and when none is given.
func (set *setup) detectBaseTests(ctx context.Context) error {
	if !set.opts.CI || len(set.opts.Test)+len(set.config.Settings.Test) > 0 {
		return nil
	}
	base, err := set.repo.Scratch(ctx, set.config.TrustedTree, set.config.Settings.Link)
	if err != nil {
		return fmt.Errorf("--ci: find the tests of the base: %w", err)
	}
	defer base.Close()
	suite, err := regress.NewSuite(nil, base.Dir, set.config.TrustedTree)
	set.config.TrustedSuite = &suite
	return err
}
