package testrun

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A tally gathers what a runner reported.
type tally struct {
	tests   map[string]Test
	broken  string // the first thing that could not be built or loaded
	late    string // why the run counts as timed out
	empty   bool   // the runner said that it found nothing, which explains its exit code
	unnamed Status // the word of a runner that names no tests
	runner  string // the kind of report that an unknown command turned out to write
}

var severity = []Status{Skipped, Passed, Failed, Broken, TimedOut}

// add records a result. Of several for one name, the worst stands.
func (t *tally) add(test Test) {
	if t.tests == nil {
		t.tests = map[string]Test{}
	}
	if old, ok := t.tests[test.Name]; !ok || slices.Index(severity, test.Status) > slices.Index(severity, old.Status) {
		t.tests[test.Name] = test
	}
}

func (t *tally) breakage(reason string) { t.broken = cmp.Or(t.broken, reason) }

func (t *tally) hasFailure() bool {
	return slices.ContainsFunc(t.sorted(), func(test Test) bool { return test.Status == Failed })
}

// unfinished returns the status of a test that started and never ended.
func (t *tally) unfinished() Status {
	if t.late != "" {
		return TimedOut
	}
	return Failed
}

func (t *tally) sorted() []Test {
	return slices.SortedFunc(maps.Values(t.tests), func(a, b Test) int { return cmp.Compare(a.Name, b.Name) })
}

var complaint = regexp.MustCompile(`(?im)^.*(?:error|not found|no module named|cannot|unknown|^go: ).*$`)

func (t *tally) status(exit int, output string) (Status, string) {
	names := map[Status][]string{}
	for _, test := range t.sorted() {
		names[test.Status] = append(names[test.Status], test.Name)
	}
	switch failed := names[Failed]; {
	case t.late != "":
		return TimedOut, t.late
	case t.broken != "":
		return Broken, t.broken
	case len(names[Broken]) > 0:
		return Broken, names[Broken][0] + " could not run"
	case len(failed) == 1:
		return Failed, failed[0] + " failed"
	case len(failed) > 1:
		return Failed, fmt.Sprintf("%s and %d more failed", failed[0], len(failed)-1)
	case t.unnamed == Failed:
		return Failed, fmt.Sprintf("exit status %d", exit)
	case t.unnamed == Passed:
		return Passed, ""
	case exit != 0 && (!t.empty || len(names[Passed]) > 0):
		reason := fmt.Sprintf("exit status %d, though no test failed", exit)
		if line := complaint.FindString(output); line != "" && len(t.tests) == 0 {
			reason = line
		}
		return Broken, reason
	case len(names[Passed]) > 0:
		return Passed, ""
	case len(names[Skipped]) > 0:
		return NoTests, "every test was skipped"
	}
	return NoTests, "no test ran"
}
