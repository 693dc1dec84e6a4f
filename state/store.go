package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/source"
)

const (
	// A state under this size is saved before Store.Update returns.
	smallState = 512 << 10
	// A larger one rests this many times as long as its last save took, so that
	// saving is a fixed share of a run however large the state grows.
	restFactor = 20
)

// A Store keeps a state in memory for a long run, and its file up to date.
// It is safe for concurrent use, and picks up what other processes save.
type Store struct {
	path   string
	loaded func(*State)

	mu     sync.Mutex
	state  *State
	file   fs.FileInfo // as last read or written; nil if there was none
	unlock func()      // set while changes are unsaved
	timer  *time.Timer
	rested time.Time // a large state is not saved again before this
	saved  time.Time
	err    error // a failed save; nothing is accepted after it
}

// NewStore returns a store for the file at path, which need not exist.
// If loaded is not nil, it is called on the state each time that is read from the file.
func NewStore(path string, loaded func(*State)) *Store {
	return &Store{path: path, loaded: loaded}
}

// Update locks, reads, changes and saves a state file. If change fails, nothing is saved.
func Update(path string, change func(*State) error) error {
	unlock, err := lockWrites(path)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := Load(path)
	if err != nil {
		return err
	}
	if err := change(s); err != nil {
		return err
	}
	return s.Save(path)
}

// Amend is [Update] for a change to one finding, which change returns. Only that
// finding and the gates are rewritten, so the rest of a committed file stays as it is.
// If change returns no finding, the whole state is saved.
func Amend(path string, change func(*State) (*Finding, error)) error {
	unlock, err := lockWrites(path)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := Load(path)
	if err != nil {
		return err
	}
	f, err := change(s)
	if err != nil {
		return err
	}
	if f == nil {
		return s.Save(path)
	}
	data, err := read(path)
	member := "findings." + gjson.Escape(f.key)
	if err != nil || !gjson.ValidBytes(data) || strings.HasPrefix(f.key, ":") || gjson.GetBytes(data, member+".id").Str != f.ID {
		return s.Save(path) // its address has moved, or is one that sjson cannot spell
	}
	for member, value := range map[string]any{member: f, "gates": s.Gates, "verdict": s.Verdict} {
		raw, err := marshal(value)
		if err != nil {
			return err
		}
		if data, err = sjson.SetRawBytes(data, member, raw); err != nil {
			return fmt.Errorf("edit %s: %w", path, err)
		}
	}
	return write(path, indent(data))
}

// View calls look with the current state, which it must not keep. It may change
// only what the store's loaded function would, since nothing is saved.
func (st *Store) View(look func(*State)) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if err := st.refresh(); err != nil {
		return err
	}
	look(st.state)
	return nil
}

// Update calls change with the current state. All that it changes goes into one
// save: at once for a small state, and for a large one shortly after, together
// with later updates.
func (st *Store) Update(change func(*State)) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.err != nil {
		return st.err
	}
	if st.unlock == nil {
		if st.large() {
			time.Sleep(time.Until(st.saved.Add(4 * writePoll))) // gives a waiting writer its turn
		}
		unlock, err := lockWrites(st.path)
		if err != nil {
			return err
		}
		if err := st.refresh(); err != nil {
			unlock()
			return err
		}
		st.unlock = unlock
	}
	change(st.state)
	if rest := time.Until(st.rested); st.large() && rest > 0 {
		if st.timer == nil {
			st.timer = time.AfterFunc(rest, func() { _ = st.Flush() }) // the next call reports a failure
		}
		return nil
	}
	return st.flush()
}

// Flush saves what is unsaved. Call it before letting go of the store.
func (st *Store) Flush() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.flush()
}

func (st *Store) large() bool { return st.file != nil && st.file.Size() >= smallState }

func (st *Store) flush() error {
	if st.unlock == nil {
		return st.err
	}
	if st.timer != nil {
		st.timer.Stop()
		st.timer = nil
	}
	start := time.Now()
	st.err = st.state.Save(st.path)
	if st.err == nil {
		st.file, _ = os.Stat(st.path) // nil only makes the next call read the file again
	}
	st.saved = time.Now()
	st.rested = st.saved.Add(min(restFactor*st.saved.Sub(start), writePatience/2))
	st.unlock()
	st.unlock = nil
	return st.err
}

// refresh reads the file if another process has replaced it. If the file has
// vanished, as in a switch of branches, the state in memory stands.
func (st *Store) refresh() error {
	if st.unlock != nil {
		return nil
	}
	now, err := os.Stat(st.path)
	if st.state != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && same(st.file, now)) {
		return nil
	}
	s, err := Load(st.path)
	if err != nil {
		return err
	}
	st.state, st.file = s, now
	if st.loaded != nil {
		st.loaded(s)
	}
	return nil
}

func same(a, b fs.FileInfo) bool {
	return a != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Save replaces the file at path in one step, and syncs it, unless it has this text already.
// It takes no lock: to change a file that others may be using, call [Update].
func (s *State) Save(path string) error {
	data, err := s.Encode()
	if err != nil {
		return err
	}
	return write(path, data)
}

func write(path string, data []byte) error {
	if len(data) > MaxSize {
		return tooLarge(path)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if info.Size() >= int64(len(data)) && has(path, data) {
			return nil
		}
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = atomicwriter.WriteFile(path, data, mode)
	}
	if err != nil {
		return fault.Causef("save %s: %w", path, err).
			Remedyf("The last saved state is intact. Free some space, or name a file that you can write to with --state.")
	}
	// Syncing the folder makes the rename durable. Not every system can do it.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// has reports whether a file has this text, whatever line ends a checkout gave it.
func has(path string, data []byte) bool {
	old, err := read(path)
	return err == nil && bytes.Equal(source.Normalize(old), data)
}
