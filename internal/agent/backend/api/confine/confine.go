// Package confine reads and changes the files of a session's copy, and no others, for a model.
package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// MaxFile is the size in bytes of the largest file that can be read.
const MaxFile = 8 << 20

// A Dir is an open copy. Its methods take paths that are absolute or relative to
// it, and refuse any that leads outside, through a link too.
type Dir struct {
	root     *os.Root
	names    []string // its absolute path, as given and with links resolved
	writable bool
}

// Open opens a copy. The caller closes it.
func Open(dir string, writable bool) (*Dir, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(abs)
	if err != nil {
		return nil, fmt.Errorf("open the session's copy: %w", err)
	}
	return &Dir{root: root, names: []string{abs, paths.Resolve(abs)}, writable: writable}, nil
}

// Close makes every later call fail.
func (d *Dir) Close() error { return d.root.Close() }

// Path returns the absolute path of the copy.
func (d *Dir) Path() string { return d.names[0] }

// FS returns the copy's files, under the names that [Dir.Local] gives.
func (d *Dir) FS() fs.FS { return d.root.FS() }

// Local returns a path as seen from the copy, with forward slashes. It need not exist.
func (d *Dir) Local(name string) (string, error) {
	rel := filepath.Clean(name)
	for _, dir := range d.names {
		if r, inside := paths.Inside(dir, rel); inside {
			rel = r
			break
		}
	}
	if !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the code under review", name)
	}
	if _, err := d.root.Stat(rel); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return filepath.ToSlash(rel), nil
}

// Changeable is [Dir.Local] for a file that is to be written or removed.
func (d *Dir) Changeable(name string) (string, error) {
	rel, err := d.Local(name)
	switch {
	case !d.writable:
		return "", errors.New("this session may not change files")
	case slices.Contains(strings.Split(strings.ToLower(rel), "/"), ".git"):
		return "", fmt.Errorf("%s belongs to git", name)
	}
	return rel, err
}

// Read returns the content of a regular file.
func (d *Dir) Read(name string) ([]byte, error) {
	rel, err := d.Local(name)
	if err != nil {
		return nil, err
	}
	switch info, err := d.root.Stat(rel); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", rel)
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("%s is larger than %d MB", rel, MaxFile>>20)
	}
	return d.root.ReadFile(rel)
}

// Write replaces a file's content, keeping its mode, or creates it and its folders.
func (d *Dir) Write(name string, data []byte) error {
	rel, err := d.Changeable(name)
	if err != nil {
		return err
	}
	if err := d.root.MkdirAll(path.Dir(rel), 0o755); err != nil {
		return err
	}
	return d.root.WriteFile(rel, data, 0o644)
}

// Remove deletes a file or an empty folder.
func (d *Dir) Remove(name string) error {
	rel, err := d.Changeable(name)
	if err != nil {
		return err
	}
	return d.root.Remove(rel)
}
