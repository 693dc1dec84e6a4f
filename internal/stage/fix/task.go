package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/stage/fix/proof"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

const (
	triesPerFinding = 2
	// maxOvertaken bounds the tries that do not count because another fix took their place.
	maxOvertaken = 2
)

// A task is the work on one finding.
type task struct {
	*Fixer
	id      string
	finding *state.Finding // a copy, as of the start of the try
	brief   prompt.Fix
	proof   *proof.Proof // from an earlier try, if only its fix was at fault
}

// tries returns the attempts that came to nothing on the code as it is.
func (x *Fixer) tries(f *state.Finding) []state.Attempt {
	return slices.DeleteFunc(slices.Clone(f.Attempts), func(a state.Attempt) bool {
		return a.Outcome == state.Verified && !a.Undone || a.Replay != x.View().Replay || !x.View().Tracker.Intact(a.Code)
	})
}

func (t *task) work(ctx context.Context) (Result, error) {
	var last *proof.Refusal
	for tries, overtaken := 0, 0; ; {
		before, err := t.takeUp(ctx, last != nil && last.Passes)
		f := t.finding
		switch {
		case err != nil:
			return Result{}, err
		case f == nil || f.Absent || f.Status != state.Open && f.Status != state.Preexisting:
			return Result{Outcome: state.NoProvenBug, Closed: true, Reason: "it needs no fix, as it was closed meanwhile"}, nil
		case tries+overtaken == 0 && t.OnlyBlockers && !f.Priority.Blocks() && f.Waits == "":
			return Result{Outcome: state.NoProvenBug, Closed: true, Reason: "it no longer blocks"}, nil
		case last != nil && (tries == triesPerFinding || before >= triesPerFinding && !t.IgnoreTries):
			return Result{Outcome: last.Outcome, Reason: last.Reason}, nil
		case t.editedMeanwhile(f.File):
			return Result{Outcome: state.Blocked, Reason: f.File + " was edited during the run; run again"}, nil
		}

		result, err := t.try(ctx, tries+overtaken == 0)
		if conflict, ok := errors.AsType[*patch.ConflictError](err); ok {
			t.proof = nil
			if overtaken < maxOvertaken {
				overtaken++
				t.step("another fix changed " + conflict.Path + " first; starting over")
				continue
			}
			return Result{Outcome: state.Blocked, Reason: "other fixes kept changing " + conflict.Path + "; run again"}, nil
		}
		var refused bool
		last, refused = errors.AsType[*proof.Refusal](err)
		if !refused {
			return result, err
		}
		tries++
		t.step("refused: " + last.Reason)
		if err := t.note(state.Attempt{Outcome: last.Outcome, Reason: last.Reason, Runs: last.Runs}); err != nil {
			return Result{}, err
		}
		if !last.SoundProof {
			t.proof = nil
		}
	}
}

func (t *task) editedMeanwhile(path string) bool {
	t.code.RLock()
	defer t.code.RUnlock()
	return t.editedByUser(path)
}

// takeUp has the finding judged again if another fix may have removed the bug, and
// prepares the brief. It returns how many tries the finding has had on this code.
func (t *task) takeUp(ctx context.Context, seemsGone bool) (tries int, err error) {
	t.code.RLock()
	defer t.code.RUnlock()
	v := t.View()
	j := t.newJudge(seemsGone)
	if !v.Unjudged {
		err := j.Run(ctx, func(f *state.Finding) bool {
			a := lastVerified(f)
			kept := a != nil && !a.Applied // its test tells, with no session, whether the bug is still there
			return f.ID == t.id && (f.Changed && (!kept || seemsGone) || seemsGone && f.Tree != v.Tree.ID)
		})
		if err != nil {
			return 0, err
		}
	}
	t.finding = nil
	err = t.Store.View(func(s *state.State) {
		if f := s.Lookup(t.id); f != nil {
			t.finding = f.Clone()
		}
	})
	f := t.finding
	if err != nil || f == nil {
		return 0, err
	}
	t.brief = prompt.Fix{Claim: judge.Claim(f), Files: j.CitedCode(f), Conventions: v.Conventions().For([]string{f.File})}
	t.brief.Claim.Changed = false
	for _, d := range f.Decisions {
		if d.Binding() && d.Suggestion != "" {
			t.brief.Suggestion = d.Suggestion
		}
	}
	earlier := t.tries(f)
	if n := len(earlier); n > 0 && !earlier[n-1].Undone {
		t.brief.Earlier = refusal(earlier[n-1])
	}
	return len(earlier), nil
}

