// Package coverage works out what review each file still needs, and records what it has had.
//
// Reviews link the versions of a file into a graph. A version is covered if it was
// seen whole, or as a change, under all the angles, from a version that is covered.
// A recheck is a short review of a small change; it counts only as the last step.
package coverage

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

const (
	// RecheckLines is how many changed lines, in the whole scope, a recheck can stand for.
	RecheckLines = 200
	// RecheckAngles is how many sessions, each on its own angle, make a recheck.
	RecheckAngles = 2

	anchorsTried = 4
)

// A Coverage reads coverage by one run's rules. Use it under the lock of the state.
type Coverage struct {
	Catalogue *angles.Catalogue
	Minimum   int  // angles that a file needs
	Strict    bool // no rechecks
	Replay    bool // coverage from recordings counts, and is what gets recorded

	complete map[string]bool // by joined angle names
}

// A Pending is the review that one file is in: what is to be shown, and which angles have seen it.
type Pending struct {
	Path         string
	Version      string   // "" if the file is deleted
	Base         string   // the version to show a change from; "" to show the whole file
	BasePath     string   // what Base is called in a diff
	Recheck      int      // for a recheck, the lines changed since Base
	Used         []string // sorted
	Inherited    []string // for a recheck, the angles that Base has had
	StillFinding bool     // it has enough angles, but the last ones still found bugs
	Done         bool
}

// Direct returns each target's need as the scope itself has it: the whole file, or the change from the scope's base.
func (l *Coverage) Direct(s *state.State, targets []workspace.Target) []Pending {
	needs := make([]Pending, len(targets))
	for i, t := range targets {
		reviews := l.reviews(s, t.Path)
		n := Pending{Path: t.Path, Version: t.Version, Base: t.BaseVersion, BasePath: t.BasePath}
		n.Used = l.had(reviews, t.Version, t.BaseVersion, map[string]bool{})
		n.Done = l.Complete(n.Used)
		if j := slices.IndexFunc(reviews, func(r *state.Review) bool { return r.Version == t.Version && r.Fruitful }); j >= 0 && n.Done {
			n.Done, n.StillFinding = false, true
			if r := reviews[j]; r.Base != n.Base {
				n.Base, n.BasePath, n.Used = r.Base, t.Path, r.Angles
			}
		}
		needs[i] = n
	}
	return needs
}

// Assess returns the cheapest way for each target to be covered. An edited file
// that had a full review needs only its edits looked at: by a recheck while the
// edits of the whole scope are small, and otherwise under all the angles.
func (l *Coverage) Assess(s *state.State, t *tree.Tree, targets []workspace.Target) []Pending {
	needs := l.Direct(s, targets)
	anchors, total := map[int]anchor{}, 0
	for i, n := range needs {
		if n.StillFinding && n.Base != "" {
			if _, ok := t.Diff(n.Base, n.Path); !ok {
				needs[i].Base = ""
			}
		}
		if n.Done || n.StillFinding || n.Version == "" {
			continue
		}
		if a, ok := l.anchor(l.reviews(s, n.Path), t, n); ok {
			anchors[i] = a
			total += a.lines
		}
	}
	for i, a := range anchors {
		n := &needs[i]
		edit := Pending{Path: n.Path, Version: n.Version, Base: a.version, BasePath: n.Path}
		if total <= RecheckLines && !l.Strict {
			edit.Recheck, edit.Inherited = a.lines, a.angles
		}
		edit.Used = anglesOf(l.reviews(s, n.Path), edit)
		edit.Done = edit.Recheck > 0 && len(edit.Used) >= RecheckAngles
		if _, ok := t.Diff(a.version, n.Path); edit.Done || ok && (edit.Recheck > 0 || cheaper(t, edit, a.lines, *n)) {
			*n = edit
		}
	}
	return needs
}

// cheaper reports whether reviewing an edit of so many lines beats the direct review.
func cheaper(t *tree.Tree, edit Pending, lines int, direct Pending) bool {
	if len(edit.Used) != len(direct.Used) {
		return len(edit.Used) > len(direct.Used)
	}
	if direct.Base == "" {
		f, _ := t.File(direct.Path)
		return 2*lines < f.Lines
	}
	hunks, _ := t.Diff(direct.Base, direct.Path)
	return lines < source.Changed(hunks)
}

