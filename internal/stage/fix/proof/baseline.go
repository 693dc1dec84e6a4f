package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// Open makes the place and runs the project's tests there, so that failures that are already there are not blamed on a fix.
// It returns their names. If the user's tree is given, what does not pass is compared with a run there, as a test that
// fails only under bugbot could not show that a fix breaks it. Then, and if the tests cannot run, the error is a [*scratch.SetupError].
func (e *Env) Open(ctx context.Context, own *scratch.Place) (failing []string, err error) {
	if err := e.OpenAlone(ctx); err != nil {
		return nil, err
	}
	e.alone = false
	if e.baseline, err = steps(ctx, e.place, e.Suite.Commands); err != nil {
		return nil, err
	}
	allPassed := true
	for i, r := range e.baseline {
		if r.Status == testrun.TimedOut || r.Status == testrun.Broken && len(named(r, testrun.Passed)) == 0 {
			return nil, e.differs(fmt.Sprintf("`%s` does not run %s: %s", e.Suite.Commands[i], e.place.Where(), r.Reason))
		}
		failing = append(failing, named(r, testrun.Failed)...)
		allPassed = allPassed && r.Status == testrun.Passed && len(named(r, testrun.Skipped)) == 0
	}
	if e.rewritten, err = e.place.Changes(); err != nil {
		return nil, err
	}
	if own != nil && !allPassed {
		if err := e.compare(ctx, own); err != nil {
			return nil, err
		}
	}
	return failing, e.place.KeepBuilds()
}

// steps runs commands one after the other, so that each sees the output of those before it.
func steps(ctx context.Context, place *scratch.Place, commands []testrun.Command) (results []testrun.Result, err error) {
	for _, c := range commands {
		r, err := place.Run(ctx, c, false)
		if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

// compare returns an error if a test passes in the user's tree, and twice running does not in the place.
func (e *Env) compare(ctx context.Context, own *scratch.Place) error {
	there, err := steps(ctx, own, e.Suite.Commands)
	if err != nil || len(e.onlyPassing(there)) == 0 {
		return err
	}
	if err := e.place.Reset(ctx, nil); err != nil {
		return err
	}
	if e.baseline, err = steps(ctx, e.place, e.Suite.Commands); err != nil {
		return err
	}
	if names := e.onlyPassing(there); len(names) > 0 {
		return e.differs(fmt.Sprintf("what passes in your tree does not pass %s: %s", e.place.Where(), text.List(names, 5)))
	}
	return nil
}

// onlyPassing returns what passed in these results, and did not in the baseline, less the tests that the user lists as failing.
func (e *Env) onlyPassing(results []testrun.Result) (names []string) {
	for i, r := range results {
		here := e.baseline[i]
		worse := slices.DeleteFunc(named(r, testrun.Passed), func(name string) bool {
			return e.was(name) == testrun.Passed || e.was(name) == "" && here.Status == testrun.Passed
		})
		if len(worse) == 0 && r.Status == testrun.Passed && here.Status != testrun.Passed {
			worse = []string{e.Suite.Commands[i].String()}
		}
		listed := e.Suite.Listed(worse)
		names = append(names, slices.DeleteFunc(worse, func(name string) bool { return slices.Contains(listed, name) })...)
	}
	return names
}

func (e *Env) differs(reason string) error {
	return &scratch.SetupError{Reason: reason, Remedy: e.Withheld()}
}

// Withheld names what the tests were denied and how to give it to them, if that may explain a failure or a skip in the baseline.
func (e *Env) Withheld() string {
	var output strings.Builder
	explain := false
	for _, r := range e.baseline {
		explain = explain || r.Status != testrun.Passed || len(named(r, testrun.Skipped)) > 0
		output.WriteString(r.Output)
	}
	if !explain {
		return ""
	}
	return scratch.Remedy(e.place.Withheld(output.String()))
}
