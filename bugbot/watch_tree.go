package bugbot

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/fswatch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

const (
	pollEvery = time.Second
	pollShare = 10 // polling rests this many times as long as a look takes
)

// A treeState is what a watcher knows of the tree, and its means to learn more.
type treeState struct {
	files  *fswatch.Watcher // nil when polling
	poll   <-chan time.Time // nil unless polling
	head   *fswatch.Head
	layout *fswatch.Layout

	setup     *setup
	view      *scope.View
	partial   bool   // view has followed saves since the last full look
	terms     string // what the state said of the scope and the gates at that look
	operation string // that git is in the middle of
	moved     bool   // git has put other code in the tree since the last look
	broken    error  // why the last look failed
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

func (w *watcher) fileEvents() <-chan struct{} {
	if w.files == nil {
		return nil
	}
	return w.files.C
}

// survey sees to it that the next change is noticed, after a full look that took so long.
func (w *watcher) survey(err error, took time.Duration) {
	if w.files != nil {
		folders := append(w.layout.Survey(w.view.Tree.Snapshot), w.head.Folders()...)
		err = w.files.Follow(append(folders, filepath.Dir(paths.ResolveFolder(w.origin.statePath)), filepath.Dir(w.configFile())))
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
	return paths.ResolveFolder(cmp.Or(w.origin.opts.ConfigFile, filepath.Join(w.origin.repo.Root, config.RepoFile)))
}

// onEvents looks at what may have changed, if any of it matters.
func (w *watcher) onEvents(ctx context.Context, c fswatch.Changes) {
	var saved []string
	full, written := c.Unknown, false
	statePath, configFile := paths.ResolveFolder(w.origin.statePath), w.configFile()
	for _, path := range c.Paths {
		if name, matters := w.layout.Matters(w.view.Tree.Snapshot, path); matters {
			saved = append(saved, name)
			_, known := w.view.Tree.File(name)
			full = full || !known || filepath.Base(path) == ".gitignore"
		}
		full, written = full || path == configFile || w.head.Concerns(path), written || path == statePath
		if name, _ := paths.Inside(w.origin.repo.Root, path); workspace.IsDismissal(name) {
			full = true
		}
	}
	if written && !full {
		terms, err := w.cache.terms(w.setup, w.job == nil)
		full = err != nil || terms != w.terms || w.broken != nil
	}
	switch {
	case full || len(saved) > 0 && (w.broken != nil || w.setup.unchanged): // with no kept choice, an edit changes the scope
		w.rescan(ctx, nil)
	case len(saved) > 0:
		w.rescan(ctx, saved)
	case written:
		w.show()
	}
}

// rescan looks at the saved files, or with none at everything, shows the findings, and notes the work that follows.
func (w *watcher) rescan(ctx context.Context, saved []string) {
	w.consultGit()
	if w.moved { // first, as git writes its reflog after the files
		saved = nil
	}
	before, began := w.view, time.Now()
	w.broken = w.lookAt(ctx, saved)
	if ctx.Err() != nil {
		return
	}
	took := time.Since(began)
	if w.moved {
		w.moved = w.broken != nil
		w.startOver()
	} else if changed := w.view.Tree.Differences(before.Tree.Snapshot); len(changed) > 0 {
		w.saved(slices.DeleteFunc(changed, func(path string) bool { return w.view.Tree.Version(path) == before.Tree.Version(path) }))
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
		snapshot, err := w.origin.repo.Refresh(ctx, w.view.Snapshot, saved)
		if err != nil || snapshot.ID == w.view.Tree.ID {
			return err
		}
		resolved := *w.view.View
		resolved.Snapshot = snapshot
		v, err := scope.New(w.view.Config, &resolved)
		if err == nil {
			w.view, w.partial = v, true
		}
		return err
	}
	choices, last, err := w.cache.settings(w.job == nil)
	if err != nil {
		return err
	}
	set, v, err := w.origin.settle(ctx, choices, last)
	if err == nil {
		w.setup, w.view, w.partial = set, v, false
		w.terms = termsOf(choices[set.choiceKey()], last)
	}
	return err
}

func termsOf(c state.Choice, last state.Run) string {
	return fmt.Sprintf("%t %q %q %q %t %t %q", c.All, c.Base, c.Fallback, last.Verify, last.Strict, last.Replay, last.TestKey)
}
