// Package paths answers where a path lies, and what it leads to.
package paths

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Inside returns path relative to dir, with forward slashes, or "" and false if it lies outside.
// It goes by the names alone, and follows no link.
func Inside(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// InTree is [Inside] for a file that may have been named through a link to one of its folders.
// Both paths are absolute, and root has its links resolved.
func InTree(root, file string) (string, bool) {
	if rel, inside := Inside(root, ResolveFolder(file)); inside {
		return rel, true
	}
	return Inside(root, file)
}

// Resolve follows the links in a path, as far as the path exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return ResolveFolder(path)
}

// ResolveFolder is [Resolve], except that it does not follow a link in the last place.
func ResolveFolder(path string) string {
	path = filepath.Clean(path)
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Under reports whether name is one of dirs or lies in one. All are clean and written with slashes.
func Under(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
	})
}

// Exists reports whether anything is at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFile reports whether path is a regular file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Real returns the absolute path of something that exists, with its links resolved.
func Real(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// From returns path as it is if it is absolute, and else joined to dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Nearest returns the first folder, from dir upwards, that holds one of the names, or "".
func Nearest(dir string, names ...string) string {
	if slices.ContainsFunc(names, func(name string) bool { return Exists(filepath.Join(dir, name)) }) {
		return dir
	}
	if dir == filepath.Dir(dir) {
		return ""
	}
	return Nearest(filepath.Dir(dir), names...)
}

// Glob is [filepath.Glob] below a folder whose own name is no pattern.
func Glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// Upwards returns dir, which is written with slashes, and the folders above it, ending with the root.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for ; dir != path.Dir(dir); dir = path.Dir(dir) {
		dirs = append(dirs, path.Dir(dir))
	}
	return dirs
}

// Through returns the file that an overlay of layers on root, topmost first, shows at an absolute path.
func Through(root string, layers []string, path string) string {
	if rel, inside := Inside(root, path); inside {
		for _, layer := range layers {
			if file := filepath.Join(layer, filepath.FromSlash(rel)); Exists(file) {
				return file
			}
		}
	}
	return path
}

// RemoveAll is [os.RemoveAll] that also removes folders which a tool left read-only.
func RemoveAll(name string) error {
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
