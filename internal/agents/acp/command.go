package acp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/agents/program"
)

// anchor makes a command mean in the copy what it means here, by the rules of cmd:.
// A folder such as ./src is left to mean the copy's.
func anchor(command []string) (argv []string, err error) {
	argv = slices.Clone(command)
	if argv[0], err = program.Find(argv[0], checkRemedy); err != nil {
		return nil, err
	}
	for i, arg := range argv {
		info, missing := os.Stat(arg)
		if slashed := filepath.ToSlash(arg); missing == nil && (strings.HasPrefix(slashed, "../") || strings.HasPrefix(slashed, "./") && !info.IsDir()) {
			if argv[i], err = filepath.Abs(arg); err != nil {
				return nil, err
			}
		}
	}
	return argv, nil
}
