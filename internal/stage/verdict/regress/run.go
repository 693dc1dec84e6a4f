package regress

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

const outputLines = 20

// Run runs the suite under root, and then each regression test that it did not report as passed.
// The error is that of ctx.
func (s Suite) Run(ctx context.Context, root string, env []string, required []state.Regression) (state.TestRun, error) {
	commands := s.Commands
	if s.Changed != nil {
		commands = testrun.Narrow(ctx, root, commands, s.Changed, nil, testrun.Options{})
	}
	t := &tally{root: root, options: testrun.Options{Timeout: s.Timeout, Env: env}, passed: map[string]bool{}}
	t.Key, t.Commands = s.Key, s.Lines(root)
	if !slices.EqualFunc(commands, s.Commands, func(a, b testrun.Command) bool { return a.String() == b.String() }) {
		t.Narrowed = sum(s.Changed)
	}
	ran, last := false, testrun.Result{}
	for _, c := range commands {
		var err error
		if last, err = t.run(ctx, c); err != nil {
			return t.TestRun, err
		}
		ran = ran || last.Status != testrun.NoTests
	}
	if !ran && t.Narrowed != "" {
		s.Changed = nil
		return s.Run(ctx, root, env, required)
	}
	if !ran {
		t.broken("no test ran", last.Output)
	}

	t.options.Strict = true
	for _, r := range required {
		if i := slices.IndexFunc(r.Files, func(file string) bool { _, err := os.Stat(filepath.Join(root, file)); return err != nil }); i >= 0 && !t.reported(r) {
			t.broken(fmt.Sprintf("the regression test %s is missing; restore it, or say that its bug needs none with `bugbot state resolve ID`", r.Files[i]), "")
		}
		if t.Status == "" && !t.reported(r) {
			result, err := t.run(ctx, testrun.Command{Argv: r.Argv, Dir: r.Dir})
			if err != nil {
				return t.TestRun, err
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
	}
	slices.Sort(t.Regressions)
	t.Passed = len(t.passed)
	t.Status = cmp.Or(t.Status, state.TestsPassed)
	return t.TestRun, nil
}

// A tally adds up the results of several commands. Its Status is empty until something goes wrong.
type tally struct {
	state.TestRun
	root    string
	options testrun.Options
	passed  map[string]bool
}

// run runs a command, and once more if it fails.
func (t *tally) run(ctx context.Context, c testrun.Command) (testrun.Result, error) {
	result, err := testrun.Run(ctx, t.root, c, t.options)
	if first := t.failures(c, result); err == nil && len(first) > 0 {
		again, err := testrun.Run(ctx, t.root, c, t.options)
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
	}
	switch failed := t.failures(c, result); {
	case len(failed) > 0:
		t.Status, t.Failed, t.Reason, t.Output = state.TestsFailed, append(t.Failed, failed...), "", t.tail(result.Output)
	case result.Status == testrun.Broken || result.Status == testrun.TimedOut:
		t.broken(result.Reason, result.Output)
	}
	return result, err
}

// failures names the tests that failed, or the command if its runner names none.
func (t *tally) failures(c testrun.Command, r testrun.Result) (names []string) {
	for _, test := range r.Tests {
		if test.Status == testrun.Failed {
			names = append(names, text.Line(text.Stored(test.Name, t.root)))
		}
	}
	if len(names) == 0 && r.Status == testrun.Failed {
		return []string{text.Stored(c.String(), t.root)}
	}
	return names
}

func (t *tally) reported(r state.Regression) bool {
	return !slices.ContainsFunc(Names(r), func(name string) bool { return !t.passed[name] })
}

func (t *tally) broken(reason, output string) {
	if t.Status == "" {
		t.Status, t.Reason, t.Output = state.TestsBroken, text.Line(text.Stored(reason, t.root)), t.tail(output)
	}
}

func (t *tally) tail(output string) string {
	return text.Stored(proc.Tail(output, outputLines), t.root)
}
