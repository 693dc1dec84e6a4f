package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/fix/proof"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/state"
)

// A prover has tests written for findings, and runs them on the code and on its base. It leaves the user's tree alone.
type prover struct {
	Config
	view *scope.View

	head, base  *proof.Env
	baseTrouble string // why there is no base to run on
}

// Prove gives each of these findings a proof, unless it has one for this code, or has had its try at one.
func Prove(ctx context.Context, c Config, ids []string) error {
	p := &prover{Config: c, view: c.View()}
	return p.each(ctx, func(f *state.Finding) bool { return slices.Contains(ids, f.ID) && p.due(f) }, p.prove)
}

// Rerun runs the tests of the proofs that were made on other code. It asks no agent. A finding
// whose test still fails stands, and of any other the referee is to hear.
func Rerun(ctx context.Context, c Config) error {
	p := &prover{Config: c, view: c.View()}
	if p.view.Sandbox.Refuses() {
		return nil
	}
	return p.each(ctx, func(f *state.Finding) bool {
		if a := lastVerified(f); f.Proof == nil || !f.Proof.Stale || a != nil && a.Applied && !a.Undone { // its fix has just been run
			return false
		}
		_, kept := p.kept(f)
		return kept
	}, p.rerun)
}

func (p *prover) due(f *state.Finding) bool {
	switch old := f.Proof; {
	case old == nil || old.Replay && !p.view.Replay:
		return true
	case old.Head == state.ProofFail:
		return old.Stale
	}
	return p.IgnoreTries || !p.view.Tracker.Intact(f.Proof.TriedOn)
}

// kept returns the test that last failed for a finding, if this machine has it.
func (c Config) kept(f *state.Finding) (proof.Proof, bool) {
	if f.Proof == nil || f.Proof.Head != state.ProofFail || f.Proof.Test == nil || f.Proof.Replay && !c.View().Replay {
		return proof.Proof{}, false
	}
	saved, err := c.Patches.Load(f.Proof.Saved)
	if _, applied := standing(c.View(), saved.Test); err == nil && applied {
		saved.Test = nil
	}
	return proof.Proof{Regression: *f.Proof.Test, Patch: saved.Test}, err == nil
}

func (p *prover) each(ctx context.Context, wanted func(*state.Finding) bool, work func(context.Context, *state.Finding) error) error {
	var findings []*state.Finding
	err := p.Store.View(func(s *state.State) {
		for _, f := range p.view.InScope(s) {
			if !f.Absent && (f.Status == state.Open || f.Status == state.Preexisting) && wanted(f) {
				findings = append(findings, f.Clone())
			}
		}
	})
	if err != nil || len(findings) == 0 {
		return err
	}
	if len(findings) > p.MaxFixes {
		p.Observer.Notice(fmt.Sprintf("only the first %d of %d findings are proven; run again, or raise --max-fixes", p.MaxFixes, len(findings)))
	}
	defer p.close()
	if err := p.Observer.Began(stage.Prove); err != nil {
		return err
	}
	if err := p.open(ctx); err != nil {
		return err
	}
	errs := make([]error, min(len(findings), p.MaxFixes))
	var group errgroup.Group
	group.SetLimit(p.Pool.Jobs)
	for i := range errs {
		group.Go(func() error { errs[i] = work(ctx, findings[i]); return nil })
	}
	return cmp.Or(group.Wait(), session.FirstFatal(errs))
}

func (p *prover) open(ctx context.Context) error {
	v := p.view
	if v.Sandbox.Refuses() {
		return v.Unconfined()
	}
	p.head = p.newEnv(v.Snapshot)
	err := p.head.OpenAlone(ctx)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		return session.NewStop(state.StopSetupFailed, "no finding can be proven, as "+broken.Reason, broken.Remedy)
	}
	if err != nil || v.BaseCommit == "" {
		p.baseTrouble = "this scope has no base to compare with"
		return err
	}
	p.base = p.newEnv(v.Base)
	if err := p.base.OpenAlone(ctx); err != nil {
		p.baseTrouble = "the base cannot be built: " + text.Line(err.Error())
	}
	return ctx.Err()
}

func (c Config) newEnv(s *workspace.Snapshot) *proof.Env {
	v := c.View()
	return &proof.Env{
		Repo: v.Repo, Snapshot: s, Pool: c.Pool, Settings: v.Settings, Suite: v.ProofSuite, Paths: v.Paths, Sandbox: v.Sandbox, PassEnv: v.PassEnv,
	}
}

func (p *prover) close() {
	for _, env := range []*proof.Env{p.head, p.base} {
		if env != nil {
			env.Close()
		}
	}
}