// An anchor is a fully reviewed version of a file, and how many lines have changed since.
type anchor struct {
	version string
	lines   int
	angles  []string
}

func (l *Coverage) anchor(reviews []*state.Review, t *tree.Tree, n Pending) (best anchor, found bool) {
	var had []string // of the version last asked about
	full := func(version string) bool {
		base := n.Base
		if version == base {
			base = "" // the base of a change is no anchor unless it was itself reviewed
		}
		had = l.had(reviews, version, base, map[string]bool{})
		return l.Complete(had)
	}
	for _, r := range reviews {
		if r.Version == n.Version && r.Recheck > 0 && r.Base != "" && len(r.Angles) >= RecheckAngles && full(r.Base) {
			return anchor{r.Base, r.Recheck, had}, true
		}
	}
	var tried []string
	for _, r := range slices.Backward(reviews) {
		if len(tried) == anchorsTried {
			break
		}
		if r.Recheck > 0 || r.Version == "" || slices.Contains(tried, r.Version) || !full(r.Version) {
			continue
		}
		tried = append(tried, r.Version)
		hunks, ok := t.Diff(r.Version, n.Path)
		if lines := max(1, source.Changed(hunks)); ok && (!found || lines < best.lines) {
			best, found = anchor{r.Version, lines, had}, true
		}
	}
	return best, found
}

// had returns the angles under which a version is covered, given that base needs no review.
func (l *Coverage) had(reviews []*state.Review, version, base string, visited map[string]bool) []string {
	visited[version] = true
	var used []string
	for _, r := range reviews {
		switch {
		case r.Version != version || r.Recheck > 0:
		case r.Base == "" || r.Base == base:
			used = union(used, r.Angles)
		case !visited[r.Base]:
			if edit := anglesOf(reviews, Pending{Version: version, Base: r.Base}); l.enough(edit) {
				used = union(used, l.carried(l.had(reviews, r.Base, base, visited), edit))
			}
		}
	}
	return used
}

// carried returns the angles that hold across an edit. One built-in angle can stand
// in for another, but a user's own must itself have seen the edit.
func (l *Coverage) carried(before, edit []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(name string) bool {
		a, _ := l.Catalogue.Lookup(name)
		return a.Custom && !slices.Contains(edit, name)
	})
}

// Complete reports whether these angles are all that a file needs.
func (l *Coverage) Complete(used []string) bool {
	key := strings.Join(used, " ")
	complete, known := l.complete[key]
	if !known {
		if l.complete == nil {
			l.complete = map[string]bool{}
		}
		complete = len(l.Catalogue.Plan(used, nil, l.Minimum)) == 0
		l.complete[key] = complete
	}
	return complete
}

// enough is Complete without the user's own angles, so that adding one does not void what was done before.
func (l *Coverage) enough(used []string) bool {
	p := l.Catalogue.Measure(used)
	return p.Angles >= l.Minimum && len(p.MissingTriggers) == 0 && len(p.MissingCategories) == 0
}

func (l *Coverage) reviews(s *state.State, path string) []*state.Review {
	reviews := s.Coverage[path]
	if l.Replay || !slices.ContainsFunc(reviews, replayed) {
		return reviews
	}
	return slices.DeleteFunc(slices.Clone(reviews), replayed)
}

func replayed(r *state.Review) bool { return r.Replay }

func serves(r *state.Review, n Pending) bool {
	return r.Version == n.Version && r.Base == n.Base && (r.Recheck > 0) == (n.Recheck > 0)
}

func anglesOf(reviews []*state.Review, n Pending) []string {
	var used []string
	for _, r := range reviews {
		if serves(r, n) {
			used = union(used, r.Angles)
		}
	}
	return used
}

// union returns a sorted list of the names in a and b. It changes neither.
func union(a, b []string) []string {
	if len(a) == 0 && slices.IsSorted(b) {
		return b
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
