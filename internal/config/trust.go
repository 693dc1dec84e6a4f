package config

import (
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// Inside returns the path of a file relative to root, with forward slashes, if it lies in that tree.
// Both paths are absolute, and root has its links resolved.
func Inside(root, file string) (string, bool) {
	candidates := []string{file}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		candidates = []string{filepath.Join(dir, filepath.Base(file)), file}
	}
	for _, c := range candidates {
		if rel, inside := paths.Inside(root, c); inside {
			return rel, true
		}
	}
	return "", false
}

// Trusted reports whether a file named with --config may hold the user's settings too.
// A repository's own file may not, and in CI no file of the tree may.
func Trusted(root, file string, ci bool) bool {
	_, inside := Inside(root, file)
	return !inside || !ci && !strings.EqualFold(filepath.Base(file), RepoFile)
}
