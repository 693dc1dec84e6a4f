package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// A model answers with a function of the session's number, counted from 1.
type model struct {
	calls       atomic.Int32
	caches      bool
	spends      func(ctx context.Context, n int, budget float64) (agent.Reply, error) // in place of answer, for a model that reports costs
	activeAfter time.Duration                                                         // if not 0, when a session tells of its first activity
	answer      func(ctx context.Context, n int) (agent.Reply, error)
}

func (m *model) Info() agent.Info {
	return agent.Info{Name: "model", Caches: m.caches, ReportsCost: m.spends != nil}
}

func (m *model) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	if m.activeAfter > 0 {
		time.Sleep(m.activeAfter)
		s.Activity("Read a.py")
	}
	if m.spends != nil {
		return m.spends(ctx, int(m.calls.Add(1)), s.MaxCost)
	}
	return m.answer(ctx, int(m.calls.Add(1)))
}

// failing returns a model whose first so many sessions fail.
func failing(times int, failure func() error) *model {
	return &model{answer: func(_ context.Context, n int) (agent.Reply, error) {
		if n <= times {
			return agent.Reply{}, failure()
		}
		return agent.Reply{Text: "{}"}, nil
	}}
}

func kind(k agent.Kind, ends time.Duration) func() error {
	return func() error {
		return &agent.Error{Kind: k, Message: string(k), Remedy: "Mend it.", RetryAt: time.Now().Add(ends)}
	}
}

const always = 1 << 30

type unobserved struct{}

func (unobserved) Started(state.Session)          {}
func (unobserved) Active(state.Session, string)   {}
func (unobserved) Finished(state.Session, string) {}
func (unobserved) Notice(string)                  {}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type outcome struct {
	credited int
	took     time.Duration
	stop     string
	spend    state.Spend
}

// work gives jobs to a pool, on a clock that skips the waits.
func work(t *testing.T, c Config, jobs int, models ...*model) (o outcome) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.py"), []byte("x = 1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, state.FileName)
	for i, m := range models {
		c.Agents = append(c.Agents, Agent{Agent: m, Name: string(rune('a' + i))})
	}
	c.Jobs, c.MaxSessions = cmp.Or(c.Jobs, 1), cmp.Or(c.MaxSessions, 100)
	c.Timeout, c.Backoff, c.Patience = 15*time.Minute, time.Second, 10*time.Minute
	c.Store, c.Transcripts, c.Observer = state.NewStore(path, nil), must(transcript.Open(dir)), unobserved{}
	c.Repo = must(workspace.Open(t.Context(), dir, path))
	defer c.Repo.Close()
	job := Job{
		Role: agent.Find, Snapshot: must(c.Repo.Resolve(t.Context(), workspace.Request{Dir: dir, All: true})).Snapshot,
		Ask:  func() (agent.Task, string, error) { return agent.Task{Shared: 3}, "prompt", nil },
		Read: func(Answer) (Reading, error) { return Reading{Credit: func(*state.State) { o.credited++ }}, nil },
	}
	synctest.Test(t, func(t *testing.T) {
		p, began := NewPool(c), time.Now()
		defer p.Close()
		if err := FirstFatal(p.Start(t.Context(), slices.Repeat([]Job{job}, jobs)...)()); err != nil {
			t.Error(err)
		}
		if o.took = time.Since(began).Truncate(time.Second); p.Stopped() != nil {
			o.stop = p.Stopped().Error()
		}
	})
	o.spend = must(state.Load(path)).Spent()
	return o
}

