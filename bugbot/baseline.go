package bugbot

import (
	"context"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// Baseline dismisses every open finding at once, or those of the scope if one is given,
// so that only new bugs block. It returns them.
func Baseline(ctx context.Context, o Options, reason string) (dismissed []*state.Finding, err error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return nil, fault.New("a baseline needs a reason", "Add --reason TEXT.")
	}
	o.CI = false
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	s, ps, err := p.inspect(ctx, true)
	if err != nil {
		return nil, err
	}
	if dismissed = []*state.Finding{}; !slices.ContainsFunc(s.Sorted(), (*state.Finding).Live) {
		return dismissed, nil
	}
	err = state.Update(p.statePath, func(s *state.State) error {
		ps.tracker.Sync(s)
		for _, f := range s.Sorted() {
			if f.Live() && (p.bare() || ps.counts(f)) {
				ps.tracker.Decide(f, state.Decision{By: state.ByPerson, Call: state.CallDismissed, Reason: text.Stored(reason, "")})
				dismissed = append(dismissed, f)
			}
		}
		s.SetGates(ps.gates(s))
		return nil
	})
	return dismissed, err
}
