// Package scope takes one look at the code: which files are under review, and the means to read a state against them.
package scope

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/merge/evidence"
	"github.com/bugbot/bugbot/internal/stage/shared"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/state"
)

// Terms say what a verdict demands.
type Terms struct {
	Unjudged bool     // findings stand on consensus, and wait for no judge
	Strict   bool     // no recheck stands in for a full review
	Replay   bool     // what recordings earned counts
	Test     []string // command lines, in place of those configured or detected
	TestKey  string   // if not "", the tests gate goes by the stored results with this key
}

// Config is what stays the same from one look to the next.
type Config struct {
	Repo      *workspace.Repo
	Settings  config.Repo
	Catalogue *angles.Catalogue
	Shared    *shared.Folder
	Intent    string // what the change is for, in place of its commit messages
	Sandbox   *sandbox.Sandbox
	Confined  bool     // the repository's own tests and linters run in the sandbox too
	PassEnv   []string // the variables that tests may have, though they look like secrets
	Terms

	// In CI, the tree that the change cannot have altered, and the tests that are detected there if none are named.
	TrustedTree  *workspace.Snapshot
	TrustedSuite *regress.Suite
}

// A View is the scope of one snapshot. It never changes.
type View struct {
	Config
	*workspace.View
	Selection *workspace.Selection
	Targets   []workspace.Target // those whose text needs a review
	Tree      *tree.Tree
	Tracker   *track.Tracker
	Coverage  *coverage.Coverage
	SharedID  string // identifies the shared dismissals at this look

	Suite      regress.Suite // what the tests gate goes by
	ProofSuite regress.Suite // what a fix must not break; it differs only under Terms.TestKey

	// These are worked out at first need.
	Merger      func() *merge.Merger
	Conventions func() prompt.Conventions
	Purpose     func() string                      // what the author says of the change
	Change      func() map[string]workspace.Target // the targets by path; nil unless the scope is a change
	sourceID    func() string
}

// New returns the view of a resolved scope.
func New(c Config, resolved *workspace.View) (*View, error) {
	resolved.Trusted = c.TrustedTree
	selection, err := resolved.Select(c.Settings.Include, c.Settings.Exclude)
	if err != nil {
		return nil, err
	}
	for _, t := range selection.Targets {
		if !utf8.ValidString(t.Path) {
			return nil, fault.Causef("the name of %q is not UTF-8, so it cannot be given to an agent", t.Path).
				Remedyf("Rename the file, or cover it with a pattern under `exclude:` in %s.", config.RepoFile)
		}
	}
	t := tree.New(c.Repo, resolved, selection.Targets)
	v := &View{
		Config: c, View: resolved, Selection: selection, Tree: t,
		Targets: slices.DeleteFunc(slices.Clone(selection.Targets), func(t workspace.Target) bool { return t.Version == t.BaseVersion }),
		Tracker: &track.Tracker{Tree: t, Replay: c.Replay, Unjudged: c.Unjudged},
		Coverage: &coverage.Coverage{
			Catalogue: c.Catalogue, Minimum: max(angles.Required, c.Settings.MinAngles), Strict: c.Strict, Replay: c.Replay,
		},
	}
	if v.SharedID, err = c.Shared.Check(); err != nil {
		return nil, err
	}
	if v.Base != nil {
		v.Tracker.Base = cmp.Or(v.BaseCommit, "nothing")
	}
	v.Conventions = sync.OnceValue(func() prompt.Conventions { return prompt.ReadConventions(cmp.Or(c.TrustedTree, v.Snapshot)) })
	v.Purpose = sync.OnceValue(func() string {
		if c.Intent != "" {
			return c.Intent
		}
		return c.Repo.Messages(context.Background(), resolved)
	})
	v.sourceID = sync.OnceValue(v.hashSource)
	v.Change = sync.OnceValue(v.targetsByPath)
	v.Merger = sync.OnceValue(func() *merge.Merger {
		return &merge.Merger{Tracker: v.Tracker, Checker: evidence.New(t.Paths(), t.Lines)}
	})
	return v, v.findSuites()
}

// Kind says how much of the code the scope is.
func (v *View) Kind() state.ScopeKind {
	switch {
	case v.Base != nil:
		return state.ScopeChange
	case v.Paths != nil:
		return state.ScopePaths
	}
	return state.ScopeEverything
}

// HasLine reports whether a line is part of the scope. In a change, only the changed lines are.
func (v *View) HasLine(file string, line int) bool {
	base := v.Change()[file].BaseVersion
	if base == "" {
		return true
	}
	hunks, known := v.Tree.Diff(base, file)
	return !known || slices.ContainsFunc(hunks, func(h source.Hunk) bool { return h.NewStart <= line && line < h.NewStart+h.NewLines })
}

// Files returns the paths under review that exist.
func (v *View) Files() []string {
	var files []string
	for _, t := range v.Targets {
		if !t.Deleted {
			files = append(files, t.Path)
		}
	}
	return files
}

// Counts reports whether a finding belongs to the scope: it is in one of its files, or was found by reviewing one.
func (v *View) Counts(f *state.Finding) bool {
	if v.Selection.Excluded(f.File) {
		return false
	}
	if v.Kind() == state.ScopeEverything || v.Tracker.Lost(f) {
		return true
	}
	if v.Base != nil && f.LintOnly() && f.Live() && !v.HasLine(f.File, f.Line) {
		return false
	}
	changed := func(file string) bool {
		_, found := slices.BinarySearch(v.Selection.Changed, file)
		return found || v.Base == nil && v.Selection.Holds(file) // it may have been deleted
	}
	return Touches(f, changed) || slices.ContainsFunc(f.Attempts, func(a state.Attempt) bool {
		return a.Applied && !a.Undone && a.Test != nil && slices.ContainsFunc(a.Test.Files, changed)
	})
}

// Touches reports whether f was reported in, or while reviewing, a file that is among some.
func Touches(f *state.Finding, among func(file string) bool) bool {
	return among(f.File) || slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool {
		return among(s.File) || slices.ContainsFunc(s.Via, among)
	})
}

// InScope returns the findings that count, worst first.
func (v *View) InScope(s *state.State) []*state.Finding {
	return slices.DeleteFunc(s.Sorted(), func(f *state.Finding) bool { return !v.Counts(f) })
}

func (v *View) targetsByPath() map[string]workspace.Target {
	if v.Base == nil {
		return nil
	}
	byPath := make(map[string]workspace.Target, len(v.Targets))
	for _, t := range v.Targets {
		byPath[t.Path] = t
	}
	return byPath
}

// CodeID identifies the source of the tree, whatever else a machine has put beside it.
func (v *View) CodeID() string {
	h := sha256.New()
	for _, f := range v.Tree.Files {
		if f.Reason == "" {
			fmt.Fprintf(h, "%q %s\n", f.Path, f.Version)
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}
