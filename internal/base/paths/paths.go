// Package paths names a path from the folder that holds it.
package paths

import "path/filepath"

// Inside returns path relative to dir, with forward slashes, or "" and false if it lies outside.
// It goes by the names alone, and follows no link.
func Inside(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}
