package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/workspace/notify"
	"github.com/bugbot/bugbot/internal/workspace/stamp"
)

// Copy is a snapshot written to a folder in the user's cache. It is safe for concurrent use.
type Copy struct {
	Dir string // absolute, with symbolic links resolved

	repo    *Repo
	holder  *holder
	scratch *scratch // nil in a copy for reading

	mu      sync.Mutex
	files   map[string]*placed     // what was written
	folders map[string]fs.FileMode // what was made for it, "." too
	edits   map[string]Edit        // how the disk differed at the last look, ignored paths included
	log     *notify.Log
	unsure  bool // the log does not account for everything since the last full look
}

// placed is an entry of a copy as it was written.
type placed struct {
	want  string      // the id in the snapshot; "" for a link to dependencies
	id    string      // the id of what was written
	stamp stamp.Stamp // when it was last seen to be unchanged
}

// Copy writes s out for agents to read. It lacks likely secrets, agent settings,
// symbolic links that lead out of it, and binary files over MaxSource.
func (r *Repo) Copy(ctx context.Context, s *Snapshot) (*Copy, error) { return r.newCopy(ctx, s, nil) }

func (r *Repo) newCopy(ctx context.Context, s *Snapshot, sc *scratch) (*Copy, error) {
	h, err := newHolder(ctx)
	if err != nil {
		return nil, errors.Join(ctx.Err(), cacheError("make a folder for a copy", err))
	}
	// Tools name things after the folder, so it is called as the original is.
	dir := filepath.Join(h.dir, "tree", filepath.Base(r.Root))
	c := &Copy{
		Dir: dir, repo: r, holder: h, scratch: sc, log: notify.New(dir),
		files: map[string]*placed{}, folders: map[string]fs.FileMode{}, edits: map[string]Edit{},
	}
	if err := c.fill(ctx, s); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close removes the copy. It may be called again.
func (c *Copy) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder == nil {
		return nil
	}
	c.log.Close()
	h := c.holder
	c.holder = nil
	return h.remove()
}

// Reset makes the copy hold s and nothing else, changing only what differs. What KeepBuilt marked stays.
func (c *Copy) Reset(ctx context.Context, s *Snapshot) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.look(); err != nil {
		return err
	}
	if err := c.undo(); err != nil {
		return fmt.Errorf("undo the edits in a copy: %w", err)
	}
	return c.fill(ctx, s)
}

func (c *Copy) abs(name string) string { return filepath.Join(c.Dir, filepath.FromSlash(name)) }

// undo removes whatever was added or altered. Folders come before what is in them,
// so nothing is done through a link that has taken a folder's place.
func (c *Copy) undo() error {
	removed := map[string]bool{}
	names := slices.Sorted(maps.Keys(c.edits))
	if i := slices.Index(names, "."); i > 0 {
		names = append([]string{"."}, slices.Delete(names, i, i+1)...)
	}
	for _, name := range names {
		e, mode := c.edits[name], c.folders[name]
		var err error
		switch {
		case e.Added && c.scratch.keeps(name):
			continue
		case mode != 0 && e.Mode.IsDir():
			err, c.unsure = os.Chmod(c.abs(name), mode), true
		default:
			if !e.Deleted && !inside(name, removed) {
				err = removeAll(c.abs(name))
			}
			removed[name] = true
			delete(c.files, name)
			delete(c.folders, name)
		}
		if err != nil {
			return err
		}
		delete(c.edits, name)
	}
	if c.unsure { // a folder that was closed may hide more edits
		if err := c.look(); err != nil {
			return err
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(c.edits)), func(e Edit) bool { return !slices.Contains(names, e.Path) && !e.Deleted }) {
			return c.undo()
		}
	}
	return nil
}

// inside reports whether a folder above name is in the set.
func inside[V any](name string, set map[string]V) bool {
	for len(set) > 0 && name != "." {
		name = path.Dir(name)
		if _, ok := set[name]; ok {
			return true
		}
	}
	return false
}
