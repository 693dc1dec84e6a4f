// Package regress is the fourth gate: the project's tests, and a pass by name for every recorded regression test.
//
// A result belongs to one whole tree and one set of commands, so it is reused for as long as neither changes.
package regress

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

const keptResults = 16

// A Suite is the tests of one tree.
type Suite struct {
	Commands []testrun.Command
	Key      string   // identifies Commands; config.NoTests if the tests are waived, "" if none were found
	Changed  []string // for a change, its paths; only what they affect need be tested
	Timeout  time.Duration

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
		if r.Tree != s.tree || r.Key != s.Key {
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
	g := state.TestsGate{Pass: r.Status == state.TestsPassed, Status: r.Status, Failed: r.Failed, Flaky: r.Flaky, Output: r.Output}
	switch {
	case r.Status == state.TestsFailed:
		g.Detail = "failed: " + text.List(r.Failed, 3)
	case !g.Pass:
		g.Detail = "could not run: " + r.Reason
	case r.Passed == 0:
		g.Detail = "passed: " + text.Line(text.List(r.Commands, 2))
	default:
		g.Detail = text.Number(r.Passed) + " passed"
		if r.Narrowed != "" {
			g.Detail += " in the affected packages"
		}
	}
	if g.Pass && len(required) > 0 {
		g.Detail += ", with " + text.Count(len(required), "regression test")
	}
	return g
}

// Store records a result for a tree, in place of any earlier one that it repeats.
func Store(st *state.State, r state.TestRun, tree string) {
	r.Tree = tree
	st.Tests = slices.DeleteFunc(st.Tests, func(old *state.TestRun) bool {
		return old.Tree == r.Tree && old.Key == r.Key && (old.Narrowed == r.Narrowed || r.Narrowed == "")
	})
	st.Tests = append(st.Tests[max(0, len(st.Tests)-keptResults+1):], &r)
}
