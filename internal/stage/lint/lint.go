// Package lint is the pre-pass: it runs the linters, and merges what they report into the state.
package lint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/state"
)

// Config is what the stage works with.
type Config struct {
	View     *scope.View
	Store    *state.Store
	Observer stage.Observer
	Off      bool // only record that the linters were not run
}

// Options returns how the linters are run on some files of a view.
func Options(v *scope.View, files []string) prepass.Options {
	return prepass.Options{Root: v.Repo.Root, Files: files, Linters: v.Settings.Linters, Custom: v.Settings.CustomLinters}
}

// Run lints some files, unless that has been done on this very code. Code that does not compile is a stop.
func Run(ctx context.Context, c Config, files []string) error {
	v, o := c.View, Options(c.View, files)
	if c.Off || len(files) == 0 {
		return c.Store.Update(func(s *state.State) {
			s.Prepass = state.Prepass{Extra: s.Prepass.Extra}
			if c.Off {
				s.Prepass.Notes = []string{"linters not run (--no-prepass)"}
			}
		})
	}
	key := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "tree %s\nbase %s\nlinters %s\nseverities %q\n",
		v.Tree.ID, v.Tracker.Base, prepass.Key(o), v.Settings.Severities)))
	var last state.Prepass
	if err := c.Store.View(func(s *state.State) { last, o.Open = s.Prepass, merge.OpenLints(s) }); err != nil || last.Key == key {
		return err
	}

	if err := c.Observer.Began(stage.Prepass); err != nil {
		return err
	}
	result, err := runLinters(ctx, v, o)
	if err != nil {
		return err
	}
	record := state.Prepass{Key: key, Notes: notes(result), Extra: last.Extra}
	if len(result.Broken) > 0 || slices.ContainsFunc(result.Outcomes, func(o prepass.Outcome) bool { return o.Status == prepass.Failed }) {
		record.Key = ""
	}
	var changes []merge.Change
	err = c.Store.Update(func(s *state.State) {
		s.Prepass = record
		kept := map[string][]string{} // files, by linter
		changes = stage.Detach(v.Merger().Lint(s, result, merge.LintRules{
			Severities: v.Settings.Severities, InScope: v.HasLine,
			Kept: func(f *state.Finding) { kept[f.Lint.Linter] = append(kept[f.Lint.Linter], f.File) },
		}))
		for _, name := range slices.Sorted(maps.Keys(kept)) {
			s.Prepass.Notes = append(s.Prepass.Notes, name+" may no longer check what it reported in "+some(kept[name]))
		}
	})
	announce(c.Observer, result)
	for _, change := range changes {
		c.Observer.FindingChanged(change)
	}
	if err == nil && len(result.Broken) > 0 {
		return doesNotCompile(result.Broken)
	}
	return err
}

func runLinters(ctx context.Context, v *scope.View, o prepass.Options) (result prepass.Result, err error) {
	folder, err := v.OnDisk(ctx)
	if err != nil {
		return result, err
	}
	defer folder.Close()
	o.Root = folder.Dir
	if v.Confined {
		confined, needs := folder.Enter(ctx)
		ctx, o.Scratch = proc.WithEnv(confined, needs.Env), needs.Temp
	} else if v.Live { // a cache that two trees share mixes their paths up
		if o.Scratch, err = userdirs.Cache("linters", userdirs.Key(o.Root)); err != nil {
			return result, err
		}
	}
	return prepass.Run(ctx, o)
}

// notes names the linters that were missing or failed, and the files that they passed over.
func notes(result prepass.Result) (notes []string) {
	var skipped []string
	for _, o := range result.Outcomes {
		note := o.Linter + " is not installed"
		switch o.Status {
		case prepass.Ran:
			continue
		case prepass.Skipped:
			skipped = append(skipped, o.Files...)
			continue
		case prepass.Failed:
			note = o.Linter + " failed"
		}
		i := slices.IndexFunc(result.Outcomes, func(s prepass.Outcome) bool { return s.StandsInFor == o.Linter && s.Status == prepass.Ran })
		if i >= 0 {
			note += ", so " + result.Outcomes[i].Linter + " stood in"
		}
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if len(skipped) > 0 {
		notes = append(notes, "not linted: "+some(skipped))
	}
	return notes
}

// some names the first few files, and counts the rest.
func some(files []string) string {
	const named = 3
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	list := text.Line(strings.Join(files[:min(len(files), named)], ", "))
	if len(files) > named {
		list += fmt.Sprintf(" and %d more", len(files)-named)
	}
	return list
}

func announce(to stage.Observer, result prepass.Result) {
	var ran []string
	for _, o := range result.Outcomes {
		switch o.Status {
		case prepass.Ran:
			ran = append(ran, o.Linter)
		case prepass.Failed:
			to.Notice(fmt.Sprintf("%s failed in %s: %s", o.Linter, cmp.Or(o.Dir, "."), o.Detail))
		case prepass.Skipped:
			to.Notice(fmt.Sprintf("%s passed over %s: %s", o.Linter, some(o.Files), o.Detail))
		}
	}
	slices.Sort(ran)
	for _, name := range slices.Compact(ran) {
		to.Notice(name + " ran")
	}
	if len(result.Outcomes) == 0 {
		to.Notice("no linter applies to these files")
	} else if len(ran) == 0 {
		to.Notice("no linter ran: " + strings.Join(notes(result), "; "))
	}
}

func doesNotCompile(broken []prepass.Finding) error {
	var b strings.Builder
	b.WriteString("the code does not compile")
	for _, e := range broken[:min(len(broken), 5)] {
		fmt.Fprintf(&b, "\n  %s:%d: %s", text.Line(e.File), e.Line, text.Line(e.Message))
	}
	return session.NewStop(state.StopDoesNotCompile, b.String(), "Fix that first, or pass --no-prepass to review it as it is.")
}
