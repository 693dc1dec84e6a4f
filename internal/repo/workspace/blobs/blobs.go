// Package blobs keeps file contents by id in a folder of bounded size, which several processes may share.
//
// Writes are atomic but not synced, so readers check what they get against its id.
package blobs

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// keptMode marks a blob that Keep was called for.
const keptMode = 0o400

// Store is a folder of blobs. It is safe for concurrent use.
type Store struct {
	dir     string
	limit   int64
	written atomic.Int64 // bytes since the last pruning
}

// New returns the store in dir, which is pruned to limit bytes.
func New(dir string, limit int64) *Store { return &Store{dir: dir, limit: limit} }

func (s *Store) file(id string) string { return filepath.Join(s.dir, id[:2], id[2:]) }

// Has reports whether the blob is there, and counts that as a use of it.
func (s *Store) Has(id string) bool {
	info, err := os.Stat(s.file(id))
	if err != nil {
		return false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Hour {
		_ = os.Chtimes(s.file(id), now, now) // at worst it is pruned sooner
	}
	return true
}

// Get returns a blob.
func (s *Store) Get(id string) ([]byte, error) { return os.ReadFile(s.file(id)) }

// Drop removes a blob that turned out to be damaged.
func (s *Store) Drop(id string) { _ = os.Remove(s.file(id)) }

// Put adds a blob unless it is there.
func (s *Store) Put(id string, data []byte) error {
	if s.Has(id) {
		return nil
	}
	if err := WriteFile(s.file(id), data); err != nil {
		return err
	}
	if s.written.Add(int64(len(data))+1) > s.limit/4 {
		s.prune()
	}
	return nil
}

// Keep makes a blob outlast those that were merely put, and reports whether it is there.
func (s *Store) Keep(id string) bool { return s.Has(id) && os.Chmod(s.file(id), keptMode) == nil }

// Tidy prunes the store if this process added to it and no process has pruned it lately.
func (s *Store) Tidy() {
	info, err := os.Stat(filepath.Join(s.dir, "pruned"))
	if written := s.written.Load(); written > s.limit/64 || written > 0 && (err != nil || time.Since(info.ModTime()) > time.Hour) {
		s.prune()
	}
}

// prune removes blobs until the rest fit: first plain ones, then kept ones, and last
// those that a running process may need; within each class the longest unused first.
func (s *Store) prune() {
	s.written.Store(0)
	_ = os.WriteFile(filepath.Join(s.dir, "pruned"), []byte{0}, 0o600) // at worst the next process prunes again
	type blob struct {
		name       string
		class      int
		size, used int64
	}
	var all []blob
	var total int64
	for _, name := range paths.Glob(s.dir, "??/*") {
		info, err := os.Lstat(name)
		if err != nil {
			continue
		}
		b := blob{name: name, size: info.Size(), used: info.ModTime().UnixNano()}
		if info.Mode()&0o200 == 0 {
			b.class = 1
		}
		if time.Since(info.ModTime()) < 12*time.Hour {
			b.class += 2
		}
		all, total = append(all, b), total+b.size
	}
	slices.SortFunc(all, func(a, b blob) int { return cmp.Or(a.class-b.class, cmp.Compare(a.used, b.used)) })
	for _, b := range all {
		if total > s.limit && os.Remove(b.name) == nil {
			total -= b.size
		}
	}
}

// WriteFile replaces a private cache file in one step, creating its folder. It does not wait for the disk.
func WriteFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "tmp-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = os.Rename(f.Name(), name)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
