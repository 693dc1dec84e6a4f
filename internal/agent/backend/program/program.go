// Package program holds what every back end that drives an installed program needs.
package program

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/fault"
)

// Find returns the absolute path of a program, so that starting it in a copy of
// the reviewed code cannot pick up a program of the same name from there.
func Find(name, remedy string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		problem := "is not installed"
		if errors.Is(err, fs.ErrPermission) {
			problem = "is not executable"
		} else if filepath.Base(name) != name {
			problem = "was not found"
		}
		return "", &agent.Error{Kind: agent.Unusable, Message: name + " " + problem, Remedy: remedy}
	}
	return filepath.Abs(path)
}

// TempFile writes data to a file that only the user can read, and returns its
// absolute path. The caller removes it.
func TempFile(pattern string, data []byte) (string, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, pattern)
	if err == nil {
		_, err = f.Write(data)
		err = errors.Join(err, f.Close())
		if err == nil {
			return f.Name(), nil
		}
		os.Remove(f.Name())
	}
	return "", fault.Causef("write a file for the agent: %w", err).Remedyf("Set TMPDIR to a folder that you can write to.")
}
