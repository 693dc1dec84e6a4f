package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

const (
	failTries   = 5 // a race may not show at once
	passesInRow = 3
	outputLines = 20

	fail = "FAIL"
	pass = "PASS"
)

// Show runs a test on the code without any fix, and returns it as a proof if it fails.
// The error may be a [*Refusal], or a [*patch.ConflictError] if an accepted fix has taken the test's place.
func (e *Env) Show(ctx context.Context, p Proof) (Proof, error) {
	e.running.Lock()
	defer e.running.Unlock()
	accepted := e.Accepted()
	var err error
	if p.Patch, err = p.Patch.Rebase(e.Reader(accepted)); err != nil {
		return p, err
	}
	if e.alone && len(p.Names) == 0 && len(p.Patch) > 0 {
		if err := e.standIn(ctx, p); err != nil {
			return p, err
		}
	}
	p.Before, p.Names, err = e.mustFail(ctx, "before", accepted.Then(p.Patch), p.Regression)
	switch runs := []state.ProofRun{p.Before}; {
	case err != nil || p.Before.Result == fail:
		return p, err
	case p.Before.Result == pass:
		return p, &Refusal{Outcome: state.NoProvenBug, Runs: runs, Passes: true, Reason: "the test passes before any fix, so it shows no bug"}
	default:
		return p, &Refusal{Outcome: state.Blocked, Runs: runs, Reason: "the test proves nothing: " + p.Before.Result}
	}
}

// Verify checks a fix on the code with all fixes accepted so far. If it passes, Verify calls apply
// before it checks any other fix. apply calls accept if later fixes are to build on this one.
func (e *Env) Verify(ctx context.Context, p Proof, fix patch.Fix, apply func(fix patch.Fix, runs []state.ProofRun, accept func()) error) error {
	e.running.Lock()
	defer e.running.Unlock()
	accepted := e.Accepted()
	var err error
	if fix.Test, err = fix.Test.Rebase(e.Reader(accepted)); err != nil {
		return err
	}
	if fix.Code, err = fix.Code.Rebase(e.Reader(accepted.Then(fix.Test))); err != nil {
		return err
	}
	without := accepted.Then(fix.Test)
	with := without.Then(fix.Code)
	runs := []state.ProofRun{p.Before, {}}
	unverified := func(format string, args ...any) *Refusal {
		return &Refusal{Outcome: state.Unverified, Runs: runs, Reason: fmt.Sprintf(format, args...)}
	}

	for n := range passesInRow {
		r, err := e.run(ctx, with, p.Regression)
		if err != nil {
			return err
		}
		runs[1] = record("after", p.Regression, r, e.passes(r, p.Regression))
		switch {
		case runs[1].Result == pass:
		case runs[1].Result != fail:
			return unverified("with the fix, the test proves nothing: %s", runs[1].Result)
		case n == 0:
			return unverified("the test still fails with the fix, so the fix is wrong or the test does not reach it")
		default:
			return unverified("with the fix, the test passed and then failed")
		}
	}

	results, broke, err := e.runSuite(ctx, with)
	if err == nil && broke == nil {
		broke, err = e.runProven(ctx, with, results)
	}
	if err != nil {
		return err
	}
	if broke != nil {
		runs = append(runs, *broke)
		refusal := unverified("the fix breaks other tests: %s", broke.Result)
		runs[2].Result, refusal.SoundProof = fail, true
		return refusal
	}

	again, _, err := e.mustFail(ctx, "without", without, p.Regression)
	if err != nil {
		return err
	}
	runs = append(runs, again)
	if again.Result != fail {
		refusal := unverified("with only the fix taken out, the test did not fail again, so the fix is not what made it pass")
		refusal.Passes = again.Result == pass
		return refusal
	}
	return apply(fix, runs, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.accepted, e.baseline, e.proven = with, results, append(e.proven, p.Regression)
	})
}

func command(t state.Regression) testrun.Command { return testrun.Command{Argv: t.Argv, Dir: t.Dir} }

func record(step string, t state.Regression, r testrun.Result, result string) state.ProofRun {
	return state.ProofRun{
		Step: step, Command: text.Stored(command(t).String(), ""), Exit: r.Exit, Result: result,
		Output: text.Stored(proc.Tail(r.Output, outputLines), ""),
	}
}

// mustFail runs a test until it does anything but pass, a few times at most. It returns the names that failed.
func (e *Env) mustFail(ctx context.Context, step string, over patch.Patch, t state.Regression) (run state.ProofRun, names []string, err error) {
	for range failTries {
		r, err := e.run(ctx, over, t)
		if err != nil {
			return run, nil, err
		}
		names = e.own(r, t, testrun.Failed)
		switch {
		case r.Status == testrun.Failed && (r.Runner == "" || len(names) > 0):
			return record(step, t, r, fail), names, nil
		case r.Status != testrun.Failed && r.Status != testrun.Passed:
			return record(step, t, r, trouble(r)), nil, nil
		case r.Runner != "" && len(e.own(r, t, testrun.Passed)) == 0:
			return record(step, t, r, "its command does not run the new test"), nil, nil
		}
		run = record(step, t, r, pass)
	}
	return run, nil, nil
}

