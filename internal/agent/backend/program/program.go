// Package program holds what every back end that drives an installed program needs.
package program

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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

// Anchor makes a command mean in a session's copy what it means in the current folder, where the user wrote it.
func Anchor(command []string, remedy string) (argv []string, err error) {
	argv = slices.Clone(command)
	if argv[0], err = Find(argv[0], remedy); err != nil {
		return nil, err
	}
	for i, arg := range argv {
		if !namesOwnFile(arg) {
			continue
		}
		if argv[i], err = filepath.Abs(arg); err != nil {
			return nil, err
		}
	}
	return argv, nil
}

// namesOwnFile reports whether arg is an explicit relative path to something here. A folder
// such as ./src is left to mean the copy's, or a fixer would be sent to the user's own tree.
func namesOwnFile(arg string) bool {
	info, err := os.Stat(arg)
	if err != nil {
		return false
	}
	arg = filepath.ToSlash(arg)
	return strings.HasPrefix(arg, "../") || strings.HasPrefix(arg, "./") && !info.IsDir()
}
