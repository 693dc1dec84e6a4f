package report

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// MayReplace refuses a file that a report must not be written over: git's own, or code of the current repository.
func MayReplace(ctx context.Context, name string) error {
	abs, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	root, err := workspace.Root(ctx, ".")
	if err != nil {
		return err
	}
	rel, inside := paths.InTree(root, abs)
	file, err := os.Open(name)
	if !inside || err != nil {
		return nil // there is nothing to lose, or the write will say what is wrong
	}
	defer file.Close()
	head := make([]byte, filekind.HeadSize)
	n, _ := file.ReadAt(head, 0) // a short file ends in EOF
	spare := []filekind.Reason{filekind.Generated, filekind.Prose, filekind.Empty}
	if strings.HasPrefix(rel, ".git/") || !slices.Contains(spare, filekind.Of(rel, head[:n])) {
		return fault.Causef("--output names %s, which is no earlier report and would be lost", name).
			Remedyf("Name another file, or delete that one first.")
	}
	return nil
}
