package bugbot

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

// A mending is the work on one finding.
type mending struct {
	*run
	id      string
	finding *state.Finding // a copy, as of the start of the try
	brief   prompt.Fix
	proof   *proof.Proof // from an earlier try, if only its fix was at fault
}

// tries returns the attempts that came to nothing on the code as it is.
func (r *run) tries(f *state.Finding) []state.Attempt {
	return slices.DeleteFunc(slices.Clone(f.Attempts), func(a state.Attempt) bool {
		return a.Outcome == state.Verified && !a.Undone || a.Replay != r.replay || !r.current().tracker.Intact(a.Code)
	})
}

func (m *mending) work(ctx context.Context) (FixResult, error) {
	var last *proof.Refusal
	for tries, overtaken := 0, 0; ; {
		before, err := m.takeUp(ctx, last != nil && last.Passes)
		f := m.finding
		switch {
		case err != nil:
			return FixResult{}, err
		case f == nil || f.Absent || f.Status != state.Open && f.Status != state.Preexisting:
			return FixResult{Outcome: state.NoProvenBug, Closed: true, Reason: "it needs no fix, as it was closed meanwhile"}, nil
		case tries+overtaken == 0 && m.command == CommandRun && !f.Priority.Blocks() && f.Waits == "":
			return FixResult{Outcome: state.NoProvenBug, Closed: true, Reason: "it no longer blocks"}, nil
		case last != nil && (tries == triesPerFinding || before >= triesPerFinding && !m.insist):
			return FixResult{Outcome: last.Outcome, Reason: last.Reason}, nil
		case m.editedMeanwhile(f.File):
			return FixResult{Outcome: state.Blocked, Reason: f.File + " was edited during the run; run again"}, nil
		}

		result, err := m.try(ctx, tries+overtaken == 0)
		if conflict, ok := errors.AsType[*patch.ConflictError](err); ok {
			if m.proof = nil; overtaken < maxOvertaken {
				overtaken++
				m.step("another fix changed " + conflict.Path + " first; starting over")
				continue
			}
			return FixResult{Outcome: state.Blocked, Reason: "other fixes kept changing " + conflict.Path + "; run again"}, nil
		}
		var refused bool
		if last, refused = errors.AsType[*proof.Refusal](err); !refused {
			return result, err
		}
		tries++
		m.step("refused: " + last.Reason)
		if err := m.note(state.Attempt{Outcome: last.Outcome, Reason: last.Reason, Runs: last.Runs}); err != nil {
			return FixResult{}, err
		}
		if !last.SoundProof {
			m.proof = nil
		}
	}
}

func (m *mending) editedMeanwhile(path string) bool {
	m.code.RLock()
	defer m.code.RUnlock()
	return m.editedByUser(path)
}

// takeUp has the finding judged again if another fix may have removed the bug, and
// prepares the brief. It returns how many tries the finding has had on this code.
func (m *mending) takeUp(ctx context.Context, seemsGone bool) (tries int, err error) {
	m.code.RLock()
	defer m.code.RUnlock()
	p := m.current()
	bench := m.newBench(p, seemsGone)
	if m.Verify != VerifyNone {
		err := bench.Run(ctx, func(f *state.Finding) bool {
			a := lastVerified(f)
			kept := a != nil && !a.Applied // its test tells, with no session, whether the bug is still there
			return f.ID == m.id && (f.Changed && (!kept || seemsGone) || seemsGone && f.Tree != p.tree.ID)
		})
		if err != nil {
			return 0, err
		}
	}
	m.finding = nil
	err = m.store.View(func(s *state.State) {
		if f := s.Lookup(m.id); f != nil {
			m.finding = f.Clone()
		}
	})
	f := m.finding
	if err != nil || f == nil {
		return 0, err
	}
	m.brief = prompt.Fix{Claim: judge.Claim(f), Files: bench.CitedCode(f), Conventions: p.conventions().For([]string{f.File})}
	m.brief.Claim.Changed = false
	for _, d := range f.Decisions {
		if d.Binding() && d.Suggestion != "" {
			m.brief.Suggestion = d.Suggestion
		}
	}
	earlier := m.tries(f)
	if n := len(earlier); n > 0 && !earlier[n-1].Undone {
		m.brief.Earlier = refusal(earlier[n-1])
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
func (m *mending) try(ctx context.Context, first bool) (FixResult, error) {
	if first {
		result, err := m.reuse(ctx)
		_, refused := errors.AsType[*proof.Refusal](err)
		_, stale := errors.AsType[*patch.ConflictError](err)
		if result.Outcome != "" || err != nil && !refused && !stale {
			return result, err
		}
	}
	if m.proof == nil {
		p, err := m.shop.Prove(ctx, m.brief)
		if err != nil {
			return FixResult{}, err
		}
		if err := m.confirm(p); err != nil {
			return FixResult{}, err
		}
	}
	fix, reason, err := m.shop.Fix(ctx, m.brief, *m.proof)
	if err != nil {
		return FixResult{}, err
	}
	return m.verify(ctx, fix, reason)
}

// reuse takes up the latest proven fix. If that was never applied, it is verified anew with
// no session. If it was applied and the bug is back, its test may still be in the tree, and serves again.
func (m *mending) reuse(ctx context.Context) (FixResult, error) {
	a := lastVerified(m.finding)
	if a == nil || a.Undone || a.Test == nil {
		return FixResult{}, nil
	}
	var fix patch.Fix
	if !a.Applied {
		fix, _ = m.shelf.Load(a.Patch) // another machine may have made it
	}
	if len(fix.Test) == 0 && slices.ContainsFunc(a.Test.Files, func(path string) bool { _, ok := m.shop.Snapshot.File(path); return !ok }) {
		return FixResult{}, nil
	}
	p, err := m.shop.Show(ctx, proof.Proof{Regression: *a.Test, Patch: fix.Test})
	if err == nil {
		err = m.confirm(p)
	}
	if err != nil || len(fix.Code) == 0 {
		return FixResult{}, err
	}
	return m.verify(ctx, fix, a.Reason)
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
func (m *mending) confirm(p proof.Proof) error {
	m.proof = &p
	m.step("FAIL before the fix: " + p.Before.Command)
	m.code.RLock()
	defer m.code.RUnlock()
	var change merge.Change
	err := m.store.Update(func(s *state.State) {
		k := m.current().tracker
		if f := s.Lookup(m.id); f != nil && f.Live() && !f.Confirmed && !f.Changed {
			change.Before = f.Clone()
			k.Decide(f, state.Decision{By: state.ByProof, Call: state.CallReal, Replay: m.replay, Reason: "This test fails: " + p.Before.Command}, k.Places(f)...)
			change.Finding = f.Clone()
		}
	})
	if change.Finding != nil {
		m.reporter.finding(change)
	}
	return err
}

func (m *mending) step(message string) {
	m.emit(Event{Kind: FixStepped, Finding: m.finding, Message: message})
}

// note adds an attempt to the finding's record.
func (m *mending) note(a state.Attempt) error {
	a.Time, a.Replay, a.Code = time.Now().UTC().Truncate(time.Second), m.replay, m.finding.Code
	a.Reason = text.Stored(a.Reason, m.repo.Root)
	return m.store.Update(func(s *state.State) {
		if f := s.Lookup(m.id); f != nil {
			f.Attempts = append(slices.DeleteFunc(f.Attempts, func(old state.Attempt) bool {
				return a.Patch != "" && old.Patch == a.Patch && !old.Applied
			}), a)
		}
	})
}
