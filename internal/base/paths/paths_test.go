package paths

import (
	"path/filepath"
	"testing"
)

func TestInside(t *testing.T) {
	top := t.TempDir()
	for path, want := range map[string]string{"repo": ".", "repo/a/b.go": "a/b.go", "repo/..a": "..a", "repo2/a": "", "repo/../a": "", ".": ""} {
		if got, inside := Inside(filepath.Join(top, "repo"), filepath.Join(top, path)); got != want || inside != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", path, got, inside, want)
		}
	}
}
