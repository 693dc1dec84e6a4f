package bugbot

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/fault"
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
	return oneShot(ctx, o, CommandFix, func(r *run, ctx context.Context) error { return r.fixChosen(ctx, refs) }, func(p *pass, s *state.State) (Plan, error) {
		ids, err := p.chosen(s, refs)
		return p.planFixes(len(ids)), err
	}, nil)
}

// cannotFix returns why the code is to be left alone, or "".
func (p *project) cannotFix() string {
	switch s := p.Scope; {
	case p.command == CommandReview:
		return "a review only reads"
	case p.Shard.Of > 0:
		return "a shard only finds"
	case p.CI:
		return "--ci changes no code"
	case s.Staged || s.Range != "" || s.Branch != "":
		return "the scope is not the working tree"
	case p.NoFix:
		return "fixing is turned off"
	case !slices.ContainsFunc(p.cast(), func(a session.Agent) bool { return a.Info().CanEdit }):
		return "the agent cannot edit"
	}
	return ""
}

// blockers returns the ids of the findings that a run sets out to fix, worst first.
// One that the judges were unsure of is among them, since a proof settles it.
func (p *pass) blockers(s *state.State) []string {
	g := p.findingsGate(p.inScope(s))
	return slices.Concat(g.Blockers, g.ForPerson)
}

func (p *pass) chosen(s *state.State, refs []string) ([]string, error) {
	if len(refs) == 0 {
		return p.blockers(s), nil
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

func (p *pass) planFixes(findings int) Plan {
	plan := p.outline(1)
	plan.ToFix = min(findings, p.MaxFixes)
	plan.MaxSessions = cmp.Or(p.MaxSessions, sessionsPerFix*plan.ToFix+spareSessions)
	return plan
}

func (r *run) fixChosen(ctx context.Context, refs []string) (err error) {
	var ids []string
	if viewErr := r.store.View(func(s *state.State) { ids, err = r.current().chosen(s, refs) }); cmp.Or(viewErr, err) != nil {
		return cmp.Or(viewErr, err)
	}
	r.insist = len(refs) > 0
	if err := r.fix(ctx, ids); err != nil {
		return err
	}
	r.succeeded = !slices.ContainsFunc(r.fixes, func(f FixResult) bool { return !f.Closed && !r.delivered(f) })
	return nil
}

// delivered reports whether a fix is where it was asked for: in the tree, or in the patch.
func (r *run) delivered(f FixResult) bool {
	return f.Applied || r.PatchOnly && f.Outcome == state.Verified
}

func (r *run) mayFix() bool {
	return r.cannotFix() == "" && r.unfinished == "" && r.pool.Stopped() == nil
}

// fixBlockers fixes what stands in the way of ALL_CLEAN, and reports whether that changed the code.
func (r *run) fixBlockers(ctx context.Context) (changed bool, err error) {
	if !r.mayFix() {
		return false, nil
	}
	var ids []string
	if err := r.store.View(func(s *state.State) { ids = r.current().blockers(s) }); err != nil {
		return false, err
	}
	before := len(r.fixes)
	if err := r.fix(ctx, ids); err != nil || len(ids) == 0 {
		return false, err
	}
	changed = slices.ContainsFunc(r.fixes[before:], func(f FixResult) bool { return f.Applied })
	r.AllowEmpty = r.AllowEmpty || changed // a fix may take back the whole of a change
	return changed, r.catchUp(ctx)
}