func refusal(a state.Attempt) string {
	if n := len(a.Runs); n > 0 {
		return fmt.Sprintf("%s\n\n%s\n%s", a.Reason, a.Runs[n-1].Command, a.Runs[n-1].Output)
	}
	return a.Reason
}

// try makes one attempt. On the first, it uses what earlier runs left before it asks a session.
func (t *task) try(ctx context.Context, first bool) (Result, error) {
	if first {
		result, err := t.reuse(ctx)
		_, refused := errors.AsType[*proof.Refusal](err)
		_, stale := errors.AsType[*patch.ConflictError](err)
		if result.Outcome != "" || err != nil && !refused && !stale {
			return result, err
		}
	}
	if t.proof == nil {
		p, err := t.env.Prove(ctx, t.brief)
		if err != nil {
			return Result{}, err
		}
		if err := t.confirm(p); err != nil {
			return Result{}, err
		}
	}
	fix, reason, err := t.env.Fix(ctx, t.brief, *t.proof)
	if err != nil {
		return Result{}, err
	}
	return t.verify(ctx, fix, reason)
}

// reuse takes up the latest proven fix. If that was never applied, it is verified anew with
// no session. If it was applied and the bug is back, its test may still be in the tree, and serves again.
func (t *task) reuse(ctx context.Context) (Result, error) {
	a := lastVerified(t.finding)
	if a == nil || a.Undone || a.Test == nil {
		return Result{}, t.reuseProof(ctx)
	}
	var fix patch.Fix
	if !a.Applied {
		fix, _ = t.Patches.Load(a.Patch) // another machine may have made it
	}
	if len(fix.Test) == 0 && slices.ContainsFunc(a.Test.Files, func(path string) bool { _, ok := t.env.Snapshot.File(path); return !ok }) {
		return Result{}, nil
	}
	p, err := t.env.Show(ctx, proof.Proof{Regression: *a.Test, Patch: fix.Test})
	if err == nil {
		err = t.confirm(p)
	}
	if err != nil || len(fix.Code) == 0 {
		return Result{}, err
	}
	return t.verify(ctx, fix, a.Reason)
}

// reuseProof takes up the test that was written to prove the finding, if there is one.
func (t *task) reuseProof(ctx context.Context) error {
	t.code.RLock()
	p, ok := t.kept(t.finding)
	t.code.RUnlock()
	if !ok {
		return nil
	}
	p, err := t.env.Show(ctx, p)
	if err != nil {
		return err
	}
	return t.confirm(p)
}

func lastVerified(f *state.Finding) *state.Attempt {
	for i := range slices.Backward(f.Attempts) {
		if a := &f.Attempts[i]; a.Outcome == state.Verified {
			return a
		}
	}
	return nil
}

// confirm records that a test fails because of the finding.
func (t *task) confirm(p proof.Proof) error {
	t.proof = &p
	t.step("FAIL before the fix: " + p.Before.Command)
	t.code.RLock()
	defer t.code.RUnlock()
	var change merge.Change
	err := t.Store.Update(func(s *state.State) {
		k := t.View().Tracker
		if f := s.Lookup(t.id); f != nil && f.Live() && !f.Confirmed && !f.Changed {
			change.Before = f.Clone()
			k.Decide(f, state.Decision{By: state.ByProof, Call: state.CallReal, Replay: t.View().Replay, Reason: "This test fails: " + p.Before.Command}, k.Places(f)...)
			change.Finding = f.Clone()
		}
	})
	if change.Finding != nil {
		t.Observer.FindingChanged(change)
	}
	return err
}

func (t *task) step(message string) {
	t.Stepped(t.finding, message)
}

// note adds an attempt to the finding's record.
func (t *task) note(a state.Attempt) error {
	a.Time, a.Replay, a.Code = time.Now().UTC().Truncate(time.Second), t.View().Replay, t.finding.Code
	a.Reason = text.Stored(a.Reason, t.View().Repo.Root)
	return t.Store.Update(func(s *state.State) {
		if f := s.Lookup(t.id); f != nil {
			f.Attempts = append(slices.DeleteFunc(f.Attempts, func(old state.Attempt) bool {
				return a.Patch != "" && old.Patch == a.Patch && !old.Applied
			}), a)
		}
	})
}
