package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/state"
)

// lockRetry is how often a fix tries again while another run has the state.
const lockRetry = 2 * time.Second

// A fixing is a fix that is under way.
type fixing struct {
	token  string // of its progress bar
	cancel context.CancelFunc
}

// startFix returns at once, as a fix takes longer than editors wait for an answer.
func (s *server) startFix(ref string) error {
	for _, d := range s.docs {
		for _, f := range place(s.findings[d.name], d, s.can.encoding) {
			if f.edited && (f.ID == ref || f.Key() == ref) {
				return fault.Causef("the lines of %s have unsaved edits", f.ID).Remedyf("Save the file, and ask again.")
			}
		}
	}
	if _, busy := s.fixes[ref]; busy {
		return fmt.Errorf("%s is being fixed already", ref)
	}
	ctx, cancel := context.WithCancel(s.life)
	bar := &progress{s: s, title: notice("Fixing " + ref), token: s.newToken(), cancellable: true}
	s.fixes[ref] = fixing{bar.token, cancel}
	s.work.Go(func() {
		defer cancel()
		done, err := s.fix(ctx, ref, bar)
		bar.end()
		s.mu.Lock()
		delete(s.fixes, ref)
		s.mu.Unlock()
		if err == nil {
			s.say(levelInfo, done)
		} else if ctx.Err() == nil {
			s.say(levelWarning, err.Error())
		}
	})
	return nil
}

func (s *server) cancelFix(token string) {
	for _, f := range s.fixes {
		if f.token == token {
			f.cancel()
		}
	}
}

// fix gets a proven fix and hands it to the editor. It returns what to tell the user.
func (s *server) fix(ctx context.Context, ref string, bar *progress) (string, error) {
	o := s.Options
	o.PatchOnly, o.Events = true, func(e bugbot.Event) {
		s.record(e)
		bar.follow(e)
	}
	bar.report("starting")
	r, err := bugbot.Fix(ctx, o, ref)
	for errors.Is(err, state.ErrLocked) && pause(ctx, lockRetry) {
		bar.report("waiting for another run")
		r, err = bugbot.Fix(ctx, o, ref)
	}
	if err != nil {
		return "", err
	}
	if len(r.Fixes) == 0 {
		return "", fmt.Errorf("%s is not fixed: %s", ref, cmp.Or(r.Gates.Unfinished, "no attempt was made"))
	}
	result := r.Fixes[0]
	f := r.State.Lookup(result.ID)
	if result.Outcome != state.Verified || f == nil {
		return "", fmt.Errorf("%s is not fixed: %s", ref, result.Reason)
	}
	if f.Status == state.Dismissed {
		return "", fmt.Errorf("%s was dismissed meanwhile, so its fix is not applied", f.ID)
	}
	paths, err := s.offer(ctx, f)
	if err != nil {
		return "", fault.Causef("the fix of %s is proven but not applied, as %w", f.ID, err).
			Remedyf("It is kept: ask again, or run `bugbot fix %s`.", f.ID)
	}
	return fmt.Sprintf("the fix of %s is proven. Save %s to keep it.", f.ID, text.List(paths, 5)), nil
}

// offer sends the editor a finding's latest proven fix, and returns the files that it changes.
func (s *server) offer(ctx context.Context, f *state.Finding) ([]string, error) {
	if !s.can.edits {
		return nil, errors.New("this editor takes no edits from a server")
	}
	var name string
	for _, a := range f.Attempts {
		if a.Outcome == state.Verified {
			name = a.Patch
		}
	}
	store, err := patch.Open(s.folder.root)
	if err != nil {
		return nil, err
	}
	fix, err := store.Load(name)
	if err != nil {
		return nil, err
	}
	var changes []object
	s.mu.Lock()
	for _, file := range fix.Whole() {
		more, fault := s.changesFor(file, store.Read)
		changes, err = slices.Concat(changes, more), cmp.Or(err, fault)
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	var answer struct {
		Applied       bool
		FailureReason string
	}
	edit := object{"label": notice("bugbot: fix " + f.ID), "edit": object{"documentChanges": changes}}
	if err := s.conn.Call(ctx, "workspace/applyEdit", edit, &answer); err != nil {
		return nil, fmt.Errorf("the editor failed: %w", err)
	}
	if !answer.Applied {
		return nil, fmt.Errorf("the editor declined it (%s)", cmp.Or(answer.FailureReason, "no reason given"))
	}
	return fix.Whole().Paths(), nil
}