// own returns the tests of a run that have a status and belong to the regression test.
func (e *Env) own(r testrun.Result, t state.Regression, status testrun.Status) (names []string) {
	for _, test := range r.Tests {
		switch {
		case test.Status != status:
		case len(t.Names) > 0 && !slices.Contains(t.Names, test.Name):
		case len(t.Names) == 0 && test.File != "" && (!slices.Contains(t.Files, test.File) || e.was(test.Name) == testrun.Failed):
		case len(t.Names) == 0 && test.File == "" && e.was(test.Name) != "":
		default:
			names = append(names, test.Name)
		}
	}
	return names
}

// was returns the status that a test has without the new test and its fix, or "" if it is not known.
func (e *Env) was(name string) testrun.Status {
	for _, r := range e.baseline {
		if i, ok := slices.BinarySearchFunc(r.Tests, name, func(t testrun.Test, name string) int { return cmp.Compare(t.Name, name) }); ok {
			return r.Tests[i].Status
		}
	}
	return ""
}

// passes returns PASS if every test that proved the bug was reported as passed, and nothing newly failed beside them.
func (e *Env) passes(r testrun.Result, t state.Regression) string {
	switch {
	case r.Status != testrun.Passed && r.Status != testrun.Failed:
		return trouble(r)
	case r.Runner == "" && r.Status == testrun.Failed,
		slices.ContainsFunc(named(r, testrun.Failed), func(name string) bool { return slices.Contains(t.Names, name) || e.was(name) != testrun.Failed }):
		return fail
	case len(t.Names) > 0 && len(e.own(r, t, testrun.Passed)) < len(t.Names):
		return "it was skipped, or did not run"
	}
	return pass
}

func trouble(r testrun.Result) string {
	return map[testrun.Status]string{
		testrun.Broken: "it could not be built or started", testrun.NoTests: "no test ran", testrun.TimedOut: "it hangs",
	}[r.Status] + " (" + text.Line(r.Reason) + ")"
}

// runSuite runs the project's tests with a patch. If one is worse off than before, twice running, it returns that run.
func (e *Env) runSuite(ctx context.Context, with patch.Patch) (results []testrun.Result, broke *state.ProofRun, err error) {
	for range 2 {
		unbuilt, err := e.reset(ctx, with)
		if unbuilt != nil || err != nil {
			return nil, new(record("after", state.Regression{Argv: []string{"setup"}}, *cmp.Or(unbuilt, &testrun.Result{}), "the set-up commands fail")), err
		}
		if results, err = steps(ctx, e.place, e.Suite.Commands); err != nil {
			return nil, nil, err
		}
		broke = nil
		for i, c := range slices.Backward(e.Suite.Commands) { // the first step to go wrong is the cause
			if worse := regressed(e.baseline[i], results[i]); worse != "" {
				broke = new(record("after", state.Regression{Argv: c.Argv, Dir: c.Dir}, results[i], worse))
			}
		}
		if broke == nil {
			break
		}
	}
	return results, broke, nil
}

// runProven runs the tests of the accepted fixes, but for those that the suite has just passed by name. It returns the first that does not pass.
func (e *Env) runProven(ctx context.Context, with patch.Patch, suite []testrun.Result) (*state.ProofRun, error) {
	for _, t := range e.proven {
		if len(t.Names) > 0 && slices.ContainsFunc(suite, func(r testrun.Result) bool { return len(e.own(r, t, testrun.Passed)) == len(t.Names) }) {
			continue
		}
		r, err := e.run(ctx, with, t)
		if err != nil {
			return nil, err
		}
		if e.passes(r, t) != pass {
			run := record("after", t, r, text.List(t.Files, 3)+", the test of an earlier fix, no longer passes")
			return &run, nil
		}
	}
	return nil, nil
}

// failLines counts the failures that a runner which names no tests has printed.
func failLines(r testrun.Result) int { return strings.Count("\n"+r.Output, "\nFAIL") }

// regressed says how a run is worse than the one before, or returns "".
func regressed(before, now testrun.Result) string {
	status := func(r testrun.Result) map[string]testrun.Status {
		byName := make(map[string]testrun.Status, len(r.Tests))
		for _, t := range r.Tests {
			byName[t.Name] = t.Status
		}
		return byName
	}
	was, is := status(before), status(now)
	if failed := slices.DeleteFunc(named(now, testrun.Failed), func(name string) bool { return was[name] == testrun.Failed }); len(failed) > 0 {
		return text.List(failed, 3) + " now fails"
	}
	if now.Status == testrun.TimedOut || now.Status == testrun.Broken && before.Status != testrun.Broken {
		return trouble(now)
	}
	if now.Status == testrun.Failed && len(now.Tests) == 0 && before.Status != testrun.Failed {
		return "they now fail"
	}
	if now.Status == testrun.Failed && now.Runner == "" && failLines(now) > failLines(before) {
		return "more of them fail than before"
	}
	// A subtest's name may be made at run time, so one may go if its parent has as many as before.
	parent := func(name string) string { return name[:max(0, strings.LastIndexByte(name, '/'))] }
	ran, gained := slices.Concat(named(before, testrun.Passed), named(before, testrun.Failed)), map[string]int{}
	for _, name := range slices.Concat(named(now, testrun.Passed), named(now, testrun.Failed)) {
		gained[parent(name)]++
	}
	for _, name := range ran {
		gained[parent(name)]--
	}
	lost := slices.DeleteFunc(ran, func(name string) bool {
		return is[name] == testrun.Passed || is[name] == testrun.Failed || is[name] == "" && was[parent(name)] != "" && gained[parent(name)] >= 0
	})
	if len(lost) > 0 {
		return text.List(lost, 3) + " no longer runs"
	}
	return ""
}
