package bugbot

import (
	"context"
	"errors"
	"slices"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/state"
)

// A FixResult is how the work on one finding, or one round of a hunt, ended.
type FixResult struct {
	Round     int           `json:"round,omitempty"` // of a hunt
	ID        string        `json:"id,omitempty"`    // empty for a round that found nothing
	Outcome   state.Outcome `json:"outcome"`
	Reason    string        `json:"reason,omitempty"`
	Applied   bool          `json:"applied"`
	Closed    bool          `json:"closed,omitempty"`     // a judge or a person closed the finding, so it needed no fix
	PatchFile string        `json:"patch_file,omitempty"` // of a proven fix that was not applied
}

// Fix proves and fixes the findings with these ids or addresses, or with none given, the
// blockers in scope. It does not recheck the fixes; [Run] does. Result.Passed says whether all were fixed.
func Fix(ctx context.Context, o Options, refs ...string) (*Result, error) {
	var ids []string
	done := false
	return executeFixing(ctx, o, command{
		name: CommandFix, showsGates: true,
		plan: func(set *setup, v *scope.View, s *state.State) (_ plan, err error) {
			ids, err = chosen(v, s, refs)
			return set.planFixes(v, len(ids), 0), err
		},
		stages: func(ctx context.Context, r *run, _ plan) error {
			if len(ids) > 0 && len(r.opts.Agents) == 0 {
				return stopNoAgent
			}
			r.fixer.IgnoreTries = len(refs) > 0
			err := r.fixer.Fix(ctx, ids)
			done = !slices.ContainsFunc(r.fixer.Results(), func(f fix.Result) bool { return !f.Closed && !r.fixer.Delivered(f) })
			return err
		},
		finish: func(_ *run, result *Result) { result.Passed = done },
	})
}

// executeFixing is [execute] for a command that has no use unless it may change the code.
func executeFixing(ctx context.Context, o Options, cmd command) (*Result, error) {
	p, err := openProject(ctx, o, cmd)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	if why := p.cannotFix(); why != "" && len(p.opts.Agents) > 0 {
		return nil, fault.Causef("nothing can be fixed, as %s", why).Remedyf("Use `bugbot run` to review without fixing.")
	}
	return p.run(ctx)
}

func (set *setup) planFixes(v *scope.View, findings, finders int) plan {
	p := plan{Plan: set.outline(v, 1)}
	p.ToFix, p.FindSessions = min(findings, set.opts.MaxFixes), finders
	return set.withCap(p)
}

// blockers returns the ids of the findings that a run sets out to fix, worst first.
// One that the judges were unsure of is among them, since a proof settles it.
func blockers(v *scope.View, s *state.State) []string {
	g := verdict.FindingsGate(v.InScope(s))
	return slices.Concat(g.Blockers, g.ForPerson)
}

func chosen(v *scope.View, s *state.State, refs []string) ([]string, error) {
	if len(refs) == 0 {
		return blockers(v, s), nil
	}
	var findings []*state.Finding
	for _, ref := range refs {
		f, err := s.Find(ref)
		switch {
		case err != nil:
			return nil, err
		case f.Absent || f.Status == state.Rejected:
			return nil, errors.New("the code of " + f.ID + " is not in this tree, so there is nothing to fix")
		case f.Status != state.Open && f.Status != state.Preexisting:
			return nil, fault.Causef("%s is %s", f.ID, f.Status).
				Remedyf("To fix it all the same, run `bugbot state reopen %s` first.", f.ID)
		case !slices.Contains(findings, f):
			findings = append(findings, f)
		}
	}
	slices.SortFunc(findings, state.WorstFirst)
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.ID
	}
	return ids, nil
}
