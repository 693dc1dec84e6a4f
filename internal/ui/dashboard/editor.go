package dashboard

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/state"
)

// editor returns the command that opens a finding's file at its line.
// It has no time limit, since ending it would lose what the person has typed.
func editor(root string, f *state.Finding) (*exec.Cmd, error) {
	argv, err := proc.Split(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if err != nil || len(argv) == 0 {
		return nil, fault.New("no editor is named", "Set VISUAL or EDITOR to its command.")
	}
	name := filepath.FromSlash(f.File)
	path := filepath.Join(root, name) // absolute, so that no editor takes it for a flag
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is no file of this working tree", f.File)
	}
	line := max(1, f.Line)
	switch place := fmt.Sprintf("%s:%d", path, line); strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "code", "code-insiders", "codium", "cursor":
		argv = append(argv, "--goto", place)
	case "subl", "zed", "hx", "helix":
		argv = append(argv, place)
	default:
		argv = append(argv, fmt.Sprint("+", line), path)
	}
	return exec.Command(argv[0], argv[1:]...), nil
}

func editorError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the editor failed: %w", err)
}
