package bugbot

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/fswatch"
	"github.com/bugbot/bugbot/state"
)

const (
	pollEvery = time.Second
	pollShare = 10 // polling rests this many times as long as a look takes
)

// A sight is what a watcher knows of the tree, and its means to learn more.
type sight struct {
	files  *fswatch.Watcher // nil when polling
	poll   <-chan time.Time // nil unless polling
	head   *fswatch.Head
	layout *fswatch.Layout

	pass      *pass
	rough     bool   // pass has followed saves since the last full look
	terms     string // what the state said of the scope and the gates at that look
	operation string // that git is in the middle of
	moved     bool   // git has put other code in the tree since the last look
	fault     error  // why the last look failed
}

func (w *watcher) listen() {
	var err error
	if !w.Poll {
		w.files, err = fswatch.New()
	}
	w.survey(err, 0)
}

func (w *watcher) stopListening() {
	if w.files != nil {
		w.files.Close()
		w.files = nil
	}
}

func (w *watcher) heard() <-chan struct{} {
	if w.files == nil {
		return nil
	}
	return w.files.C
}

// survey sees to it that the next change is noticed, after a full look that took so long.
func (w *watcher) survey(err error, took time.Duration) {
	if w.files != nil {
		folders := append(w.layout.Survey(w.pass.tree.Snapshot), w.head.Folders()...)
		err = w.files.Follow(append(folders, filepath.Dir(resolved(w.origin.statePath)), filepath.Dir(w.configFile())))
	}
	if err != nil {
		w.stopListening()
		w.notef("%v, so bugbot polls for changes", err)
	}
	if w.files == nil {
		w.poll = time.After(max(min(pollEvery, w.QuietPeriod/2), pollShare*took))
	}
}

func (w *watcher) configFile() string {
	return resolved(cmp.Or(w.origin.ConfigFile, filepath.Join(w.origin.repo.Root, config.RepoFile)))
}

// resolved returns a file's path as events spell it.
func resolved(file string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		return filepath.Join(dir, filepath.Base(file))
	}
	return file
}

// hear looks at what may have changed, if any of it matters.
func (w *watcher) hear(ctx context.Context, c fswatch.Changes) {
	var saved []string
	full, written := c.Unknown, false
	statePath, configFile := resolved(w.origin.statePath), w.configFile()
	for _, path := range c.Paths {
		if name, matters := w.layout.Matters(w.pass.tree.Snapshot, path); matters {
			saved = append(saved, name)
			_, known := w.pass.tree.File(name)
			full = full || !known || filepath.Base(path) == ".gitignore"
		}
		full, written = full || path == configFile || w.head.Concerns(path), written || path == statePath
	}
	if written && !full {
		terms, err := w.memory.terms(w.pass.project, w.job == nil)
		full = err != nil || terms != w.terms || w.fault != nil
	}
	switch {
	case full || len(saved) > 0 && (w.fault != nil || w.pass.unchanged): // with no kept choice, an edit changes the scope
		w.notice(ctx, nil)
	case len(saved) > 0:
		w.notice(ctx, saved)
	case written:
		w.show()
	}
}

// notice looks at the saved files, or with none at everything, shows the findings, and notes the work that follows.
func (w *watcher) notice(ctx context.Context, saved []string) {
	if w.consultGit(); w.moved { // first, as git writes its reflog after the files
		saved = nil
	}
	before, began := w.pass, time.Now()
	if w.fault = w.lookAt(ctx, saved); ctx.Err() != nil {
		return
	}
	took := time.Since(began)
	if w.moved {
		w.moved = w.fault != nil
		w.startOver()
	} else if changed := w.pass.tree.Differences(before.tree.Snapshot); len(changed) > 0 {
		w.saved(slices.DeleteFunc(changed, func(path string) bool { return w.pass.tree.Version(path) == before.tree.Version(path) }))
	}
	w.show()
	if saved == nil {
		w.survey(nil, took)
	}
}

func (w *watcher) consultGit() {
	operation, moved := w.head.Check()
	w.operation, w.moved = operation, w.moved || moved
}

func (w *watcher) lookAt(ctx context.Context, saved []string) error {
	if saved != nil {
		snapshot, err := w.origin.repo.Refresh(ctx, w.pass.tree.Snapshot, saved)
		if err != nil || snapshot.ID == w.pass.tree.ID {
			return err
		}
		view := *w.pass.view
		view.Snapshot = snapshot
		ps, err := w.pass.newPass(&view)
		if err == nil {
			w.pass, w.rough = ps, true
		}
		return err
	}
	p := *w.origin
	p.branch, p.commit = p.repo.Head(ctx)
	choices, last, err := w.memory.settings(w.job == nil)
	if err != nil {
		return err
	}
	view, err := p.settle(ctx, choices)
	if err != nil {
		return err
	}
	if p.follow(last); len(p.Agents) > 0 { // what they earn is no replay because the last run was one
		p.replay = w.origin.replay
	}
	ps, err := p.newPass(view)
	if err == nil {
		w.pass, w.rough, w.terms = ps, false, termsOf(choices[p.choiceKey()], last)
	}
	return err
}

func termsOf(c state.Choice, last state.Run) string {
	return fmt.Sprintf("%t %q %q %q %t %t %q", c.All, c.Base, c.Fallback, last.Verify, last.Strict, last.Replay, last.TestKey)
}
