package bugbot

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
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// maxDiff bounds the diff that the state holds for reading. The shelf has the whole patch.
const maxDiff = 32 << 10

// verify checks a fix and, if it holds, lands it.
func (m *mending) verify(ctx context.Context, fix patch.Fix, reason string) (result FixResult, err error) {
	err = m.shop.Verify(ctx, *m.proof, fix, func(fix patch.Fix, runs []state.ProofRun, accept func()) error {
		result, err = m.land(ctx, fix, state.Attempt{Outcome: state.Verified, Reason: reason, Test: &m.proof.Regression, Runs: runs}, accept)
		return err
	})
	return result, err
}

// land puts a verified fix into the user's tree. The attempt is saved first, and
// counts as applied once a pass finds the patch in the tree, so a crash at any point loses nothing.
func (m *mending) land(ctx context.Context, fix patch.Fix, a state.Attempt, accept func()) (result FixResult, err error) {
	if a.Patch, err = m.shelf.Save(fix); err != nil {
		return result, err
	}
	a.Diff = text.Clip(text.Scrubbed(fix.Code.Diff()+fix.Test.Diff(), ""), maxDiff)
	if err := cmp.Or(m.note(a), m.store.Flush()); err != nil {
		return result, err
	}
	result = FixResult{Outcome: state.Verified, Reason: a.Reason, PatchFile: m.shelf.DiffPath(a.Patch)}
	if m.PatchOnly {
		accept()
		result.Reason = "its fix is proven, and only the patch is asked for"
		return result, nil
	}

	m.code.Lock()
	defer m.code.Unlock()
	err = m.store.View(func(s *state.State) {
		f := s.Lookup(m.id)
		result.Closed = f == nil || f.Status == state.Dismissed
	})
	if err != nil || result.Closed {
		result.Reason = "it was dismissed meanwhile"
		return result, err
	}
	if err := m.shelf.Apply(fix.Whole()); err != nil {
		if conflict, ok := errors.AsType[*patch.ConflictError](err); ok {
			err = fmt.Errorf("%s was edited meanwhile", conflict.Path)
		}
		result.Reason = fmt.Sprintf("its fix is proven but not applied, as %v", err)
		return result, nil
	}
	accept()
	result.Applied, result.PatchFile = true, ""
	_, err = m.relook(context.WithoutCancel(ctx))
	return result, err
}

// adoptFixes closes the findings whose proven fix stands in the tree with its test, whoever put it there.
func (p *pass) adoptFixes(s *state.State) {
	for _, f := range s.Findings {
		a := lastVerified(f)
		if a == nil || a.Applied || f.Absent || f.Status == state.Dismissed {
			continue
		}
		shelf, err := patch.Open(p.repo.Root)
		if err != nil {
			return
		}
		fix, err := shelf.Load(a.Patch)
		if err != nil {
			continue
		}
		code, fixed := p.standing(fix.Code)
		if _, tested := p.standing(fix.Test); !fixed || !tested {
			continue
		}
		d := state.Decision{By: state.ByProof, Call: state.CallFixed, Replay: a.Replay, Reason: a.Reason}
		var added []track.Place
		for _, file := range code {
			d.Removed = append(d.Removed, p.tracker.EditedFrom(file.Path, source.Lines(file.Old.Data))...)
			if !file.Old.Exists {
				added = append(added, track.Place{File: file.Path, Range: source.Range{Start: 1, End: len(p.tree.Text(file.Path))}})
			}
		}
		a.Applied = true
		p.tracker.Decide(f, d, added...)
	}
}

// standing reports whether all of a patch's edits are in the tree, beside any others.
// It returns them as a patch that leads to the files as they are.
func (p *pass) standing(edits patch.Patch) (patch.Patch, bool) {
	back, err := edits.Reverse().Rebase(p.content)
	if err != nil {
		return nil, false
	}
	for i, file := range edits {
		// Among repeated lines an edit can seem to come out although it was never made. Then it still goes in, too.
		now, _ := p.content(file.Path) // it was read a moment ago
		if _, err := edits[i : i+1].Rebase(p.content); err == nil && !now.Equal(file.New) {
			return nil, false
		}
	}
	return back.Reverse(), true
}

func (p *pass) content(path string) (patch.Content, error) {
	data, err := p.tree.Bytes(path)
	if errors.Is(err, fs.ErrNotExist) {
		return patch.Content{}, nil
	}
	return patch.Content{Exists: true, Data: data}, err
}

// Undo takes a finding's fix and its test back out of the tree, and returns the finding with the paths that
// changed. If any line of them has been edited since, it changes nothing. Edits elsewhere in those files are kept.
func Undo(ctx context.Context, o Options, ref string) (undone *state.Finding, paths []string, err error) {
	o.CI = false
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	defer p.repo.Close()
	unlock, err := state.Lock(p.statePath)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	shelf, err := patch.Open(p.repo.Root)
	if err == nil {
		_, err = shelf.Recover()
	}
	if err != nil {
		return nil, nil, err
	}
	err = state.Update(p.statePath, func(s *state.State) error {
		view, err := p.settle(ctx, s.Scopes)
		if err != nil {
			return err
		}
		p.follow(s.LastRun)
		if _, err = p.sync(s, view); err != nil {
			return err
		}
		if undone, err = s.Find(ref); err != nil {
			return err
		}
		if paths, err = takeBack(shelf, undone); err != nil {
			return err
		}
		if view, err = p.repo.Resolve(context.WithoutCancel(ctx), p.request); err == nil {
			_, err = p.sync(s, view)
		}
		return err
	})
	return undone, paths, err
}

func takeBack(shelf *patch.Store, f *state.Finding) ([]string, error) {
	a := lastVerified(f)
	if a == nil || !a.Applied || a.Undone {
		return nil, fault.Causef("%s has no fix of bugbot's in the tree", f.ID).
			Remedyf("List those that have with `bugbot state --status fixed`.")
	}
	fix, err := shelf.Load(a.Patch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Causef("the patch of %s is not on this machine", f.ID).
			Remedyf("Take it back by hand; `bugbot state show %s` has the diff.", f.ID)
	}
	if err != nil {
		return nil, err
	}
	back, err := fix.Whole().Reverse().Rebase(shelf.Read)
	if err == nil {
		err = shelf.Apply(back)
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
