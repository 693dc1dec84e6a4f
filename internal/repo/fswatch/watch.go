// Package fswatch says when something may have changed in a set of folders.
//
// What it reports is a hint of where to look, never a record of what happened:
// systems drop events, and an editor's save is several of them.
package fswatch

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	calm     = 15 * time.Millisecond  // a burst has ended when no event comes for this long
	patience = 100 * time.Millisecond // one that does not end is reported this often
	maxPaths = 1000                   // past this, a full look is quicker than a look at each
)

// Changes are what has happened since the last call of [Watcher.Take].
type Changes struct {
	Paths   []string // sorted
	Unknown bool     // anything else may have changed too
}

// A Watcher watches folders, without their subfolders.
type Watcher struct {
	// C receives when there are changes to take.
	C chan struct{}

	system *fsnotify.Watcher
	ended  chan struct{}

	mu      sync.Mutex
	paths   map[string]bool
	unknown bool
}

// New returns a watcher of no folders. If it fails, the caller has to poll.
func New() (*Watcher, error) {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, explain(err)
	}
	w := &Watcher{C: make(chan struct{}, 1), system: system, ended: make(chan struct{}), paths: map[string]bool{}}
	go w.gather()
	return w, nil
}

// Close ends the watcher.
func (w *Watcher) Close() {
	_ = w.system.Close() // it holds nothing that could be lost
	<-w.ended
}

// Follow makes these the watched folders, passing over those that are gone or closed to the user.
// A new one may have changed before its watch began, so it counts as an unknown change.
// If Follow fails, the caller has to poll.
func (w *Watcher) Follow(folders []string) error {
	wanted, had := map[string]bool{}, map[string]bool{}
	for _, folder := range folders {
		wanted[folder] = true
	}
	for _, folder := range w.system.WatchList() {
		had[folder] = true
		if !wanted[folder] {
			_ = w.system.Remove(folder) // fails only if it has gone already
		}
	}
	grown := false
	for folder := range wanted { // those in had too: the name may now be another folder's
		switch err := w.system.Add(folder); {
		case err == nil:
			grown = grown || !had[folder]
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return explain(err)
		}
	}
	if grown {
		w.note("")
		w.signal()
	}
	return nil
}

func explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		return errors.New("the system's limit on watches was reached")
	}
	return err
}

// Take returns the changes, and forgets them.
func (w *Watcher) Take() Changes {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := Changes{Paths: slices.Sorted(maps.Keys(w.paths)), Unknown: w.unknown}
	w.paths, w.unknown = map[string]bool{}, false
	return c
}

// note records a change to a path. "" means that anything may have changed.
func (w *Watcher) note(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if path == "" || len(w.paths) == maxPaths {
		w.unknown = true
	} else {
		w.paths[path] = true
	}
}

func (w *Watcher) signal() {
	select {
	case w.C <- struct{}{}:
	default:
	}
}

func (w *Watcher) gather() {
	defer close(w.ended)
	var due <-chan time.Time
	var overdue time.Time // of the burst under way
	for {
		select {
		case e, open := <-w.system.Events:
			if !open {
				return
			}
			w.note(e.Name)
		case _, open := <-w.system.Errors: // such as an overflow
			if !open {
				return
			}
			w.note("")
		case <-due:
			due = nil
			w.signal()
			continue
		}
		if due == nil {
			overdue = time.Now().Add(patience)
		}
		due = time.After(min(calm, time.Until(overdue)))
	}
}
