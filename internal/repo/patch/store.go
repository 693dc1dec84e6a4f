package patch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/userdirs"
)

const (
	formatVersion = 1
	// maxStoreSize bounds the patches of one repository. The oldest go first.
	maxStoreSize = 200 << 20
)

// A Store keeps the patches of one repository in the user's own state folder, and applies them to its tree.
type Store struct {
	root, dir string

	// step, if not nil, is called after each file has been put in place. Tests stop there.
	step func()
}

// A Fix is a proven change in its two parts.
type Fix struct {
	Test Patch `json:"test"`
	Code Patch `json:"code"`
}

// Whole returns the fix with its test.
func (f Fix) Whole() Patch { return f.Test.Then(f.Code) }

type stored struct {
	Version int `json:"version"`
	Fix
}

// Open returns the store of the repository at root.
func Open(root string) (*Store, error) {
	dir, err := userdirs.State("patches", userdirs.Key(root))
	return &Store{root: root, dir: dir}, err
}

// Save keeps a fix, exactly and as a diff, and returns its name.
func (s *Store) Save(f Fix) (name string, err error) {
	data, err := json.Marshal(stored{formatVersion, f})
	if err != nil {
		return "", err
	}
	name = fmt.Sprintf("%.6x", sha256.Sum256(data))
	s.prune()
	err = errors.Join(atomicwriter.WriteFile(s.path(name, ".json"), data, 0o600), atomicwriter.WriteFile(s.DiffPath(name), []byte(f.Whole().diff(true)), 0o600))
	if err != nil {
		return "", fmt.Errorf("keep a patch: %w", err)
	}
	return name, nil
}

// Load returns a fix by its name. The error is fs.ErrNotExist if this machine does not have it.
func (s *Store) Load(name string) (Fix, error) {
	data, err := os.ReadFile(s.path(name, ".json"))
	if err != nil {
		return Fix{}, err
	}
	var f stored
	if err := json.Unmarshal(data, &f); err != nil || f.Version != formatVersion {
		return Fix{}, fmt.Errorf("%s is damaged, or from a newer bugbot", s.path(name, ".json"))
	}
	return f.Fix, nil
}

// DiffPath returns where a saved fix is in the form that `git apply` reads.
func (s *Store) DiffPath(name string) string { return s.path(name, ".patch") }

func (s *Store) path(name, ext string) string { return filepath.Join(s.dir, filepath.Base(name)+ext) }

func (s *Store) prune() {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && !e.IsDir() && !strings.HasPrefix(e.Name(), journal) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, f := range files {
		size += f.Size()
		if size > maxStoreSize {
			_ = os.Remove(filepath.Join(s.dir, f.Name()))
		}
	}
}
