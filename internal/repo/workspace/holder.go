package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/base/userdirs"
)

// A holder is a folder in the cache that lasts as long as the process that made it holds its lock.
type holder struct {
	dir  string
	lock *flock.Flock
}

const holderLock = "lock"

// newHolder makes a holder, and removes those of processes that have died.
func newHolder(ctx context.Context) (*holder, error) {
	parent, err := userdirs.Cache("copies")
	if err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return nil, err
	}
	h, stale, err := claim(ctx, parent)
	for _, old := range stale {
		_ = old.remove() // the next sweep tries again
	}
	return h, err
}

// claim works under a lock on the parent, so that no sweep sees a holder before it is locked.
func claim(ctx context.Context, parent string) (h *holder, stale []*holder, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	gate := flock.New(parent + ".lock")
	if _, err := gate.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, nil, err
	}
	defer gate.Close()
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if old, _ := lockHolder(filepath.Join(parent, entry.Name())); old != nil {
			stale = append(stale, old)
		}
	}
	dir, err := os.MkdirTemp(parent, "")
	if err == nil {
		h, err = lockHolder(dir)
	}
	return h, stale, err
}

func lockHolder(dir string) (*holder, error) {
	lock := flock.New(filepath.Join(dir, holderLock))
	if ok, err := lock.TryLock(); !ok {
		return nil, errors.Join(err, errors.New(dir+" is in use"))
	}
	return &holder{dir, lock}, nil
}

// remove gives up the lock only when little is left, since Windows cannot delete an open file.
func (h *holder) remove() error {
	entries, _ := os.ReadDir(h.dir)
	var errs []error
	for _, entry := range entries {
		if entry.Name() != holderLock {
			errs = append(errs, removeAll(filepath.Join(h.dir, entry.Name())))
		}
	}
	errs = append(errs, h.lock.Close())
	_ = os.RemoveAll(h.dir) // another process may be sweeping it already
	return errors.Join(errs...)
}

// removeAll is [os.RemoveAll] that also removes folders which a tool left read-only.
func removeAll(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	_ = filepath.WalkDir(name, func(dir string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(dir, 0o700) // a failure shows below
		}
		return nil
	})
	return os.RemoveAll(name)
}
