package verdict

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// trialTime bounds a trial. Tests that are still running by then have started.
const trialTime = time.Minute

// TryTests starts the test commands where a proof would run. It returns, for each up to the first that cannot run there, why not.
func TryTests(ctx context.Context, v *scope.View) (trouble []string, err error) {
	if len(v.ProofSuite.Commands) == 0 || v.Sandbox.Refuses() {
		return nil, nil
	}
	trial, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	explain := func(reason, remedy string) string {
		return strings.Join(strings.Fields(strings.TrimRight(reason, ".")+". "+remedy+" "+v.WaysToRun()), " ")
	}
	place, err := scratch.Open(trial, v.Places(), v.Snapshot)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		return []string{explain(broken.Reason, broken.Remedy)}, nil
	} else if err != nil {
		return nil, ctx.Err()
	}
	defer place.Close()
	for _, c := range v.ProofSuite.Commands {
		r, err := place.Run(trial, c, false)
		switch {
		case err != nil:
			return trouble, ctx.Err()
		case r.Status == testrun.Broken && !slices.ContainsFunc(r.Tests, func(t testrun.Test) bool { return t.Status == testrun.Passed }):
			return append(trouble, explain("It does not run "+place.Where()+": "+r.Reason, scratch.Remedy(place.Withheld(r.Output)))), nil
		}
		trouble = append(trouble, "")
	}
	return trouble, nil
}
