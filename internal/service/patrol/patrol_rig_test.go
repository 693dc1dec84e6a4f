package patrol

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const (
	buggy = "def mean(xs)\n  xs.sum / xs.size\nend\n"
	sound = "def mean(xs)\n  xs.fetch(0, 0)\nend\n"
)

var divides = fakeagent.Bug{File: "a.rb", Snippet: "xs.sum / xs.size", Title: "Divides by zero"}

// A rig is a checkout with a bare remote, an agent and a clock that jumps.
type rig struct {
	t                *testing.T
	checkout, remote string
	settings         Settings
	script           fakeagent.Script

	mu       sync.Mutex
	now      time.Time
	limit    time.Duration      // of the attempt under way
	expire   context.CancelFunc // reaches that limit
	sessions []agent.Session
	notes    []string
	fail     func(context.Context, agent.Session) error // if not nil, has its say on every session
}

func newRig(t *testing.T) *rig {
	t.Helper()
	home := testenv.Home(t)
	r := &rig{t: t, checkout: filepath.Join(home, "my checkout"), remote: filepath.Join(home, "shop.git"), now: time.Now().Truncate(time.Second)}
	r.git(home, "init", "-q", "--bare", "-b", "trunk", r.remote)
	r.git(home, "init", "-q", "-b", "trunk", r.checkout)
	r.git(r.checkout, "remote", "add", "origin", "../shop.git")
	r.push("a.rb", buggy)
	r.settings = Settings{Clock: r, Scan: bugbot.Options{Agents: []agent.Agent{r}, NoPrepass: true, Events: func(e bugbot.Event) {
		if e.Kind == bugbot.Noted {
			r.notes = append(r.notes, e.Message)
		}
	}}}
	return r
}

func (r *rig) git(dir string, args ...string) string {
	r.t.Helper()
	out, err := runGit(r.t.Context(), dir, nil, args...)
	r.check(err)
	return out
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// push commits a file, pushes it, and returns the commit.
func (r *rig) push(name, content string) string {
	r.t.Helper()
	r.check(os.WriteFile(filepath.Join(r.checkout, name), []byte(content), 0o644))
	r.git(r.checkout, "add", ".")
	r.git(r.checkout, "commit", "-q", "-m", "step")
	r.git(r.checkout, "push", "-q", "--force", "origin", "HEAD")
	return r.git(r.checkout, "rev-parse", "HEAD")
}

func (r *rig) open() *Checkout {
	r.t.Helper()
	s, err := Open(r.t.Context(), Target{Source: r.checkout})
	r.check(err)
	return s
}

func (r *rig) status() Status {
	r.t.Helper()
	st, err := r.open().Status()
	r.check(err)
	return st
}

func (r *rig) once() error {
	s := r.settings
	s.Once = true
	return r.open().Run(r.t.Context(), s)
}

// until patrols for as long as more says so, which is asked at each stage.
func (r *rig) until(more func(Status) bool) error {
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	s := r.settings
	s.Changed = func(st Status) {
		if ctx.Err() == nil && !more(st) {
			stop()
		}
	}
	return r.open().Run(ctx, s)
}

// spent returns the sessions since it was last called.
func (r *rig) spent() []agent.Session {
	sessions := r.sessions
	r.sessions = nil
	return sessions
}

func (r *rig) Info() agent.Info { return agent.Info{Name: "rig", CanEdit: true} }

func (r *rig) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	r.mu.Lock()
	r.sessions = append(r.sessions, s)
	r.mu.Unlock()
	if r.fail != nil {
		if err := r.fail(ctx, s); err != nil {
			return agent.Reply{}, err
		}
	}
	return agent.Reply{Text: string(r.script.Answer(s.Dir, s.Task, s.Prompt))}, nil
}

func (r *rig) Now() time.Time { return r.now }

func (r *rig) Sleep(_ context.Context, d time.Duration) { r.now = r.now.Add(d) }

func (r *rig) Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, r.expire = context.WithCancel(ctx)
	r.limit = d
	return ctx, r.expire
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}
