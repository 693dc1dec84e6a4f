package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

var (
	shellOperators = []string{"&&", "||", "|", "&", ">", ">>", "<", "2>&1"}
	assignment     = regexp.MustCompile(`^\w+=`)
)

var errNeedsShell = fault.New("it needs a shell, and bugbot uses none",
	"Give several commands one by one, or use sh -c '...' or a script.")

// Command splits a command line into words. It refuses shell syntax, which
// would pass for arguments: in "a && b", b would never run.
func Command(line string) ([]string, error) {
	words, err := proc.Split(line)
	if err != nil || len(words) == 0 || words[0] == "" {
		return nil, fault.New("it is not a complete command line", "Start with the program, and close every quote.")
	}
	bare := strings.Fields(line)
	operator := func(w string) bool {
		return (slices.Contains(shellOperators, w) || strings.HasSuffix(w, ";")) && slices.Contains(bare, w)
	}
	if slices.ContainsFunc(words, operator) || assignment.MatchString(line) {
		return nil, errNeedsShell
	}
	return words, nil
}
