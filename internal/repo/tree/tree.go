// Package tree sets one snapshot of the code beside the earlier versions of its files.
package tree

import (
	"sync"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A Tree is a snapshot that can be compared with the past. It is safe for concurrent use.
type Tree struct {
	*workspace.Snapshot
	Code   func() string // identifies the code, whatever tests and prose stand beside it
	Change []Edit        // of the targets since the base; nil unless the scope is a change

	repo *workspace.Repo
	base *workspace.Snapshot
	from map[string]string // path in base, by version

	mu    sync.Mutex
	diffs map[[2]string]diff
	pasts map[string]*past // by tree

	texts      texts
	remembered sync.Once
}

type diff struct {
	hunks []source.Hunk
	ok    bool
}

// New returns the tree of a view. targets name the files of its base that may be asked for.
func New(repo *workspace.Repo, view *workspace.View, targets []workspace.Target) *Tree {
	t := &Tree{Snapshot: view.Snapshot, repo: repo, base: view.Base, from: map[string]string{}, diffs: map[[2]string]diff{}}
	t.Code, t.pasts = sync.OnceValue(t.hashCode), map[string]*past{}
	for _, target := range targets {
		if target.BaseVersion != "" {
			t.from[target.BaseVersion] = target.BasePath
		}
		if view.Base != nil && !target.Deleted {
			t.Change = append(t.Change, Edit{Path: target.Path, Before: target.BaseVersion})
		}
	}
	return t
}

// Version returns the version of a file, or "" if the tree has no such file.
func (t *Tree) Version(path string) string {
	f, _ := t.File(path)
	return f.Version
}

// Text returns the lines of a file. One that is missing or unreadable has none.
func (t *Tree) Text(path string) []string {
	lines, _ := t.Lines(path)
	return lines
}

// Source returns a file for many questions about it. One that is missing or unreadable has no lines.
func (t *Tree) Source(path string) *source.Text {
	return t.texts.get(textKey{path: path}, func() ([]string, bool) { return t.Text(path), true }).Text
}

// Old returns the lines of an earlier version of any file, unless its content is lost. The caller must not change them.
func (t *Tree) Old(version string) ([]string, bool) {
	old, ok := t.OldSource(version)
	return old.Lines, ok
}

// OldSource is [Tree.Old] for many questions.
func (t *Tree) OldSource(version string) (*source.Text, bool) {
	old := t.texts.get(textKey{version: version}, func() ([]string, bool) {
		if path, ok := t.from[version]; ok {
			if lines, err := t.base.Lines(path); err == nil {
				return lines, true
			}
		}
		data, err := t.repo.Content(version)
		return source.Lines(data), err == nil
	})
	return old.Text, old.ok
}

// Diff returns what turns an earlier version into the file at path, unless that version is lost.
func (t *Tree) Diff(version, path string) ([]source.Hunk, bool) {
	key := [2]string{version, t.Version(path)}
	if key[0] == key[1] {
		return nil, true
	}
	t.mu.Lock()
	d, known := t.diffs[key]
	t.mu.Unlock()
	if !known {
		var old []string
		old, d.ok = t.Old(version)
		if d.ok {
			d.hunks = source.Diff(old, t.Text(path))
		}
		t.mu.Lock()
		t.diffs[key] = d
		t.mu.Unlock()
	}
	return d.hunks, d.ok
}

// Follow returns where lines of an earlier version stand in the file at path, and whether they are intact.
func (t *Tree) Follow(version, path string, r source.Range) (moved source.Range, intact bool) {
	hunks, ok := t.Diff(version, path)
	moved, touched := source.Follow(hunks, r)
	f, _ := t.File(path)
	moved.Start = max(1, min(moved.Start, f.Lines))
	moved.End = max(moved.Start, min(moved.End, f.Lines))
	return moved, ok && !touched
}
