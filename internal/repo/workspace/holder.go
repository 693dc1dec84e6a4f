package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

// A Holder is a folder in the cache that lasts as long as the process that made it holds its lock.
type Holder struct {
	Dir  string
	lock *flock.Flock
}

const holderLock = "lock"

// NewHolder makes a holder, and removes those of processes that have died.
func NewHolder(ctx context.Context) (*Holder, error) {
	parent, err := userdirs.Cache("copies")
	if err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return nil, err
	}
	h, stale, err := claim(ctx, parent)
	for _, old := range stale {
		_ = old.Close() // the next sweep tries again
	}
	return h, err
}

// claim works under a lock on the parent, so that no sweep sees a holder before it is locked.
func claim(ctx context.Context, parent string) (h *Holder, stale []*Holder, err error) {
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

func lockHolder(dir string) (*Holder, error) {
	lock := flock.New(filepath.Join(dir, holderLock))
	if ok, err := lock.TryLock(); !ok {
		return nil, errors.Join(err, errors.New(dir+" is in use"))
	}
	return &Holder{dir, lock}, nil
}

// Close removes the folder. It gives up the lock only when little is left, since Windows cannot delete an open file.
func (h *Holder) Close() error {
	entries, _ := os.ReadDir(h.Dir)
	errs := []error{paths.RemoveAll(h.outside())}
	for _, entry := range entries {
		if entry.Name() != holderLock {
			errs = append(errs, paths.RemoveAll(filepath.Join(h.Dir, entry.Name())))
		}
	}
	errs = append(errs, h.lock.Close())
	_ = os.RemoveAll(h.Dir) // another process may be sweeping it already
	return errors.Join(errs...)
}

// Outside makes a second folder that lasts as long, among the temporary files and so not in the home folder.
func (h *Holder) Outside() (string, error) { return h.outside(), os.Mkdir(h.outside(), 0o700) }

func (h *Holder) outside() string { return filepath.Join(os.TempDir(), "bugbot-"+userdirs.Key(h.Dir)) }
