package regress

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

const outputLines = 20

// Run runs the suite's commands as steps of one run, and then each regression test that they did not report as passed.
// The error is that of ctx.
func (s Suite) Run(ctx context.Context, place *scratch.Place, required []state.Regression) (state.TestRun, error) {
	confined, options := place.Enter(ctx)
	t := &tally{place: place, commands: s.Commands, passed: map[string]bool{}}
	if s.Changed != nil {
		t.commands = testrun.Narrow(confined, place.Dir, s.Commands, s.Changed, place.Snapshot.Paths(), options)
	}
	t.Key, t.Commands = s.Key, Suite{Commands: t.commands}.Lines(place.Repo.Root)
	if !slices.EqualFunc(t.commands, s.Commands, func(a, b testrun.Command) bool { return a.String() == b.String() }) {
		t.Narrowed = sum(s.Changed)
	}
	ran, last := false, testrun.Result{}
	for _, c := range t.commands {
		var err error
		if last, err = t.run(ctx, c, false); err != nil {
			return t.TestRun, err
		}
		ran = ran || last.Status != testrun.NoTests
	}
	if !ran && t.Narrowed != "" {
		s.Changed = nil
		return s.Run(ctx, place, required)
	}
	if !ran {
		t.broken("no test ran", last.Output)
	}
	if len(t.Failed) > 0 {
		if err := s.excuse(ctx, t, required); err != nil {
			return t.TestRun, err
		}
	}
	for _, r := range required {
		if err := t.require(ctx, r); err != nil {
			return t.TestRun, err
		}
	}
	return t.result(), nil
}

// require sees that a regression test has passed, and runs it if the suite did not.
func (t *tally) require(ctx context.Context, r state.Regression) error {
	missing := slices.IndexFunc(r.Files, func(file string) bool {
		_, inCode := t.place.Snapshot.File(file)
		return !inCode && !paths.Exists(filepath.Join(t.place.Dir, file))
	})
	if missing >= 0 && !t.reported(r) {
		t.broken(fmt.Sprintf("the regression test %s is missing; restore it, or say that its bug needs none with `bugbot state resolve ID`", r.Files[missing]), "")
	}
	if len(t.Failed) == 0 && t.Reason == "" && !t.reported(r) {
		result, err := t.run(ctx, testrun.Command{Argv: r.Argv, Dir: r.Dir}, true)
		if err != nil {
			return err
		}
		if len(r.Names) == 0 && result.Status == testrun.Passed {
			t.passed[Names(r)[0]] = true
		}
		if !t.reported(r) {
			t.broken(fmt.Sprintf("the regression test %s reported no pass", Names(r)[0]), result.Output)
		}
	}
	if t.reported(r) {
		t.Regressions = append(t.Regressions, Names(r)...)
	}
	return nil
}

func (t *tally) result() state.TestRun {
	slices.Sort(t.Regressions)
	t.Passed, t.Status = len(t.passed), state.TestsPassed
	switch {
	case len(t.Failed) > 0:
		t.Status, t.Reason, t.Output = state.TestsFailed, "", t.failedOutput
	case t.Reason != "":
		t.Status = state.TestsBroken
	}
	if t.Status != state.TestsPassed || t.Skipped > 0 {
		t.Withheld = t.place.Withheld(t.Output)
	}
	return t.TestRun
}

// A tally adds up the results of several commands. Its Reason is empty until one of them cannot run.
type tally struct {
	state.TestRun
	place        *scratch.Place
	commands     []testrun.Command
	passed       map[string]bool
	unnamed      []string // the failures that are commands, as their runner names no tests
	failedOutput string
}

// run runs a command, and once more if it fails.
func (t *tally) run(ctx context.Context, c testrun.Command, strict bool) (testrun.Result, error) {
	result, err := t.place.Run(ctx, c, strict)
	if first := t.failures(c, result); err == nil && len(first) > 0 {
		again, err := t.place.Run(ctx, c, strict)
		if err != nil {
			return result, err
		}
		if still := t.failures(c, again); again.Status == testrun.Passed || len(still) > 0 {
			result = again
			t.Flaky = append(t.Flaky, slices.DeleteFunc(first, func(name string) bool { return slices.Contains(still, name) })...)
		}
	}
	for _, test := range result.Tests {
		if test.Status == testrun.Passed {
			t.passed[test.Name] = true
		}
		if test.Status == testrun.Skipped {
			t.Skipped++
		}
	}
	if failed := t.failures(c, result); len(failed) > 0 {
		t.Failed, t.failedOutput = append(t.Failed, failed...), t.tail(result.Output)
	}
	// A regression test that is run alone may miss a coverage floor.
	if result.Status == testrun.Broken && (!strict || !result.ExitOnly) || result.Status == testrun.TimedOut {
		t.broken(result.Reason, result.Output)
	}
	return result, err
}

// failures names the tests that failed, or the command if its runner names none.
func (t *tally) failures(c testrun.Command, r testrun.Result) (names []string) {
	for _, test := range r.Tests {
		if test.Status == testrun.Failed {
			names = append(names, text.Line(text.Stored(test.Name, t.place.Dir)))
		}
	}
	if len(names) == 0 && r.Status == testrun.Failed {
		names = []string{text.Stored(c.String(), t.place.Dir)}
		if !slices.Contains(t.unnamed, names[0]) {
			t.unnamed = append(t.unnamed, names[0])
		}
	}
	return names
}

func (t *tally) reported(r state.Regression) bool {
	return !slices.ContainsFunc(Names(r), func(name string) bool { return !t.passed[name] })
}

func (t *tally) broken(reason, output string) {
	if t.Reason == "" {
		t.Reason, t.Output = text.Line(text.Stored(reason, t.place.Dir)), t.tail(output)
	}
}

func (t *tally) tail(output string) string {
	return text.Stored(proc.Tail(output, outputLines), t.place.Dir)
}
