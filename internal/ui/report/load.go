package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"unicode/utf16"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/state"
)

const storedNote = "as stored, not checked against the code"

// Load reports on the state as [bugbot.Check] returns it. Where the scope cannot be
// resolved, or the code is not there, it reports on the state as stored and sets Warning.
// With o.CI it never does, since what is stored may be the word of the change itself.
func Load(ctx context.Context, o bugbot.Options, keep filter.Filter) (*Report, error) {
	path, err := bugbot.StatePath(ctx, o)
	if err != nil {
		return nil, err
	}
	checked, checkErr := bugbot.Check(ctx, o)
	_, statErr := os.Stat(path)
	missing := errors.Is(statErr, fs.ErrNotExist)
	if checkErr != nil {
		// Angles fails on bad options and bad settings, but resolves no scope.
		if _, err := bugbot.Angles(ctx, o); err != nil || o.CI || missing || ctx.Err() != nil {
			return nil, checkErr
		}
	}
	repo, err := workspace.Open(ctx, cmp.Or(o.Dir, "."), path)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	tree, err := repo.Snapshot(ctx)
	if err != nil {
		return nil, err
	}

	// In a checkout with its own state, code that is missing was deleted.
	_, commit := repo.Head(ctx)
	if !o.CI && (checkErr != nil || (commit == "" || o.StateFile != "") && lacksCode(checked.State, tree)) {
		stored, err := state.Load(path)
		if err != nil {
			return nil, err
		}
		if checkErr != nil {
			return fromStored(stored, keep, text.FirstLine(fault.CauseOf(checkErr))), nil
		}
		// Other code is here, and an ALL_CLEAN from elsewhere must not seem to speak for it.
		if stored.Verdict != state.AllClean || checked.Gates.Files == 0 {
			return fromStored(stored, keep, "none of the reviewed code is here"), nil
		}
	}
	r := fromChecked(checked, keep, tree)
	if missing && r.state.LastRun.Number == 0 {
		r.Warning = fmt.Sprintf("there is no state file at %s\nThe report is empty; `bugbot run` writes the state.", path)
	}
	return r, nil
}

// lacksCode reports whether a checked state speaks of code, and none of that is in the tree.
func lacksCode(s *state.State, tree *workspace.Snapshot) bool {
	named := len(s.Coverage)
	for path := range s.Coverage {
		if _, ok := tree.File(path); ok {
			return false
		}
	}
	for _, f := range s.Findings {
		if _, ok := tree.File(f.File); ok {
			return false
		}
		named++
	}
	return named > 0
}

func fromStored(s *state.State, keep filter.Filter, cause string) *Report {
	s.Gates.Notes = append(s.Gates.Notes, storedNote)
	s.SetGates(s.Gates)
	return &Report{state: s, stored: true, findings: list(s, keep), Warning: cause + "\nThe report shows the state " + storedNote + "."}
}

func fromChecked(checked *bugbot.Result, keep filter.Filter, tree *workspace.Snapshot) *Report {
	r := &Report{state: checked.State, findings: list(checked.State, keep), versions: map[string]string{}}
	inScope := map[string]bool{}
	for _, f := range checked.Findings {
		inScope[f.ID] = true
	}
	for i, f := range r.findings {
		r.findings[i].outside = f.Live() && !inScope[f.ID]
		if lines, err := tree.Lines(f.File); err == nil && f.placed() && f.lastLine() <= len(lines) {
			r.findings[i].endColumn = columnAfter(lines[f.lastLine()-1])
		}
	}
	for path := range r.state.Coverage {
		if file, ok := tree.File(path); ok {
			r.versions[path] = file.Version
		}
	}
	maps.Copy(r.versions, checked.Files)
	return r
}

// list returns the findings to show, worst first. Their columns are guessed from their snippets.
func list(s *state.State, keep filter.Filter) (listed []finding) {
	for _, f := range s.Sorted() {
		if keep.Keeps(f) {
			snippet := strings.TrimRight(f.Snippet, "\r\n")
			listed = append(listed, finding{Finding: f, endColumn: columnAfter(snippet[strings.LastIndex(snippet, "\n")+1:])})
		}
	}
	return listed
}

func columnAfter(line string) int { return len(utf16.Encode([]rune(line))) + 1 }
