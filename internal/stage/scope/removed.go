package scope

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/state"
)

// A scope that is no change has no base to tell it what has left the code. The reviews in the state tell it instead.

// keptTrees bounds the trees that a state remembers. Going back to an older one costs a recheck.
const keptTrees = 200

// Sync brings a state up to date with the code and the shared dismissals, and returns the findings that have opened again.
// Reviews follow a rename together with their findings, but count under the new name only if that is the same kind of file.
func (v *View) Sync(s *state.State) (reopened []*state.Finding) {
	for path, reviews := range s.Coverage {
		if v.Tree.Version(path) == "" {
			for _, r := range reviews {
				r.Was = cmp.Or(r.Was, path)
			}
		}
	}
	reopened = v.Shared.Sync(v.Tracker, v.Merger, s)
	for path, reviews := range s.Coverage {
		for _, r := range reviews {
			if r.Was == path || r.Was != "" && filekind.Role(r.Was) == filekind.Role(path) && v.isSource(path) {
				r.Was = ""
			}
			r.LongGone = r.LongGone && !v.isSource(path)
		}
	}
	v.markLongGone(s)
	return reopened
}

func (v *View) isSource(path string) bool {
	return v.Tree.Version(path) != "" && v.Selection.Reason(path) == ""
}

// markLongGone takes up a state from before trees were remembered. If the tree still has as many
// reviewed files as its last full review had, what is missing was missing then.
func (v *View) markLongGone(s *state.State) {
	if len(s.Trees) > 0 || s.Gates.ScopeKind != state.ScopeEverything || !s.Gates.Angles.Pass {
		return
	}
	var gone []*state.Review
	present := 0
	for path, reviews := range s.Coverage {
		if !v.isSource(path) {
			gone = append(gone, reviews...)
		} else if slices.ContainsFunc(reviews, func(r *state.Review) bool { return r.Was == "" }) {
			present++
		}
	}
	for _, r := range gone {
		r.LongGone = r.LongGone || present >= s.Gates.Files
	}
}

// Assess returns the review that each target needs, and those still due for files that have been removed. The state must be synced.
func (v *View) Assess(s *state.State) []coverage.Pending {
	pending := v.Coverage.Assess(s, v.Tree, v.Targets)
	former := v.formerSource(s)
	if len(former) == 0 || v.wasReviewed(s) {
		return pending
	}
	for _, path := range slices.Sorted(maps.Keys(former)) {
		if reason := v.Selection.Reason(path); reason == "" || reason == filekind.Empty {
			if p := v.Coverage.Removal(s, v.Tree, path, former[path]); !p.Done {
				pending = append(pending, p)
			}
		}
	}
	return pending
}

// formerSource returns the reviewed versions, by path, of the files in scope that are source no longer.
func (v *View) formerSource(s *state.State) map[string][]string {
	if v.Base != nil {
		return nil
	}
	former := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(s.Coverage)) {
		source := v.isSource(path)
		for _, r := range s.Coverage[path] {
			was := cmp.Or(r.Was, path)
			if source && r.Was == "" || r.LongGone || r.Version == "" || r.Replay && !v.Replay || v.isSource(was) || !v.Selection.Holds(was) {
				continue
			}
			if r.Version != v.Tree.Version(was) || v.Selection.Reason(was) != filekind.Empty {
				former[was] = append(former[was], r.Version)
			}
		}
	}
	return former
}

// Omissions returns the files left out that are to be named: those of the selection, and
// source that a rename or an edit has made into something else since its review.
func (v *View) Omissions(s *state.State) []workspace.Omission {
	named := slices.Clone(v.Selection.Named)
	if v.Base != nil {
		return named
	}
	for path, reviews := range s.Coverage {
		f, ok := v.Tree.File(path)
		if !ok || f.Reason == "" || f.Reason == filekind.Empty || !v.Selection.Holds(path) || v.isSource(path) {
			continue
		}
		// A test or prose that kept its name was only reviewed on request.
		asked := f.Reason == filekind.Test || f.Reason == filekind.Prose
		if slices.ContainsFunc(reviews, func(r *state.Review) bool { return !r.LongGone && (r.Was != "" || !asked) }) &&
			!slices.ContainsFunc(v.Targets, func(t workspace.Target) bool { return t.Path == path }) {
			named = append(named, workspace.Omission{Path: path, Reason: f.Reason, Doubtful: true})
		}
	}
	slices.SortFunc(named, func(a, b workspace.Omission) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Compact(named)
}

// Doubts returns a note, for a verdict, on each kind of file that is left out though it may be product code.
func (v *View) Doubts(s *state.State) (notes []string) {
	files := map[filekind.Reason][]string{}
	for _, o := range v.Omissions(s) {
		if o.Doubtful {
			files[o.Reason] = append(files[o.Reason], o.Path)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(files)) {
		notes = append(notes, fmt.Sprintf("left out as %s: %s (%s)", reason, text.List(files[reason], 3), workspace.Remedy(reason)))
	}
	return notes
}

// RememberTree records that every file in scope has had its review, so that coming back to this tree costs nothing,
// and a new file can be told from one that waits for its turn.
func (v *View) RememberTree(s *state.State) {
	if v.Tree.Remember(); !v.wasReviewed(s) || v.Base != nil {
		s.LastReviewed = v.Tree.ID
	}
	if v.Base == nil && !v.wasReviewed(s) {
		s.Trees = append(s.Trees, v.treeKey(v.Paths, v.Strict, v.Replay))
		s.Trees = s.Trees[max(0, len(s.Trees)-keptTrees):]
	}
}

// wasReviewed reports whether this tree was remembered, on these terms or on harder ones.
func (v *View) wasReviewed(s *state.State) bool {
	for _, paths := range [][]string{v.Paths, nil} {
		for _, strict := range []bool{v.Strict, true} {
			if slices.Contains(s.Trees, v.treeKey(paths, strict, v.Replay)) || slices.Contains(s.Trees, v.treeKey(paths, strict, false)) {
				return true
			}
		}
	}
	return false
}

func (v *View) treeKey(paths []string, strict, replay bool) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "source %s\npaths %q\nstrict %t\nreplay %t\n", v.sourceID(), paths, strict, replay)))
}

// hashSource is CodeID by the user's settings.
func (v *View) hashSource() string {
	h := sha256.New()
	for _, f := range v.Tree.Files {
		if v.isSource(f.Path) {
			fmt.Fprintf(h, "%q %s\n", f.Path, f.Version)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}
