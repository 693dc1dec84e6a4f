package bugbot

import (
	"context"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// Prove has a test written for each finding with these ids or addresses, or with none given, for the blockers in scope.
// It runs the test on the code and on the scope's base, and changes no code. The outcome is in each finding's Proof.
// Result.Passed says whether all were reproduced. With Options.PatchOnly, Result.Patch has their tests.
func Prove(ctx context.Context, o Options, refs ...string) (*Result, error) {
	var ids []string
	return execute(ctx, o, command{
		name: CommandProve, readOnly: "a proof changes no code", showsGates: true,
		plan: func(set *setup, v *scope.View, s *state.State) (_ plan, err error) {
			ids, err = chosen(v, s, refs)
			p := plan{Plan: set.outline(v, 1)}
			p.ToProve = min(len(ids), set.opts.MaxFixes)
			return set.withCap(p), err
		},
		stages: func(ctx context.Context, r *run, _ plan) error {
			r.fixer.IgnoreTries = len(refs) > 0
			if err := r.rerunProofs(ctx); err != nil {
				return err
			}
			return r.prove(ctx, ids)
		},
		finish: func(r *run, result *Result) {
			findings := slices.DeleteFunc(slices.Clone(result.Findings), func(f *state.Finding) bool { return !slices.Contains(ids, f.ID) })
			result.Passed = len(findings) == len(ids) && !slices.ContainsFunc(findings, func(f *state.Finding) bool { return !f.Proof.Reproduced() })
			if r.opts.PatchOnly {
				var leftOut []string
				if result.Patch, leftOut = fix.Tests(r.fixer.Config, findings); len(leftOut) > 0 {
					result.Passed = false
					r.notef("the patch lacks the test of %s, which clashes with another or was written on another machine", text.List(leftOut, 5))
				}
			}
		},
	})
}

// proveBlockers proves the blockers, if the options ask for that.
func (r *run) proveBlockers(ctx context.Context) error {
	if g := r.findingsGate(); r.opts.Prove {
		return r.prove(ctx, slices.Concat(g.Blockers, g.ForPerson))
	}
	return nil
}

func (r *run) prove(ctx context.Context, ids []string) error {
	unproven := false
	err := r.store.View(func(s *state.State) {
		unproven = slices.ContainsFunc(ids, func(id string) bool { f := s.Lookup(id); return f != nil && !f.Proof.Reproduced() })
	})
	switch {
	case err != nil || !unproven:
		return err
	case len(r.opts.Agents) == 0:
		return stopNoAgent
	case !r.opts.canEdit():
		return session.NewStop(state.StopNoAgent, "no test can be written, as the agent cannot edit", "Choose one that can with --agent.")
	}
	if err := fix.Prove(ctx, r.fixer.Config, ids); err != nil {
		return err
	}
	return r.hearProofs(ctx)
}

// rerunProofs brings the proofs up to date with the code, before any judge is paid to look at it.
func (r *run) rerunProofs(ctx context.Context) error {
	if err := fix.Rerun(ctx, r.fixer.Config); err != nil {
		return err
	}
	return r.hearProofs(ctx)
}

func (r *run) hearProofs(ctx context.Context) error {
	if len(r.opts.Agents) == 0 || r.verify == VerifyNone {
		return nil
	}
	return r.newJudge().HearProofs(ctx, r.current().Counts)
}
