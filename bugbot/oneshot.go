package bugbot

import (
	"context"

	"github.com/bugbot/bugbot/internal/agent/backend"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

const noAgent = "no agent is connected\n" + backend.HowToConnect

// oneShot runs a command that has one plan and gives no ALL_CLEAN. If conclude is not nil, it has the last word on the result.
func oneShot(ctx context.Context, o Options, command Command,
	stages func(*run, context.Context) error, plan func(*pass, *state.State) (Plan, error), conclude func(*Result),
) (*Result, error) {
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	p.command = command
	if why := p.cannotFix(); why != "" && len(p.Agents) > 0 && command != CommandReview {
		return nil, fault.Causef("nothing can be fixed, as %s", why).Remedyf("Use `bugbot run` to review without fixing.")
	}
	// A wrong id is wrong usage, and must not count as a run.
	s, ps, err := p.inspect(ctx, false)
	if err != nil {
		return nil, err
	}
	planned, err := plan(ps, s)
	if err != nil {
		return nil, err
	}
	if p.DryRun {
		(&reporter{events: p.Events}).announce(ps, planned)
		return ps.result(s), nil
	}
	return p.hold(ctx, func(r *run, ctx context.Context) error {
		r.conclude = conclude
		r.pool.Allow(planned.MaxSessions)
		r.announce(r.current(), planned)
		switch {
		case len(r.Agents) == 0 && planned.ToFix > 0:
			r.unfinished = noAgent
		case !r.agreed(planned):
			r.unfinished = needsConsent(planned)
		default:
			return stages(r, ctx)
		}
		return nil
	})
}
