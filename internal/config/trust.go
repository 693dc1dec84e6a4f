package config

import (
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// Trusted reports whether a file named with --config may hold the user's settings too.
// A repository's own file may not, and in CI no file of the tree may.
func Trusted(root, file string, ci bool) bool {
	_, inside := paths.InTree(root, file)
	return !inside || !ci && !strings.EqualFold(filepath.Base(file), RepoFile)
}
