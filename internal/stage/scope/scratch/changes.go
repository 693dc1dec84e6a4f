package scratch

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A Change is one to a file or folder that was there before a command ran.
type Change struct {
	Path    string
	Deleted bool
}

// toolOutput matches what compilers, package managers and test runners rewrite as they please.
var toolOutput = glob.Parse(strings.Fields(`target build dist out obj bin coverage htmlcov .gradle .next .nyc_output .tox .hypothesis
	__pycache__ .*cache .coverage .coverage.* coverage.* *.tsbuildinfo *.egg-info *.o *.log /.git/index
	**/node_modules/** **/.venv/** **/venv/** **/.yarn/**`))

// Changes returns the project's existing files that commands have changed or deleted since the last reset.
// The output of tools does not count, unless it is part of the code.
func (p *Place) Changes() ([]Change, error) {
	changes, err := p.site.changes()
	return slices.DeleteFunc(changes, func(c Change) bool {
		isCode := slices.ContainsFunc(p.Snapshot.Files, func(f workspace.File) bool { return paths.Under(f.Path, c.Path) })
		return !isCode && toolOutput.Match(c.Path)
	}), err
}
