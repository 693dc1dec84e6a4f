package bugbot

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/merge/evidence"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// A pass is one look at the code: a scope of one snapshot, and the means to read the state against it.
type pass struct {
	*project
	view      *workspace.View
	selection *workspace.Selection
	targets   []workspace.Target // those whose text needs a review
	tree      *tree.Tree
	tracker   *track.Tracker
	ledger    *coverage.Coverage
	suite     regress.Suite

	intake      func() *merge.Merger
	conventions func() prompt.Conventions
	home        func() map[string]batch.Batch
	changedLine func() func(file string, line int) bool
}

// look takes a new snapshot of the same scope.
func (p *project) look(ctx context.Context) (*pass, error) {
	view, err := p.repo.Resolve(ctx, p.request)
	if err != nil {
		return nil, err
	}
	return p.newPass(view)
}

func (p *project) newPass(view *workspace.View) (*pass, error) {
	view.Trusted = p.trusted
	selection, err := view.Select(p.config.Include, p.config.Exclude)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(selection.Targets, func(t workspace.Target) bool { return !utf8.ValidString(t.Path) }); i >= 0 {
		return nil, fault.Causef("the name of %q is not UTF-8, so it cannot be given to an agent", selection.Targets[i].Path).
			Remedyf("Rename the file, or cover it with a pattern under `exclude:` in %s.", config.RepoFile)
	}
	t := tree.New(p.repo, view, selection.Targets)
	ps := &pass{
		project: p, view: view, selection: selection, tree: t,
		targets: slices.DeleteFunc(slices.Clone(selection.Targets), func(t workspace.Target) bool { return t.Version == t.BaseVersion }),
		tracker: &track.Tracker{Tree: t, Replay: p.replay, Unjudged: p.Verify == VerifyNone},
		ledger: &coverage.Coverage{
			Catalogue: p.catalogue, Minimum: max(angles.Required, p.config.MinAngles), Strict: p.Strict, Replay: p.replay,
		},
		conventions: sync.OnceValue(func() prompt.Conventions { return prompt.ReadConventions(cmp.Or(p.trusted, view.Snapshot)) }),
	}
	if view.Base != nil {
		ps.tracker.Base = cmp.Or(view.BaseCommit, "nothing")
	}
	ps.changedLine, ps.home = sync.OnceValue(ps.changedLines), sync.OnceValue(ps.homes)
	ps.intake = sync.OnceValue(func() *merge.Merger {
		return &merge.Merger{Tracker: ps.tracker, Checker: evidence.New(t.Paths(), t.Lines)}
	})
	ps.suite, err = ps.newSuite()
	return ps, err
}

func (p *pass) newSuite() (regress.Suite, error) {
	lines := p.config.Test
	if len(p.Test) > 0 {
		lines = p.Test
	}
	suite, err := regress.NewSuite(lines, p.repo.Root, p.tree.Snapshot)
	if p.trustedSuite != nil {
		suite = p.heldToBase(suite)
	}
	suite.Timeout = p.config.TestTimeout
	if p.view.Base != nil {
		suite.Changed = p.selection.Changed
	}
	if p.testKey != "" {
		suite = suite.KnownAs(p.testKey)
	}
	return suite, err
}

// counts reports whether a finding belongs to the scope: it is in one of its files, or was found by reviewing one.
func (p *pass) counts(f *state.Finding) bool {
	if p.selection.Excluded(f.File) {
		return false
	}
	if p.view.Base == nil && p.view.Paths == nil {
		return true
	}
	if p.view.Base != nil && f.LintOnly() && f.Live() && !p.changedLine()(f.File, f.Line) {
		return false
	}
	changed := func(file string) bool {
		_, found := slices.BinarySearch(p.selection.Changed, file)
		return found
	}
	return touches(f, changed) || slices.ContainsFunc(f.Attempts, func(a state.Attempt) bool {
		return a.Applied && !a.Undone && a.Test != nil && slices.ContainsFunc(a.Test.Files, changed)
	})
}

// touches reports whether f was reported in, or while reviewing, a file that is among some.
func touches(f *state.Finding, among func(file string) bool) bool {
	return among(f.File) || slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool {
		return among(s.File) || slices.ContainsFunc(s.Via, among)
	})
}

// inScope returns the findings that count, worst first.
func (p *pass) inScope(s *state.State) []*state.Finding {
	return slices.DeleteFunc(s.Sorted(), func(f *state.Finding) bool { return !p.counts(f) })
}

// change returns the targets by path, if the scope is a change.
func (p *pass) change() map[string]workspace.Target {
	if p.view.Base == nil {
		return nil
	}
	byPath := make(map[string]workspace.Target, len(p.targets))
	for _, t := range p.targets {
		byPath[t.Path] = t
	}
	return byPath
}

// result sums up a state that has been synced with the pass and given its gates.
func (p *pass) result(s *state.State) *Result {
	g := s.Gates
	empty := g.Files == 0 && p.AllowEmpty && g.Reviewed() && g.Tests.Pass && g.Unfinished == ""
	files := make(map[string]string, len(p.targets))
	for _, t := range p.targets {
		files[t.Path] = t.Version
	}
	return &Result{
		Files:   files,
		Command: p.command, Verdict: s.Verdict, Passed: s.Verdict == state.AllClean || empty,
		Gates: g, Findings: p.inScope(s), State: s, Root: p.repo.Root, Branch: p.branch, Commit: p.commit,
	}
}
