// Package regress is the fourth gate: the project's tests, and a pass by name for every recorded regression test.
//
// A result belongs to one whole tree and one set of commands, so it is reused for as long as neither changes.
package regress

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

const keptResults = 16

// A Suite is the tests of one tree.
type Suite struct {
	Commands     []testrun.Command
	Key          string              // identifies Commands; config.NoTests if the tests are waived, "" if none were found
	Changed      []string            // for a change, its paths; only what they affect need be tested
	Base         *workspace.Snapshot // and what it is a change from
	KnownFailing []string            // as in the settings
	PassEnv      []string

	tree string
}

// NewSuite returns the suite that command lines name, or with none the one that the tree's files call for.
func NewSuite(lines []string, root string, tree *workspace.Snapshot) (Suite, error) {
	s := Suite{tree: tree.ID}
	if len(lines) == 1 && strings.EqualFold(strings.TrimSpace(lines[0]), config.NoTests) {
		s.Key = config.NoTests
		return s, nil
	}
	for _, line := range lines {
		argv, err := config.Command(line)
		if err != nil {
			return s, fmt.Errorf("the test command %q: %w", line, err)
		}
		s.Commands = append(s.Commands, testrun.Command{Argv: argv, Dir: "."})
	}
	if len(lines) == 0 {
		s.Commands = testrun.Detect(root, tree.Paths())
	}
	if len(s.Commands) > 0 {
		s.Key = sum(s.Lines(root))
	}
	return s, nil
}

func sum(parts []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// KnownAs returns the suite whose results are stored under key. It can be looked up but not run.
func (s Suite) KnownAs(key string) Suite {
	s.Commands, s.Key = nil, key
	return s
}

// Lines returns the commands as a person would type them in root.
func (s Suite) Lines(root string) []string {
	if s.Key == config.NoTests {
		return []string{config.NoTests}
	}
	lines := []string{}
	for _, c := range s.Commands {
		lines = append(lines, text.Scrubbed(c.String(), root))
	}
	return lines
}

// Required returns the regression tests of the fixes that stand among these findings.
// A person's decision on a finding lifts the need for its test.
func Required(findings []*state.Finding, k *track.Tracker) []state.Regression {
	var tests []state.Regression
	for _, f := range findings {
		if f.Absent || f.Status != state.Fixed && f.Status != state.Resolved || len(f.Attempts) == 0 {
			continue
		}
		if d := k.Holding(f); d != nil && d.By == state.ByPerson {
			continue
		}
		for _, a := range slices.Backward(f.Attempts) {
			if a.Applied && !a.Undone && a.Test != nil {
				tests = append(tests, *a.Test)
				break
			}
		}
	}
	return tests
}

// Names returns what a pass of a regression test is reported as.
func Names(r state.Regression) []string {
	if len(r.Names) > 0 {
		return r.Names
	}
	return []string{proc.Join(r.Argv)}
}

// stored returns the latest result that is valid for this tree, these commands and these regression tests.
func (s Suite) stored(st *state.State, required []state.Regression) *state.TestRun {
	for _, r := range slices.Backward(st.Tests) {
		if r.Tree != s.tree || r.Key != s.Key || !s.sameTerms(r) {
			continue
		}
		if r.Status == state.TestsFailed && r.Narrowed != "" && s.Changed == nil {
			return r // a failure in a partial run also counts for the full suite
		}
		if r.Narrowed != "" && (s.Changed == nil || r.Narrowed != sum(s.Changed)) {
			continue
		}
		if r.Status != state.TestsPassed || len(unreported(required, r.Regressions)) == 0 {
			return r
		}
	}
	return nil
}

func unreported(required []state.Regression, passed []string) []state.Regression {
	return slices.DeleteFunc(slices.Clone(required), func(r state.Regression) bool {
		return !slices.ContainsFunc(Names(r), func(name string) bool { return !slices.Contains(passed, name) })
	})
}

// Gate says how the tests stand, by the stored results.
func (s Suite) Gate(st *state.State, required []state.Regression) state.TestsGate {
	switch s.Key {
	case config.NoTests:
		return state.TestsGate{Pass: true, Status: state.TestsWaived, Detail: "waived"}
	case "":
		return state.TestsGate{Status: state.TestsNoCommand, Detail: "no test command found"}
	}
	r := s.stored(st, required)
	if r == nil {
		return state.TestsGate{Status: state.TestsNotRun, Detail: "not run on this code"}
	}
	g := state.TestsGate{
		Pass: r.Status == state.TestsPassed, Status: r.Status, Failed: r.Failed, Flaky: r.Flaky, Output: r.Output,
		FailOnBase: r.FailOnBase, Known: r.Known, Withheld: r.Withheld,
	}
	switch {
	case r.Status == state.TestsFailed:
		g.Detail = failures(r)
	case !g.Pass:
		g.Detail = "could not run: " + r.Reason
	case r.Passed == 0:
		g.Detail = "passed: " + text.Line(text.List(r.Commands, 2))
	default:
		g.Detail = text.Number(r.Passed) + " passed"
	}
	if g.Pass && r.Passed > 0 && r.Narrowed != "" {
		g.Detail += " in the affected packages: " + text.Line(text.List(r.Commands, 3))
	}
	if g.Pass && len(required) > 0 {
		g.Detail += ", with " + text.Count(len(required), "regression test")
	}
	if len(r.Withheld) > 0 && r.Skipped > 0 {
		g.Detail += ", " + text.Number(r.Skipped) + " skipped"
	}
	if len(r.Withheld) > 0 {
		g.Detail += ". " + strings.TrimSuffix(scratch.Remedy(r.Withheld), ".")
	}
	return g
}

// failures names the failed tests, with those that are not the fault of the change apart.
func failures(r *state.TestRun) string {
	var parts []string
	if fresh := slices.DeleteFunc(slices.Clone(r.Failed), func(name string) bool { return slices.Contains(r.FailOnBase, name) }); len(fresh) > 0 {
		parts = append(parts, "failed: "+text.List(fresh, 3))
	}
	if len(r.FailOnBase) > 0 {
		parts = append(parts, "failed, as on the base: "+text.List(r.FailOnBase, 3)+" (known_failing in "+config.RepoFile+" can excuse that)")
	}
	return strings.Join(parts, "; ")
}

// sameTerms reports whether a result excuses nothing that this suite would not, and had all the variables that it would give.
func (s Suite) sameTerms(r *state.TestRun) bool {
	if len(r.Known) > 0 && (s.Base != nil && s.Base.ID != r.Base || len(s.Listed(r.Known)) < len(r.Known)) {
		return false
	}
	return !slices.ContainsFunc(s.PassEnv, func(name string) bool { return slices.Contains(r.Withheld, "$"+name) })
}

// Store records a result for a tree, in place of any earlier one that it repeats.
func Store(st *state.State, r state.TestRun, tree string) {
	r.Tree = tree
	st.Tests = slices.DeleteFunc(st.Tests, func(old *state.TestRun) bool {
		return old.Tree == r.Tree && old.Key == r.Key && (old.Narrowed == r.Narrowed || r.Narrowed == "")
	})
	st.Tests = append(st.Tests[max(0, len(st.Tests)-keptResults+1):], &r)
}
