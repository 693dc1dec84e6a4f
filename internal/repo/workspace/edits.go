package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

// Edit is one way in which a copy differs from its snapshot. A folder is an edit only
// when it is new and empty, or when its permissions changed.
type Edit struct {
	Path           string
	Added, Deleted bool
	Link           bool        // it is now a symbolic link
	Mode           fs.FileMode // as it is now; 0 when Deleted
}

// Edits returns what has changed in the copy since it was made or reset, sorted by path. A file that
// was touched, or changed and changed back, is no edit. In a scratch copy neither are the links to
// dependencies, nor new files that the snapshot's ignore rules cover.
func (c *Copy) Edits() ([]Edit, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.look(); err != nil {
		return nil, err
	}
	parents := map[string]bool{}
	for name := range c.edits {
		parents[path.Dir(name)] = true
	}
	var edits []Edit
	for name, e := range c.edits {
		implied := e.Added && e.Mode.IsDir() && parents[name] || e.Deleted && c.folders[name] != 0
		if !implied && !c.scratch.hides(e) {
			edits = append(edits, e)
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits, nil
}

// look brings c.edits up to date: from the log if that is complete, else by visiting everything.
func (c *Copy) look() error {
	if c.holder == nil {
		return errors.New("the copy is closed")
	}
	names, complete := c.log.Drain()
	buf := new(bytes.Buffer)
	if complete && !c.unsure {
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			c.check(name, buf)
		}
		if !c.unsure {
			return nil
		}
	}
	c.unsure = false
	clear(c.edits)
	seen := make(map[string]bool, len(c.files)+len(c.folders))
	err := walk(c.Dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			c.unsure = true // what cannot be read counts as deleted, until it can
			return nil      //nolint:nilerr // the edits report it
		}
		if d.IsDir() {
			c.log.Watch(name)
		}
		seen[name] = true
		c.check(name, buf)
		return nil
	})
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(c.files)), maps.Keys(c.folders)) {
		if !seen[name] {
			c.edits[name] = Edit{Path: name, Deleted: true}
		}
	}
	return err
}

// check compares one path with what was written there.
func (c *Copy) check(name string, buf *bytes.Buffer) {
	now := time.Now()
	st, err := stamp.Of(c.abs(name))
	p, folder := c.files[name], c.folders[name]
	if st.Links > 1 && !st.Mode.IsDir() || err != nil {
		c.unsure = true // it is or may have been a hard link, and a write under one name is not logged for the others
	}
	switch {
	case err != nil && p == nil && folder == 0, err == nil && st.Mode == folder && folder != 0, err == nil && p != nil && p.stamp == st:
		delete(c.edits, name)
	case err != nil:
		c.edits[name] = Edit{Path: name, Deleted: true}
	case p != nil && c.unchanged(name, p, st, buf):
		delete(c.edits, name)
		if st.Settled(now) {
			p.stamp = st
		}
	default:
		c.edits[name] = Edit{Path: name, Added: p == nil && folder == 0, Link: st.Mode&fs.ModeSymlink != 0, Mode: st.Mode}
	}
}

func (c *Copy) unchanged(name string, p *placed, st stamp.Stamp, buf *bytes.Buffer) bool {
	if st.Mode != p.stamp.Mode || st.Size != p.stamp.Size {
		return false
	}
	f, err := c.repo.describeOnDisk(c.abs(name), name, st, buf)
	return err == nil && f.id == p.id
}
