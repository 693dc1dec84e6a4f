package patch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/fault"
)

const (
	// journal holds the patch that is being applied, from before the first file changes until after the last.
	journal = "applying"
	// staged ends the name of a new file that waits beside the one it replaces.
	staged = ".bugbot-new"
)

// Read returns a file of the user's tree. One that is, or lies behind, a symbolic link is a [*ConflictError].
func (s *Store) Read(name string) (Content, error) {
	if !filepath.IsLocal(name) {
		return Content{}, fmt.Errorf("%q is outside the repository", name)
	}
	for part := name; part != "."; part = path.Dir(part) {
		info, err := os.Lstat(s.abs(part))
		if err == nil && (part == name && !info.Mode().IsRegular() || part != name && !info.IsDir()) {
			return Content{}, &ConflictError{part}
		}
	}
	data, err := os.ReadFile(s.abs(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Content{}, nil
	}
	return Content{true, data}, err
}

func (s *Store) abs(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

// Fits returns a [*ConflictError] unless every file is exactly as the patch expects to find it.
func (s *Store) Fits(p Patch) error {
	for _, f := range p {
		now, err := s.Read(f.Path)
		if err != nil {
			return err
		}
		if !now.Equal(f.Old) {
			return &ConflictError{f.Path}
		}
	}
	return nil
}

// Apply puts a patch into the user's tree if it [Store.Fits]. On any error the tree is
// as it was. If the process dies halfway, [Store.Recover] makes it so.
func (s *Store) Apply(p Patch) error {
	return s.locked(func() error {
		if _, err := s.recover(); err != nil {
			return err
		}
		if err := s.Fits(p); err != nil {
			return err
		}
		data, err := json.Marshal(s.withModes(p))
		if err == nil {
			err = atomicwriter.WriteFile(s.path(journal, ".json"), data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("prepare to apply a patch: %w", err)
		}
		if err := s.put(p); err != nil {
			_, undo := s.recover()
			return errors.Join(err, undo)
		}
		return os.Remove(s.path(journal, ".json"))
	})
}

func (s *Store) withModes(p Patch) Patch {
	p = slices.Clone(p)
	for i, f := range p {
		if info, err := os.Stat(s.abs(f.Path)); err == nil {
			p[i].Mode = info.Mode()
		}
	}
	return p
}

// Recover takes back what a process that died had applied of a patch, and returns the paths that it restored.
func (s *Store) Recover() (restored []string, err error) {
	if _, err := os.Stat(s.path(journal, ".json")); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err = s.locked(func() (err error) { restored, err = s.recover(); return err })
	return restored, err
}

// locked keeps out other runs on the same tree, which may have other state files.
func (s *Store) locked(do func() error) error {
	lock := flock.New(s.path(journal, ".lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the tree for a patch: %w", err)
	}
	defer lock.Close()
	return do()
}

func (s *Store) recover() (restored []string, err error) {
	name := s.path(journal, ".json")
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var p Patch
	if err = cmp.Or(err, json.Unmarshal(data, &p)); err != nil {
		return nil, fault.Causef("read %s, which records a patch that was cut short: %w", name, err).
			Remedyf("Check your tree with `git status`, then delete that file.")
	}
	// A file that is in neither state has been edited since, and is the user's.
	back := slices.DeleteFunc(p.Reverse(), func(f File) bool { return s.Fits(Patch{f}) != nil })
	if err := s.put(back); err != nil {
		return nil, fmt.Errorf("take back a patch that was cut short: %w", err)
	}
	for _, f := range p {
		_ = os.Remove(s.abs(f.Path) + staged)
		if !f.Old.Exists {
			s.removeEmptyFolders(f.Path)
		}
	}
	return back.Paths(), os.Remove(name)
}

// put writes every new file first and then moves them all into place, which takes microseconds.
func (s *Store) put(p Patch) error {
	waiting := make([]string, len(p))
	for i, f := range p {
		if f.New.Exists {
			var err error
			if waiting[i], err = s.stage(f, i); err != nil {
				return fmt.Errorf("write %s: %w", f.Path, err)
			}
			defer os.Remove(waiting[i])
		}
	}
	if err := s.Fits(p); err != nil {
		return err
	}
	for i, f := range p {
		var err error
		if f.New.Exists {
			err = cmp.Or(os.MkdirAll(filepath.Dir(s.abs(f.Path)), 0o755), os.Rename(waiting[i], s.abs(f.Path)))
		} else {
			err = os.Remove(s.abs(f.Path))
			if err == nil {
				s.removeEmptyFolders(f.Path)
			}
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", f.Path, err)
		}
		if s.step != nil {
			s.step()
		}
	}
	return nil
}

// stage writes a file's new content where a rename can fetch it: in the store if that
// is on the same file system, so that a crash leaves nothing in the tree, and else beside the file.
func (s *Store) stage(f File, n int) (string, error) {
	name := s.path(journal+strconv.Itoa(n), staged)
	if !sameDevice(s.dir, s.existingFolder(f.Path)) {
		name = s.abs(f.Path) + staged
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return "", err
	}
	_ = os.Remove(name)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode())
	if err != nil {
		return "", err
	}
	_, err = file.Write(f.New.Data)
	if info, statErr := os.Stat(s.abs(f.Path)); statErr == nil {
		keepOwner(file, info)
		err = errors.Join(err, file.Chmod(info.Mode()))
	} else if f.Mode != 0 {
		err = errors.Join(err, file.Chmod(f.Mode))
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return name, err
}

func (s *Store) existingFolder(name string) string {
	dir := filepath.Dir(s.abs(name))
	for _, err := os.Stat(dir); err != nil && strings.HasPrefix(dir, s.root); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// removeEmptyFolders removes the folders above a file that hold nothing, as git does.
func (s *Store) removeEmptyFolders(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(s.abs(dir)); err == nil && (!info.IsDir() || os.Remove(s.abs(dir)) != nil) {
			return
		}
	}
}