func TestHowAPoolMeetsFailures(t *testing.T) {
	broken := func() error { return errors.New("crashed") }
	hangs := &model{answer: func(ctx context.Context, _ int) (agent.Reply, error) {
		<-ctx.Done()
		return agent.Reply{Text: "{}"}, nil
	}}
	for name, c := range map[string]struct {
		Config
		model           *model
		credited, calls int
		took            time.Duration
		stop            string
	}{
		"one retry":             {Config{}, failing(2, broken), 3, 5, 0, ""},
		"five in a row":         {Config{}, failing(always, broken), 0, 5, 0, "failed 5 sessions in a row"},
		"a late answer":         {Config{}, hangs, 0, 5, 75 * time.Minute, "timed out after 15m"},
		"login":                 {Config{Wait: true}, failing(1, kind(agent.Login, time.Hour)), 0, 1, 0, "Mend it."},
		"quota":                 {Config{}, failing(1, kind(agent.Quota, time.Hour)), 0, 1, 0, "--wait"},
		"quota sat out":         {Config{Wait: true}, failing(1, kind(agent.Quota, time.Hour)), 4, 5, time.Hour, ""},
		"quota with no end":     {Config{Wait: true}, failing(1, kind(agent.Quota, 0)), 0, 1, 0, "Mend it."},
		"no wait at the cap":    {Config{Wait: true, MaxSessions: 1}, failing(1, kind(agent.Quota, time.Hour)), 0, 1, 0, "session cap"},
		"throttling is free":    {Config{MaxSessions: 4}, failing(6, kind(agent.Throttled, 0)), 4, 10, 63 * time.Second, ""},
		"throttled for good":    {Config{}, failing(always, kind(agent.Throttled, 0)), 0, 15, 543 * time.Second, "throttled for more than 10m"},
		"throttled for an hour": {Config{}, failing(1, kind(agent.Throttled, time.Hour)), 0, 1, 0, "throttled for more than 10m"},
	} {
		t.Run(name, func(t *testing.T) {
			o := work(t, c.Config, 4, c.model)
			if calls := int(c.model.calls.Load()); o.credited != c.credited || calls != c.calls || o.took != c.took ||
				!strings.Contains(o.stop, c.stop) || (o.stop == "") != (c.stop == "") {
				t.Errorf("%d calls ended in %+v", calls, o)
			}
		})
	}
}

func TestThrottlingLowersParallelism(t *testing.T) {
	var afterwards atomic.Int32
	m := &model{}
	m.answer = func(_ context.Context, n int) (agent.Reply, error) {
		time.Sleep(time.Second)
		switch {
		case n <= 4:
			return agent.Reply{}, kind(agent.Throttled, 0)()
		case n == 5:
			afterwards.Store(m.calls.Load() - 4)
		}
		time.Sleep(time.Second)
		return agent.Reply{Text: "{}"}, nil
	}
	if o := work(t, Config{Jobs: 4}, 6, m); o.credited != 6 || afterwards.Load() > 2 {
		t.Errorf("%d sessions at a time ended in %+v", afterwards.Load(), o)
	}
}

func TestCostCapHoldsHoweverManyJobs(t *testing.T) {
	m := &model{answer: func(context.Context, int) (agent.Reply, error) {
		time.Sleep(time.Minute)
		return agent.Reply{Text: "{}", Usage: agent.Usage{Cost: 1}}, nil
	}}
	o := work(t, Config{Jobs: 16, MaxCost: 5}, 20, m)
	if o.spend.Cost != 5 || o.credited != 5 || !strings.Contains(o.stop, "cost cap ($5.00)") {
		t.Errorf("got %+v", o)
	}
}

func TestAgentsShareSessionsAndCoverForEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		second *model
		calls  int32
	}{
		"both work":      {failing(0, nil), 6},
		"one logged out": {failing(always, kind(agent.Login, 0)), 1},
		"one broken":     {failing(always, kind(agent.Failed, 0)), 5},
	} {
		if o := work(t, Config{}, 12, failing(0, nil), c.second); o.credited != 12 || o.stop != "" || c.second.calls.Load() != c.calls {
			t.Errorf("%s: %d calls ended in %+v", name, c.second.calls.Load(), o)
		}
	}
}

func TestPortable(t *testing.T) {
	for text, want := range map[string]string{
		"open /repo/a/b.go: denied":         "open a/b.go: denied",
		`File "/home/u/agent.py", line 3`:   `File "…/agent.py", line 3`,
		`at C:\Users\u\agent.js`:            "at …/agent.js",
		"run /login, see https://a.b/c/d/e": "run /login, see https://a.b/c/d/e",
	} {
		if got := ScrubPaths(text, "/repo"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSiblingsWaitForTheFirstSession(t *testing.T) {
	for name, c := range map[string]struct {
		caches                  bool
		activeAfter, rest, took time.Duration
	}{
		"no cache":     {false, 0, time.Minute, time.Minute},
		"its activity": {true, time.Second, time.Minute, time.Minute + 2*time.Second},
		"its end":      {true, 0, 2 * time.Second, 4 * time.Second},
		"its silence":  {true, 0, time.Minute, time.Minute + headStart},
	} {
		t.Run(name, func(t *testing.T) {
			m := &model{caches: c.caches, activeAfter: c.activeAfter, answer: func(context.Context, int) (agent.Reply, error) {
				time.Sleep(c.rest)
				return agent.Reply{Text: "{}", Usage: agent.Usage{InputTokens: 10, CachedTokens: 8}}, nil
			}}
			if o := work(t, Config{Jobs: 3}, 3, m); o.took != c.took || o.credited != 3 || o.spend.CachedTokens != 24 {
				t.Errorf("got %+v, want it to take %v", o, c.took)
			}
		})
	}
}
