package stage_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/find"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is all that a stage needs, with no command around it. Its agent follows a script.
type rig struct {
	script fakeagent.Script
	view   *scope.View
	store  *state.Store
	pool   *session.Pool
}

func newRig(t *testing.T, code string, bugs ...fakeagent.Bug) *rig {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.sh"), []byte(code), 0o644))
	repo, err := workspace.Open(t.Context(), dir, "")
	must(t, err)
	catalogue, err := angles.NewCatalogue()
	must(t, err)
	transcripts, err := transcript.Open(repo.Root)
	must(t, err)
	r := &rig{script: fakeagent.Script{Bugs: bugs}, store: state.NewStore(filepath.Join(t.TempDir(), state.FileName), nil)}
	r.view = &scope.View{Config: scope.Config{Repo: repo, Catalogue: catalogue, Sandbox: sandbox.New(sandbox.Auto, repo.Root), Terms: scope.Terms{Unjudged: true, Test: []string{"none"}}}}
	_, err = r.refresh(t.Context())
	must(t, err)
	r.pool = session.NewPool(session.Config{
		Agents: []session.Agent{{Agent: r, Name: "rig"}}, Jobs: 2, MaxSessions: 50, Timeout: time.Minute,
		Repo: repo, Store: r.store, Transcripts: transcripts, Observer: r,
	})
	t.Cleanup(func() { must(t, errors.Join(r.pool.Close(), repo.Close())) })
	return r
}

func (r *rig) refresh(ctx context.Context) (*scope.View, error) {
	resolved, err := r.view.Repo.Resolve(ctx, workspace.Request{All: true})
	if err == nil {
		r.view, err = scope.New(r.view.Config, resolved)
	}
	if err != nil {
		return nil, err
	}
	return r.view, r.store.Update(func(s *state.State) {
		r.view.Tracker.Sync(s)
		fix.Adopt(r.view, s)
	})
}

func (r *rig) Info() agent.Info { return agent.Info{Name: "rig", CanEdit: true} }

func (r *rig) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	return agent.Reply{Text: string(r.script.Answer(s.Dir, s.Task, s.Prompt))}, nil
}

func (*rig) Began(stage.Name) error         { return nil }
func (*rig) Notice(string)                  {}
func (*rig) FindingChanged(merge.Change)    {}
func (*rig) Started(state.Session)          {}
func (*rig) Active(state.Session, string)   {}
func (*rig) Finished(state.Session, string) {}

func (r *rig) gates(t *testing.T) (g state.Gates) {
	must(t, r.store.View(func(s *state.State) { g = verdict.Gates(r.view, s) }))
	return g
}

func (r *rig) find(t *testing.T) {
	planner := &find.Planner{View: r.view}
	var batches []find.PlannedBatch
	must(t, r.store.View(func(s *state.State) { batches = planner.Batches(s, planner.Pending(s)) }))
	must(t, find.Run(t.Context(), find.Config{
		Finder: &find.Finder{View: r.view, Store: r.store, Pool: r.pool, Observer: r}, Planner: planner,
		Judge:  func(context.Context, func(*state.Finding) bool) error { return nil },
		Queued: func([]string) {}, BatchBegan: func(find.PlannedBatch) {}, BatchEnded: func() {},
	}, batches))
}
