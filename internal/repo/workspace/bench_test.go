package workspace

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// BenchmarkGoTree measures a repository made from Go's own source, with one file edited.
func BenchmarkGoTree(b *testing.B) {
	w := newRepo(b)
	w.dir = testenv.GoTree(b, 1)
	w.write("fmt/print.go", "package fmt\n")

	b.Run("GitHashObject", func(b *testing.B) {
		for b.Loop() {
			hash := exec.Command("git", "hash-object", "--stdin-paths")
			hash.Dir, hash.Stdin = w.dir, strings.NewReader(w.git("ls-files"))
			ok(b, hash.Run())
		}
	})
	b.Run("FirstSnapshot", func(b *testing.B) {
		for b.Loop() {
			b.Setenv("XDG_CACHE_HOME", b.TempDir())
			tree{b, w.dir}.snapshot()
		}
	})
	s := w.snapshot()
	for name, q := range map[string]Request{"WarmAll": {All: true}, "WarmChange": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r, err := Open(b.Context(), w.dir, "")
				ok(b, err)
				v, err := r.Resolve(b.Context(), q)
				ok(b, err)
				_, err = v.Select(nil, nil)
				ok(b, err)
				ok(b, r.Close())
			}
		})
	}
	b.Run("Refresh", func(b *testing.B) {
		for b.Loop() {
			_, err := s.repo.Refresh(b.Context(), s, []string{"fmt/print.go"})
			ok(b, err)
		}
	})
	b.Run("CopyAndClose", func(b *testing.B) {
		for b.Loop() {
			c, err := s.repo.Copy(b.Context(), s)
			ok(b, err)
			ok(b, c.Close())
		}
	})
	c, err := s.repo.Copy(b.Context(), s)
	ok(b, err)
	defer c.Close()
	b.Run("Edits", func(b *testing.B) {
		for b.Loop() {
			tree{b, c.Dir}.write("fmt/print.go", "edited\n")
			edits, err := c.Edits()
			ok(b, err)
			equal(b, len(edits), 1)
		}
	})
	b.Run("Reset", func(b *testing.B) {
		for b.Loop() {
			tree{b, c.Dir}.write("fmt/print.go", "edited\n")
			ok(b, c.Reset(b.Context(), s))
		}
	})
}
