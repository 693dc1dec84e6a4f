package lsp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

const (
	debounce = 30 * time.Millisecond
	// statePoll is how soon a change to the state file is noticed where the system sends no events.
	statePoll = 2 * time.Second
)

// A finding is a live one, with the lines of the version of its file that it refers to.
type finding struct {
	*state.Finding
	text []string
}

// recheck asks for a check. Requests that come while one waits are one request.
func (s *server) recheck() {
	select {
	case s.stale <- struct{}{}:
	default:
	}
}

// keepChecking does the checks. After one that fails the findings stay, as an empty list would look like clean code.
func (s *server) keepChecking() {
	var failure string
	var findings map[string][]finding
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.stale:
		}
		if !pause(s.life, debounce) {
			return
		}
		select {
		case <-s.stale:
		default:
		}
		began := time.Now()
		now, err := s.check(findings)
		if err == nil {
			if findings == nil && s.Watch != nil { // not sooner, as a watcher cannot begin on a damaged state
				s.work.Go(s.watch)
			}
			failure, findings = "", now
			s.mu.Lock()
			s.findings = findings
			s.publish("", "")
			s.mu.Unlock()
		} else if err.Error() != failure {
			failure = err.Error()
			s.say(levelError, failure)
		}
		pause(s.life, time.Since(began)) // a run saves all the time, and must not keep a core busy here
	}
}

// check returns the live findings by file. It takes the texts that it can from the last check.
func (s *server) check(last map[string][]finding) (map[string][]finding, error) {
	r, err := bugbot.Check(s.life, s.Options)
	if err != nil {
		return nil, err
	}
	texts := map[string][]string{}
	for _, findings := range last {
		for _, f := range findings {
			texts[f.Version] = f.text
		}
	}
	var repo *workspace.Repo
	live := map[string][]finding{}
	for _, f := range slices.SortedStableFunc(slices.Values(r.State.Sorted()), order.Compare) {
		if !f.Live() || !filepath.IsLocal(f.File) {
			continue
		}
		if _, known := texts[f.Version]; !known {
			if repo == nil {
				if repo, err = workspace.Open(s.life, r.Root, s.statePath); err != nil {
					return nil, err
				}
				defer repo.Close()
			}
			// The file on disk may have been saved again since the check, so it comes second.
			data, err := repo.Content(f.Version)
			if err != nil {
				data = s.onDisk(f.File)
			}
			texts[f.Version] = source.Lines(data)
		}
		live[f.File] = append(live[f.File], finding{f, texts[f.Version]})
	}
	return live, nil
}

// onDisk returns a source file, or nothing for anything else.
func (s *server) onDisk(name string) []byte {
	path := s.folder.path(name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > workspace.MaxSource {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// followState asks for a first check, and for another whenever the state file changes.
func (s *server) followState() {
	var events <-chan fsnotify.Event
	var faults <-chan error
	// A save replaces the file, so its folder is watched. If that fails, the poll remains.
	if w, err := fsnotify.NewWatcher(); err == nil {
		defer w.Close()
		if w.Add(filepath.Dir(s.statePath)) == nil {
			events, faults = w.Events, w.Errors
		}
	}
	poll := time.NewTicker(statePoll)
	defer poll.Stop()
	seen, _ := os.Stat(s.statePath)
	s.recheck()
	for {
		select {
		case <-s.life.Done():
			return
		case <-faults:
		case e := <-events:
			if filepath.Base(e.Name) == filepath.Base(s.statePath) && e.Op != fsnotify.Chmod {
				seen, _ = os.Stat(s.statePath)
				s.recheck()
			}
		case <-poll.C:
			if now, _ := os.Stat(s.statePath); !unchanged(seen, now) {
				seen = now
				s.recheck()
			}
		}
	}
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// pause waits, and reports whether ctx is still going.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
