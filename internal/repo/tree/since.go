package tree

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// An Edit is how one file differs from what an earlier tree had.
type Edit struct {
	Path   string
	Before string // its version then; "" if it is new
}

// Remember lets later trees be compared with this one.
func (t *Tree) Remember() { t.remembered.Do(func() { t.repo.KeepListing(t.Snapshot) }) }

// Since returns the edits to code, and to the files named, since the tree with an id. They are
// sorted by path. It returns false if that tree is not remembered on this machine.
func (t *Tree) Since(id string, named ...string) ([]Edit, bool) {
	if id == t.ID {
		return nil, true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	past, done := t.pasts[id]
	if !done {
		past = t.compare(t.repo.Listing(id))
		t.pasts[id] = past
	}
	if past == nil {
		return nil, false
	}
	edits := slices.Clip(past.code)
	for _, path := range named {
		if e, ok := past.other[path]; ok {
			edits = append(edits, e)
		}
	}
	return edits, true
}

// A past is how the tree differs from an earlier one.
type past struct {
	code  []Edit
	other map[string]Edit
}

func (t *Tree) compare(listing map[string]workspace.Listed) *past {
	if listing == nil {
		return nil
	}
	p := &past{other: map[string]Edit{}}
	add := func(e Edit, isCode bool) {
		if isCode {
			p.code = append(p.code, e)
		} else {
			p.other[e.Path] = e
		}
	}
	for _, f := range t.Files {
		if was := listing[f.Path]; was.Version != f.Version {
			add(Edit{f.Path, was.Version}, f.IsCode() || was.IsCode)
		}
		delete(listing, f.Path)
	}
	for path, was := range listing {
		add(Edit{path, was.Version}, was.IsCode)
	}
	slices.SortFunc(p.code, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return p
}

// Hunks returns what an edit changed, unless the earlier text is lost.
func (t *Tree) Hunks(e Edit) ([]source.Hunk, bool) {
	if e.Before == "" {
		return source.Diff(nil, t.Text(e.Path)), true
	}
	return t.Diff(e.Before, e.Path)
}

func (t *Tree) hashCode() string {
	h := sha256.New()
	for _, f := range t.Files {
		if f.IsCode() {
			fmt.Fprintf(h, "%q %s\n", f.Path, f.Version)
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}
