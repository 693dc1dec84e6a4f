package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// maxDiff bounds the diff that the state holds for reading. The patch store has the whole patch.
const maxDiff = 32 << 10

// verify checks a fix and, if it holds, applies it.
func (t *task) verify(ctx context.Context, fix patch.Fix, reason string) (result Result, err error) {
	err = t.env.Verify(ctx, *t.proof, fix, func(fix patch.Fix, runs []state.ProofRun, accept func()) error {
		result, err = t.apply(ctx, fix, state.Attempt{Outcome: state.Verified, Reason: reason, Test: &t.proof.Regression, Runs: runs}, accept)
		return err
	})
	return result, err
}

// apply puts a verified fix into the user's tree. The attempt is saved first, and
// counts as applied once a view has the patch in the tree, so a crash at any point loses nothing.
func (t *task) apply(ctx context.Context, fix patch.Fix, a state.Attempt, accept func()) (result Result, err error) {
	if a.Patch, err = t.Patches.Save(fix); err != nil {
		return result, err
	}
	a.Diff = text.Clip(text.Scrubbed(fix.Code.Diff()+fix.Test.Diff(), ""), maxDiff)
	if err := cmp.Or(t.note(a), t.Store.Flush()); err != nil {
		return result, err
	}
	result = Result{Outcome: state.Verified, Reason: a.Reason, PatchFile: t.Patches.DiffPath(a.Patch)}
	if t.PatchOnly {
		accept()
		result.Reason = "its fix is proven, and only the patch is asked for"
		return result, nil
	}

	t.code.Lock()
	defer t.code.Unlock()
	err = t.Store.View(func(s *state.State) {
		f := s.Lookup(t.id)
		result.Closed = f == nil || f.Status == state.Dismissed
	})
	if err != nil || result.Closed {
		result.Reason = "it was dismissed meanwhile"
		return result, err
	}
	if err := t.Patches.Apply(fix.Whole()); err != nil {
		if conflict, ok := errors.AsType[*patch.ConflictError](err); ok {
			err = fmt.Errorf("%s was edited meanwhile", conflict.Path)
		}
		result.Reason = fmt.Sprintf("its fix is proven but not applied, as %v", err)
		return result, nil
	}
	accept()
	result.Applied, result.PatchFile = true, ""
	_, err = t.Refresh(context.WithoutCancel(ctx))
	return result, err
}

// Adopt records each proven fix that stands in the tree with its test, whoever put it there.
func Adopt(v *scope.View, s *state.State) {
	for _, f := range s.Findings {
		a := lastVerified(f)
		if a == nil || a.Applied || f.Status == state.Dismissed {
			continue
		}
		patches, err := patch.Open(v.Repo.Root)
		if err != nil {
			return
		}
		fix, err := patches.Load(a.Patch)
		if err != nil {
			continue
		}
		code, fixed := standing(v, fix.Code)
		if _, tested := standing(v, fix.Whole()); !fixed || !tested {
			continue
		}
		before := map[string][]string{}
		for _, file := range code {
			before[file.Path] = source.Lines(file.Old.Data)
		}
		a.Applied = true
		v.Tracker.DecideFixed(f, state.Decision{
			By: state.ByProof, Call: state.CallFixed, Replay: a.Replay, Reason: a.Reason,
			NeedsJudge: len(v.Merger().OtherClaims(f)) > 0, // the test was written for one
		}, before)
	}
}

// standing reports whether all of a patch's edits are in the tree, beside any others.
// It returns them as a patch that leads to the files as they are.
func standing(v *scope.View, edits patch.Patch) (patch.Patch, bool) {
	back, err := edits.Reverse().Rebase(reader(v))
	if err != nil {
		return nil, false
	}
	for i, file := range edits {
		// Among repeated lines an edit can seem to come out although it was never made. Then it still goes in, too.
		now, _ := reader(v)(file.Path) // it was read a moment ago
		if _, err := edits[i : i+1].Rebase(reader(v)); err == nil && !now.Equal(file.New) {
			return nil, false
		}
	}
	return back.Reverse(), true
}

func reader(v *scope.View) func(string) (patch.Content, error) {
	return func(path string) (patch.Content, error) {
		data, err := v.Tree.Bytes(path)
		if errors.Is(err, fs.ErrNotExist) {
			return patch.Content{}, nil
		}
		return patch.Content{Exists: true, Data: data}, err
	}
}

// Undo takes a finding's fix and its test back out of the tree, and returns the paths that changed.
func Undo(patches *patch.Store, f *state.Finding) ([]string, error) {
	a := lastVerified(f)
	if a == nil || !a.Applied || a.Undone {
		return nil, fault.Causef("%s has no fix of bugbot's in the tree", f.ID).
			Remedyf("List those that have with `bugbot state --status fixed`.")
	}
	fix, err := patches.Load(a.Patch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Causef("the patch of %s is not on this machine", f.ID).
			Remedyf("Take it back by hand; `bugbot state show %s` has the diff.", f.ID)
	}
	if err != nil {
		return nil, err
	}
	back, err := fix.Whole().Reverse().Rebase(patches.Read)
	if err == nil {
		err = patches.Apply(back)
	}
	if conflict, ok := errors.AsType[*patch.ConflictError](err); ok {
		return nil, fault.Causef("the lines that fixed %s in %s have been edited since, so nothing was undone", f.ID, conflict.Path).
			Remedyf("If a later fix edited them, undo that first. Otherwise take it back by hand; `bugbot state show %s` has the diff.", f.ID)
	}
	if err != nil {
		return nil, err
	}
	a.Undone = true
	for i := range f.Decisions {
		d := &f.Decisions[i]
		d.Overruled = d.Overruled || (d.Call == state.CallFixed || d.Call == state.CallGone) && !d.Time.Before(a.Time)
	}
	return back.Paths(), nil
}
