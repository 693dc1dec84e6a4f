package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/internal/ui/brief"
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
	located := func(r *Report) *Report {
		r.locate(ctx, repo.Root, commit, tree)
		return r
	}
	if !o.CI && (checkErr != nil || (commit == "" || o.StateFile != "") && lacksCode(checked.State, tree)) {
		stored, err := state.Load(path)
		if err != nil {
			return nil, err
		}
		if checkErr != nil {
			return located(fromStored(stored, keep, text.FirstLine(fault.CauseOf(checkErr)))), nil
		}
		// Other code is here, and an ALL_CLEAN from elsewhere must not seem to speak for it.
		if stored.Verdict != state.AllClean || checked.Gates.Files == 0 {
			return fromStored(stored, keep, "none of the reviewed code is here"), nil
		}
	}
	r := located(fromChecked(checked, keep, tree))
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
	// Without the code, only the gate tells which blockers were in scope.
	gate, outside := s.Gates.Findings, map[string]bool{}
	counted := slices.Concat(gate.Blockers, gate.ForPerson, gate.ForJudge)
	for _, f := range s.Findings {
		if f.Live() && f.Priority.Blocks() && !slices.Contains(counted, f.ID) {
			outside[f.ID] = true
		}
	}
	return &Report{state: s, stored: true, outside: outside, findings: list(s, keep), Warning: cause + "\nThe report shows the state " + storedNote + "."}
}

func fromChecked(checked *bugbot.Result, keep filter.Filter, tree *workspace.Snapshot) *Report {
	r := &Report{state: checked.State, findings: list(checked.State, keep), versions: map[string]string{}, outside: map[string]bool{}}
	inScope := map[string]bool{}
	for _, f := range checked.Findings {
		inScope[f.ID] = true
	}
	for _, f := range r.state.Findings {
		if f.Live() && !inScope[f.ID] {
			r.outside[f.ID] = true
		}
	}
	for i, f := range r.findings {
		r.findings[i].outside = r.outside[f.ID]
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

// list returns the findings to show, entry by entry. Their columns are guessed from their snippets.
func list(s *state.State, keep filter.Filter) (listed []finding) {
	entries := order.Entries(slices.DeleteFunc(s.Sorted(), func(f *state.Finding) bool { return !keep.Keeps(f) }))
	mates := brief.Mates(entries)
	for _, e := range entries {
		for _, f := range append([]*state.Finding{e.Finding}, e.Also...) {
			snippet := strings.TrimRight(f.Snippet, "\r\n")
			listed = append(listed, finding{Finding: f, mates: mates[f.ID], endColumn: columnAfter(snippet[strings.LastIndex(snippet, "\n")+1:])})
		}
	}
	return listed
}

func columnAfter(line string) int { return len(utf16.Encode([]rune(line))) + 1 }
