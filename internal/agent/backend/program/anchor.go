package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
