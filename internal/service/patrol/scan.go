package patrol

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
)

// startPauses are the waits between attempts to run an agent that fails to start.
var startPauses = []time.Duration{5 * time.Second, 15 * time.Second}

// Options returns o for the checkout's clone and state: all of the code, no fixes and no tests.
func (s *Checkout) Options(o bugbot.Options) bugbot.Options {
	o.Dir, o.StateFile, o.Scope = s.Clone, s.StateFile, bugbot.Scope{All: true}
	o.NoFix, o.Test = true, []string{bugbot.NoTests}
	return o
}

// scan runs the required angles or, if those have all been run, the remaining ones.
// It reports whether there was no angle left to run.
func (p *patrol) scan(ctx context.Context) (exhausted bool, err error) {
	o := p.Options(p.Scan)
	o.DryRun = false
	for _, exhaustive := range []bool{false, true} {
		o.Exhaustive = exhaustive
		if result, err := p.review(ctx, o); err != nil || result.Spend.Sessions > 0 {
			return false, err
		}
	}
	p.notef("every angle has been run on this code, so nothing was spent")
	return true, nil
}

// review runs the loop. Reaching a cap is not a failure: the next scan goes on from there.
func (p *patrol) review(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
	for try := 0; ; try++ {
		starts := &starts{}
		result, err := bugbot.Run(ctx, starts.watch(o))
		switch cause := starts.failure(); {
		case err != nil && !starts.planned && p.firstScan():
			return nil, err
		case err != nil: // such as a commit that breaks the repository's settings, which the next may repair
			return nil, &Failure{Err: err}
		case cause != nil && try == len(startPauses):
			return nil, &Failure{Err: fmt.Errorf("the agent failed to start %d times: %w", try+1, cause), final: true}
		case cause != nil:
			p.notef("the agent failed to start, and is tried again in %v", startPauses[try])
			p.Clock.Sleep(ctx, startPauses[try])
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		default:
			return result, unfinished(result, starts.lastError)
		}
	}
}

func (p *patrol) firstScan() bool {
	r, err := p.load()
	return err != nil || r.Scans == 0
}

func unfinished(r *bugbot.Result, lastError string) error {
	why := r.Gates.Unfinished
	switch {
	case r.Spend.Sessions > 0 && r.Spend.Failed == r.Spend.Sessions && (r.Capped || why == ""):
		return &Failure{Err: fault.Causef("every session of the scan failed; the last: %s", lastError).
			Remedyf("Check the agent with `bugbot doctor`.")}
	case why != "" && !r.Capped:
		return &Failure{Err: errors.New(why)}
	}
	return nil
}
