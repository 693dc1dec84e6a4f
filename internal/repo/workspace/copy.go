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

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/workspace/notify"
	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

// Copy is a snapshot written to a folder in the user's cache. It is safe for concurrent use.
type Copy struct {
	Dir string // absolute, with symbolic links resolved

	repo    *Repo
	holder  *Holder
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
	h, err := NewHolder(ctx)
	if err != nil {
		return nil, errors.Join(ctx.Err(), cacheError("make a folder for a copy", err))
	}
	// The copy has the same folder name as the original, because tools name things after it.
	dir := filepath.Join(h.Dir, "tree", filepath.Base(r.Root))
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
	return h.Close()
}

// Reset makes the copy hold s and nothing else, changing only what differs. What KeepBuilt marked stays.
func (c *Copy) Reset(ctx context.Context, s *Snapshot) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Restoring a folder's permissions can reveal more edits inside it, so this repeats.
	const maxDepth = 100
	for range maxDepth {
		if err := c.look(); err != nil {
			return err
		}
		reopened, err := c.undo()
		if err != nil {
			return fmt.Errorf("undo the edits in a copy: %w", err)
		}
		if !reopened {
			return c.fill(ctx, s)
		}
	}
	return fmt.Errorf("the permissions of folders in %s keep changing", c.Dir)
}

func (c *Copy) abs(name string) string { return filepath.Join(c.Dir, filepath.FromSlash(name)) }

// undo removes whatever was added or altered, or else first gives folders their permissions back. Folders
// come before what is in them, so nothing is done through a link that has taken a folder's place.
func (c *Copy) undo() (reopened bool, err error) {
	for name, e := range c.edits {
		if mode := c.folders[name]; mode != 0 && e.Mode.IsDir() {
			reopened, c.unsure = true, true
			err = errors.Join(err, os.Chmod(c.abs(name), mode))
		}
	}
	if reopened {
		return true, err
	}
	removed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.edits)) {
		e := c.edits[name]
		if e.Added && c.scratch.keeps(name) {
			continue
		}
		if !e.Deleted && parentIn(name, removed) == "" {
			if err := paths.RemoveAll(c.abs(name)); err != nil {
				return false, err
			}
		}
		removed[name] = true
		delete(c.files, name)
		delete(c.folders, name)
		delete(c.edits, name)
	}
	return false, nil
}

// parentIn returns the innermost folder above name that is in the set, or "".
func parentIn[V any](name string, set map[string]V) string {
	for len(set) > 0 && name != "." {
		name = path.Dir(name)
		if _, ok := set[name]; ok {
			return name
		}
	}
	return ""
}

// Holder returns the folder that holds the copy, and that is removed with it.
func (c *Copy) Holder() *Holder { return c.holder }
