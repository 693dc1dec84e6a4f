package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// Snapshot is a tree at one moment. It never changes and is safe for concurrent use.
type Snapshot struct {
	ID    string // covers every path, byte and mode
	Files []File // sorted by path

	repo       *Repo
	omitted    map[string]filekind.Reason // what is counted but has no File
	submodules map[string]string          // folder to commit
	sparse     map[string]git.Entry       // tracked, but not checked out
}

// seal completes s with files, which are sorted but for the empty ones, which it drops.
func (s *Snapshot) seal(files []File) *Snapshot {
	s.Files = slices.DeleteFunc(files, func(f File) bool { return f.Path == "" })
	h, line := sha256.New(), []byte(nil)
	for i, f := range s.Files {
		if s.submoduleOf(f.Path) != "" {
			s.Files[i].Reason = Submodule
		}
		line = append(append(append(line[:0], f.Path...), 0), f.id...)
		h.Write(binary.BigEndian.AppendUint32(append(line, 0), uint32(f.mode)))
	}
	s.ID = sum(h)[:2*versionLen]
	return s
}

// with returns a snapshot like s that holds other files.
func (s *Snapshot) with(files []File) *Snapshot {
	other := *s
	return other.seal(files)
}

// submoduleOf returns the innermost submodule that holds a file, or "".
func (s *Snapshot) submoduleOf(name string) string { return parentIn(name, s.submodules) }

func byPath(a, b File) int { return strings.Compare(a.Path, b.Path) }

func (s *Snapshot) index(name string) (int, bool) {
	low, high := 0, len(s.Files)
	for low < high { // slices.BinarySearchFunc would copy a File at every step
		if middle := (low + high) / 2; s.Files[middle].Path < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(s.Files) && s.Files[low].Path == name
}

// File returns the file at a path.
func (s *Snapshot) File(path string) (File, bool) {
	if i, ok := s.index(path); ok {
		return s.Files[i], true
	}
	return File{}, false
}

// Paths returns the paths of all files, sorted.
func (s *Snapshot) Paths() []string { return pathsOf(s.Files) }

func pathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}

// Bytes returns a file exactly as it was, or for a symbolic link its target.
// The error is [fs.ErrNotExist] for a path that s lacks, and [ErrLost] for content that is gone.
func (s *Snapshot) Bytes(path string) ([]byte, error) {
	f, ok := s.File(path)
	if !ok {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return s.read(f, new(bytes.Buffer))
}

// Lines returns a file's normalised lines, which the caller must not change. It refuses
// a file over MaxSource, and a likely secret, so that none is quoted in a prompt or a finding.
func (s *Snapshot) Lines(path string) ([]string, error) {
	f, _ := s.File(path)
	switch {
	case f.secret:
		return nil, fmt.Errorf("%s looks like a secret and is not read", path)
	case f.Size > MaxSource:
		return nil, fmt.Errorf("%s is larger than %d MB and is not read", path, MaxSource>>20)
	}
	if lines, ok := s.repo.lines.get(f.id); ok {
		return lines, nil
	}
	data, err := s.Bytes(path)
	if err != nil {
		return nil, err
	}
	lines := slices.Clip(source.Lines(data))
	s.repo.lines.put(f.id, lines, len(data))
	return lines, nil
}

// Differences returns the sorted paths that only one snapshot has, or that differ in any byte or in mode.
func (s *Snapshot) Differences(other *Snapshot) []string {
	var paths []string
	pair(s, other, func(a, b *File) {
		switch {
		case a == nil:
			paths = append(paths, b.Path)
		case b == nil || a.id != b.id || a.mode != b.mode:
			paths = append(paths, a.Path)
		}
	})
	return paths
}

// pair visits every path of two snapshots in order, with nil for the side that lacks it.
func pair(s, t *Snapshot, visit func(a, b *File)) {
	for a, b := s.Files, t.Files; len(a) > 0 || len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			visit(&a[0], nil)
			a = a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			visit(nil, &b[0])
			b = b[1:]
		default:
			visit(&a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// lineCache holds the files read last, by blob id, in two generations of bounded size.
type lineCache struct {
	mu           sync.Mutex
	young, older map[string][]string
	size         int // of young
}

const generationSize = 6 << 20

func (c *lineCache) get(id string) ([]string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines, ok := c.young[id]
	if !ok {
		lines, ok = c.older[id]
	}
	return lines, ok
}

func (c *lineCache) put(id string, lines []string, size int) {
	const stringHeader, mapEntry = 16, 128
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size > generationSize {
		c.young, c.older, c.size = map[string][]string{}, c.young, 0
	}
	c.young[id] = lines
	c.size += size + stringHeader*len(lines) + mapEntry
}
