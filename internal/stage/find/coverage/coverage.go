// Package coverage works out what review each file still needs, and records what it has had.
//
// Reviews link the versions of a file into a graph. A version is covered if it was
// seen whole, or as a change, under all the angles, from a version that is covered.
// A recheck is a short review of a small change; it counts only as the last step.
package coverage

import (
	"path"
	"slices"
	"strings"
	"sync"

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

// A Coverage reads and records reviews by one run's rules. Use it under the lock of the state.
type Coverage struct {
	Catalogue *angles.Catalogue
	Minimum   int  // angles that a file needs
	Strict    bool // no rechecks
	Replay    bool // coverage from recordings counts, and is what gets recorded

	complete sync.Map // by joined angle names; a watcher and its job share it
}

// A Pending is one file's review: what is to be shown, and which angles have seen it so far.
type Pending struct {
	Path         string
	Version      string   // "" if the file is deleted
	Base         string   // the version to show a change from; "" to show the whole file
	BasePath     string   // what Base is called in a diff
	Recheck      int      // for a recheck, the lines changed since Base
	Used         []string // sorted
	Inherited    []string // for a recheck, the angles that Base has had
	New          bool     // it is rechecked whole, as a small new file beside reviewed code
	StillFinding bool     // it has enough angles, but the last ones still found bugs
	Done         bool
}

// Direct returns the review that the scope itself asks of each target: the whole file, or the change from the scope's base.
func (c *Coverage) Direct(s *state.State, targets []workspace.Target) []Pending {
	pending := make([]Pending, len(targets))
	for i, t := range targets {
		reviews := c.reviews(s, t.Path)
		p := Pending{Path: t.Path, Version: t.Version, Base: t.BaseVersion, BasePath: t.BasePath}
		p.Used = c.had(reviews, t.Version, t.BaseVersion, map[string]bool{})
		p.Done = c.Complete(p.Used)
		if j := slices.IndexFunc(reviews, func(r *state.Review) bool { return r.Version == t.Version && r.Fruitful }); j >= 0 && p.Done {
			p.Done, p.StillFinding = false, true
			if r := reviews[j]; r.Base != p.Base {
				p.Base, p.BasePath, p.Used = r.Base, t.Path, r.Angles
			}
		}
		pending[i] = p
	}
	return pending
}

// Assess returns the cheapest way for each target to be covered. An edited file
// that had a full review needs only its edits looked at: by a recheck while the
// edits of the whole scope are small, and otherwise under all the angles.
func (c *Coverage) Assess(s *state.State, t *tree.Tree, targets []workspace.Target) []Pending {
	pending := c.Direct(s, targets)
	anchors, total := map[int]anchor{}, 0
	for i, p := range pending {
		if p.StillFinding && p.Base != "" {
			if _, ok := t.Diff(p.Base, p.Path); !ok {
				pending[i].Base = ""
			}
		}
		if p.Done || p.StillFinding || p.Version == "" {
			continue
		}
		if a, ok := c.anchor(c.reviews(s, p.Path), t, p); ok {
			anchors[i] = a
			total += a.lines
		}
	}
	if !c.Strict {
		total += c.anchorNewFiles(s, t, pending, anchors)
	}
	for i, a := range anchors {
		p := &pending[i]
		edit := Pending{Path: p.Path, Version: p.Version, Base: a.version, BasePath: p.Path, New: a.version == ""}
		switch {
		case a.version == p.Version: // only its base has moved
			p.Used, p.Done = a.angles, true
			continue
		case total <= RecheckLines && !c.Strict:
			edit.Recheck, edit.Inherited = a.lines, a.angles
		case a.recheckOnly:
			continue
		}
		edit.Used = anglesOf(c.reviews(s, p.Path), edit)
		edit.Done = edit.Recheck > 0 && len(edit.Used) >= RecheckAngles
		if _, ok := t.Diff(a.version, p.Path); edit.Done || edit.New || ok && (edit.Recheck > 0 || cheaper(t, edit, a.lines, *p)) {
			*p = edit
		}
	}
	return pending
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

	recheckOnly bool // it was reviewed from another base, or is a neighbour's, so no full review can build on it
}

// anchorNewFiles gives each file that is new since the last whole review the anchor of a reviewed
// file in its folder, and returns how many lines they have.
func (c *Coverage) anchorNewFiles(s *state.State, t *tree.Tree, pending []Pending, anchors map[int]anchor) (lines int) {
	reviewed := map[string][]string{} // angles, by folder
	var others []int
	for i, p := range pending {
		if a, anchored := anchors[i]; anchored {
			reviewed[path.Dir(p.Path)] = a.angles
		} else if p.Done {
			reviewed[path.Dir(p.Path)] = p.Used
		} else if p.Base == "" && p.Version != "" && !p.StillFinding {
			others = append(others, i)
		}
	}
	for _, i := range others {
		f, _ := t.File(pending[i].Path)
		if angles := reviewed[path.Dir(f.Path)]; angles != nil && f.Lines <= RecheckLines && c.isNew(s, t, f.Path) {
			anchors[i] = anchor{lines: max(1, f.Lines), angles: angles, recheckOnly: true}
			lines += anchors[i].lines
		}
	}
	return lines
}

func (c *Coverage) isNew(s *state.State, t *tree.Tree, file string) bool {
	if slices.ContainsFunc(c.reviews(s, file), func(r *state.Review) bool { return r.New }) {
		return true
	}
	edits, _ := t.Since(s.LastReviewed)
	i, edited := slices.BinarySearchFunc(edits, file, func(e tree.Edit, file string) int { return strings.Compare(e.Path, file) })
	return edited && edits[i].Before == ""
}

func (c *Coverage) anchor(reviews []*state.Review, t *tree.Tree, p Pending) (best anchor, found bool) {
	var had []string // of the version last asked about
	var moved bool   // and whether that was reviewed from another base
	full := func(version string) bool {
		base := p.Base
		if version == base {
			base = "" // the base of a change is no anchor unless it was itself reviewed
		}
		if had, moved = c.had(reviews, version, base, map[string]bool{}), false; c.Complete(had) {
			return true
		}
		had, moved = c.rebased(reviews, t, p, version)
		return moved
	}
	for _, r := range reviews {
		if r.Version == p.Version && r.Recheck > 0 && r.Base != "" && len(r.Angles) >= RecheckAngles && full(r.Base) {
			return anchor{r.Base, r.Recheck, had, moved}, true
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
		hunks, ok := t.Diff(r.Version, p.Path)
		if lines := max(1, source.Changed(hunks)); ok && (!found || lines < best.lines) {
			best, found = anchor{r.Version, lines, had, moved}, true
		}
	}
	return best, found
}

// had returns the angles under which a version is covered, given that base needs no review.
func (c *Coverage) had(reviews []*state.Review, version, base string, visited map[string]bool) []string {
	visited[version] = true
	var used []string
	for _, r := range reviews {
		switch {
		case r.Version != version || r.Recheck > 0:
		case r.Base == "" || r.Base == base:
			used = union(used, r.Angles)
		case !visited[r.Base]:
			if edit := anglesOf(reviews, Pending{Version: version, Base: r.Base}); c.enough(edit) {
				used = union(used, c.carried(c.had(reviews, r.Base, base, visited), edit))
			}
		}
	}
	return used
}

// carried returns the angles that still count after an edit. One built-in angle can stand
// in for another, but a user's own must itself have seen the edit.
func (c *Coverage) carried(before, edit []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(name string) bool {
		a, _ := c.Catalogue.Lookup(name)
		return a.Custom && !slices.Contains(edit, name)
	})
}

// Complete reports whether these angles are all that a file needs.
func (c *Coverage) Complete(used []string) bool {
	key := strings.Join(used, " ")
	complete, known := c.complete.Load(key)
	if !known {
		complete = len(c.Catalogue.Plan(used, nil, c.Minimum)) == 0
		c.complete.Store(key, complete)
	}
	return complete == true
}

// enough is Complete without the user's own angles, so that adding one does not void what was done before.
func (c *Coverage) enough(used []string) bool {
	p := c.Catalogue.Measure(used)
	return p.Angles >= c.Minimum && len(p.MissingTriggers) == 0 && len(p.MissingCategories) == 0
}

func (c *Coverage) reviews(s *state.State, path string) []*state.Review {
	reviews := s.Coverage[path]
	void := func(r *state.Review) bool { return r.Was != "" || r.Replay && !c.Replay }
	if !slices.ContainsFunc(reviews, void) {
		return reviews
	}
	return slices.DeleteFunc(slices.Clone(reviews), void)
}

func serves(r *state.Review, p Pending) bool {
	return r.Version == p.Version && r.Base == p.Base && (r.Recheck > 0) == (p.Recheck > 0)
}

func anglesOf(reviews []*state.Review, p Pending) []string {
	var used []string
	for _, r := range reviews {
		if serves(r, p) {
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
