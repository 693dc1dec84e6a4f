package lsp

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/state"
)

// watching starts a server with a watcher on a damaged state, mends that, and saves until a review begins.
// A watcher takes the code that it first sees for old, and the editor is not told when that is.
func (e *editor) watching(text string) {
	e.config.Watch = &bugbot.WatchOptions{QuietPeriod: 20 * time.Millisecond}
	e.write(state.FileName, "{")
	e.start(capable)
	e.await("window/showMessage", state.FileName)
	e.must(state.New().Save(filepath.Join(e.dir, state.FileName)))
	for deadline := time.Now().Add(30 * time.Second); e.sessions.Load() == 0 && time.Now().Before(deadline); text += "more=1\n" {
		e.save(text)
		for waited := 0; waited < 100 && e.sessions.Load() == 0; waited++ {
			time.Sleep(5 * time.Millisecond)
		}
	}
}

func TestWatcherShowsProgressAndNewFindings(t *testing.T) {
	e := newEditor(t, "a.sh", "one=1\n")
	e.script.Bugs = []fakeagent.Bug{{File: "a.sh", Snippet: "more=1", Title: "More is too much"}}
	proceed := make(chan struct{})
	e.before = func(ctx context.Context, _ agent.Session) {
		select {
		case <-proceed:
		case <-ctx.Done():
		}
	}
	e.watching("one=1\nmore=1\n")
	e.await(`"kind":"begin"`, "Reviewing")
	close(proceed)
	e.await(`"kind":"end"`)
	e.open(e.read("a.sh"))
	e.await("More is too much", `"severity":1`, `"version":1`)
}

func TestLeavingStopsTheSessions(t *testing.T) {
	e := newEditor(t, "a.sh", "one=1\n")
	e.before = func(ctx context.Context, _ agent.Session) { <-ctx.Done() }
	e.watching(code)
	e.await(`"kind":"begin"`)
	e.call("shutdown", nil)
	e.notify("exit", nil)
	e.must(<-e.done)
	unlock, err := state.Lock(filepath.Join(e.dir, state.FileName))
	e.must(err)
	unlock()
}
