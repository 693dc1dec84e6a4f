package bugbot_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

const (
	watchQuiet = 60 * time.Millisecond
	watchCode  = "def mean(xs)\n  xs.sum / xs.size\nend\n"
)

var watchBug = fakeagent.Bug{File: "a.rb", Snippet: "xs.sum / xs.size", Title: "Divides by zero"}

// A desk is a git repository with a watcher on it, and the scripted agent that it asks.
type desk struct {
	t        testing.TB
	dir      string
	script   fakeagent.Script
	before   func(context.Context) error // if not nil, is called first by each session
	requests chan bugbot.Request

	mu      sync.Mutex
	held    []agent.Session
	status  bugbot.WatchStatus
	result  *bugbot.Result
	results int
	notes   []string
}

func newDesk(t testing.TB, bugs ...fakeagent.Bug) *desk {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	d := &desk{t: t, dir: t.TempDir(), script: fakeagent.Script{Bugs: bugs}, requests: make(chan bugbot.Request)}
	d.save("a.rb", watchCode)
	d.save(".gitignore", "bugbot-state.json\n/build/\n*.log\n")
	d.git("init -q -b main", "add -A", "commit -qm first")
	return d
}

func (d *desk) Info() agent.Info { return agent.Info{Name: "desk"} }

func (d *desk) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	d.mu.Lock()
	d.held = append(d.held, s)
	d.mu.Unlock()
	if d.before != nil {
		if err := d.before(ctx); err != nil {
			return agent.Reply{}, err
		}
	}
	return agent.Reply{Text: string(d.script.Answer(cmp.Or(s.Dir, d.dir), s.Task, s.Prompt))}, nil
}

func (d *desk) ok(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) save(name, text string) {
	d.ok(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	d.ok(os.WriteFile(d.path(name), []byte(text), 0o644))
}

// git runs commands. One that starts with "!" must fail.
func (d *desk) git(commands ...string) {
	d.t.Helper()
	for _, command := range commands {
		command, fails := strings.CutPrefix(command, "!")
		args := strings.Fields("-c user.name=t -c user.email=t@example.com -c core.editor=true -c core.compression=0 -c gc.auto=0 " + command)
		if out, err := exec.Command("git", append([]string{"-C", d.dir}, args...)...).CombinedOutput(); (err != nil) != fails {
			d.t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
}

func (d *desk) options() bugbot.Options {
	return bugbot.Options{Dir: d.dir, Agents: []agent.Agent{d}, NoPrepass: true, NoFix: true}
}

// review does a whole run, and forgets its sessions.
func (d *desk) review(want state.Verdict) {
	d.t.Helper()
	o := d.options()
	o.Test = []string{bugbot.NoTests}
	r, err := bugbot.Run(d.t.Context(), o)
	if d.ok(err); r.Verdict != want {
		d.t.Fatalf("the run ended %s, want %s", r.Verdict, want)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.held = nil
}

func (d *desk) watch(w bugbot.WatchOptions) { d.watchWith(d.options(), w) }

func (d *desk) watchWith(o bugbot.Options, w bugbot.WatchOptions) {
	w.QuietPeriod, w.Requests = cmp.Or(w.QuietPeriod, watchQuiet), d.requests
	o.Events = func(e bugbot.Event) {
		d.mu.Lock()
		defer d.mu.Unlock()
		switch e.Kind {
		case bugbot.Noted:
			d.notes = append(d.notes, e.Message)
		case bugbot.Watching:
			if d.status = *e.Watch; e.Result != nil {
				d.result, d.results = e.Result, d.results+1
			}
		}
	}
	ended := make(chan error)
	go func() { ended <- bugbot.Watch(d.t.Context(), o, w) }()
	d.t.Cleanup(func() { d.ok(<-ended) })
	d.until("the first result", func() bool { return d.result != nil })
}

// until waits for a condition, which it tests under the lock.
func (d *desk) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		d.mu.Lock()
		done, status, held := holds(), d.status, len(d.held)
		d.mu.Unlock()
		if done {
			return
		} else if time.Now().After(deadline) {
			d.t.Fatalf("waited in vain for %s: %+v after %d sessions", what, status, held)
		}
	}
}

func (d *desk) is(a bugbot.Activity, message string) {
	d.t.Helper()
	d.until(string(a)+" "+message, func() bool { return d.status.Activity == a && strings.Contains(d.status.Message, message) })
}

func (d *desk) shows(v state.Verdict) {
	d.t.Helper()
	d.until(string(v), func() bool { return d.result.Verdict == v })
}

func (d *desk) showsBugAt(line int) {
	d.t.Helper()
	d.until("the finding", func() bool {
		return slices.ContainsFunc(d.result.Findings, func(f *state.Finding) bool { return f.Live() && f.Line == line })
	})
}

// cost waits until there have been so many sessions since its last call, sees that no more follow, and returns them.
func (d *desk) cost(sessions int) (held []agent.Session) {
	d.t.Helper()
	idle := func() bool { return len(d.held) >= sessions && d.status.Activity == bugbot.WatchIdle }
	d.until("the sessions", idle)
	time.Sleep(3 * watchQuiet)
	d.until("the sessions", idle)
	d.mu.Lock()
	held, d.held = d.held, nil
	d.mu.Unlock()
	if len(held) != sessions {
		d.t.Fatalf("%d sessions, want %d; the last was %s on %v", len(held), sessions, held[len(held)-1].Role, held[len(held)-1].Files)
	}
	return held
}

func (d *desk) stored() *state.State {
	s, err := state.Load(d.path(state.FileName))
	d.ok(err)
	return s
}