func (p *prover) prove(ctx context.Context, f *state.Finding) error {
	j := &judge.Judge{View: p.view}
	brief := prompt.Fix{Claim: judge.Claim(f), Files: j.CitedCode(f), Conventions: p.view.Conventions().For([]string{f.File}), Compared: p.baseTrouble == ""}
	brief.Claim.Changed = false
	for tries := 1; ; tries++ {
		shown, err := p.head.Prove(ctx, brief)
		refused, ok := errors.AsType[*proof.Refusal](err)
		if !ok || refused.Passes || refused.GaveUp || tries == triesPerFinding {
			return p.record(ctx, f, shown, err, false)
		}
		p.Stepped(f, "refused: "+refused.Reason)
		brief.Earlier = refusal(state.Attempt{Reason: refused.Reason, Runs: refused.Runs})
	}
}

func (p *prover) rerun(ctx context.Context, f *state.Finding) error {
	kept, _ := p.kept(f)
	shown, err := p.head.Show(ctx, kept)
	if _, moved := errors.AsType[*patch.ConflictError](err); moved {
		err = &proof.Refusal{Reason: "its test no longer fits the files that it was added to"}
	} else if refused, ok := errors.AsType[*proof.Refusal](err); ok && refused.Passes {
		refused.Reason = "its test failed on earlier code, and passes now"
	}
	return p.record(ctx, f, shown, err, true)
}

// record stores how a test did. A failure confirms the finding, and nothing here closes one.
func (p *prover) record(ctx context.Context, f *state.Finding, shown proof.Proof, ended error, again bool) error {
	v := p.view
	now := &state.Proof{
		Head: state.ProofNone, Base: state.ProofNone, Command: shown.Before.Command,
		BaseName: v.BaseName, BaseCommit: v.Tracker.Base, Code: v.Tree.Code(), TriedOn: v.Tracker.Marks(v.Tracker.Places(f)[0]), Replay: v.Replay,
	}
	switch refused, ok := errors.AsType[*proof.Refusal](ended); {
	case ok:
		now.Reason, now.Unheard = text.Line(text.Stored(refused.Reason, v.Repo.Root)), refused.Passes
		if refused.Passes && now.Command != "" {
			now.Head = state.ProofPass
		}
		if again && refused.Passes {
			now.Test = f.Proof.Test
		} else if again {
			now.TriedOn = []state.Mark{{File: f.File}} // the test has gone out of date, so a new one is due
		}
	case ended != nil:
		return ended
	default:
		if err := p.complete(ctx, now, shown); err != nil {
			return err
		}
		if len(shown.Patch) == 0 { // the user has applied it
			now.Patch, now.Saved = f.Proof.Patch, f.Proof.Saved
		}
	}
	var change merge.Change
	err := p.Store.Update(func(s *state.State) {
		if f = s.Lookup(f.ID); f == nil {
			return
		}
		change.Before, f.Proof = f.Clone(), now
		if now.Head == state.ProofFail && f.Live() && (!f.Confirmed || f.Changed) && (again || !f.Changed) {
			d := state.Decision{By: state.ByProof, Call: state.CallReal, Replay: v.Replay, Reason: "This test fails: " + now.Command}
			if f.Confirmed {
				d.Severity = f.Severity // as the referee set it
			}
			v.Tracker.Decide(f, d)
		}
		change.Finding = f.Clone()
	})
	if change.Finding != nil {
		p.Stepped(change.Finding, now.String())
		p.Observer.FindingChanged(change)
	}
	return err
}

// complete fills in the proof of a test that fails, and runs that on the base.
func (p *prover) complete(ctx context.Context, to *state.Proof, shown proof.Proof) (err error) {
	to.Head, to.Test, to.Output, to.Reason = state.ProofFail, &shown.Regression, shown.Before.Output, p.baseTrouble
	to.Patch = text.Clip(text.Scrubbed(shown.Patch.Diff(), ""), maxDiff)
	if to.Saved, err = p.Patches.Save(patch.Fix{Test: shown.Patch}); err != nil || p.baseTrouble != "" {
		return err
	}
	if len(shown.Patch) == 0 {
		shown.Patch = p.asPatch(shown.Files)
	}
	compared, err := p.base.Compare(ctx, shown)
	to.Base, to.Reason = compared.Result, text.Line(compared.Reason)
	return err
}

// asPatch returns files of the code as a patch to the base.
func (p *prover) asPatch(files []string) (test patch.Patch) {
	for _, file := range files {
		old, _ := p.base.Reader(nil)(file) // what cannot be read makes the test fail to build
		now, _ := p.head.Reader(nil)(file)
		test = append(test, patch.File{Path: file, Old: old, New: now})
	}
	return test
}

// Tests returns the tests that fail for some findings, as one patch that `git apply` reads.
// It leaves out, and names, the findings whose tests do not go together with the others.
func Tests(c Config, findings []*state.Finding) (diff string, leftOut []string) {
	env, all := &proof.Env{Snapshot: c.View().Snapshot}, patch.Patch(nil)
	for _, f := range findings {
		if kept, ok := c.kept(f); ok && f.Proof.Reproduced() {
			if test, err := kept.Patch.Rebase(env.Reader(all)); err == nil {
				all = all.Then(test)
			} else {
				leftOut = append(leftOut, f.ID)
			}
		} else if f.Proof.Reproduced() {
			leftOut = append(leftOut, f.ID)
		}
	}
	return all.Diff(), leftOut
}
