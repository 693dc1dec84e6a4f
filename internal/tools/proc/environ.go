package proc

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// repositoryVariables tie git to one repository, wherever it is started.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// withheld holds the names of the variables that no child gets.
var withheld sync.Map

// Withhold keeps variables from every later child of this process, whatever a setting passes on.
func Withhold(names ...string) {
	for _, name := range names {
		withheld.Store(name, true)
	}
}

// Environ returns this process's environment without what is withheld, and without the variables that
// git sets for a hook. With those, a git command run in a copy would act on the user's repository.
func Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, secret := withheld.Load(name)
		return secret || slices.Contains(repositoryVariables, name)
	})
	return append(env, "GIT_OPTIONAL_LOCKS=0") // or the `git status` that Go tools run would rewrite the user's index
}
