package bugbot_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/service/doctor"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/state"
)

// toolless plays a script, and says that it had no tools.
type toolless struct{ script fakeagent.Script }

func (*toolless) Info() agent.Info { return agent.Info{Name: "small"} }

func (a *toolless) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	return agent.Reply{Text: string(a.script.Answer(s.Dir, s.Task, s.Prompt)), NoTools: true}, nil
}

func TestAModelWithoutToolsIsNamedEverywhere(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.sh"), []byte("a=bad\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	var notices []string
	var plan bugbot.Plan
	o := bugbot.Options{
		Dir: dir, Test: []string{bugbot.NoTests}, NoPrepass: true,
		Agents: []agent.Agent{&toolless{fakeagent.Script{Bugs: []fakeagent.Bug{{File: "a.sh", Snippet: "a=bad", Title: "Bad", Verdict: "refuted"}}}}},
		Events: func(e bugbot.Event) {
			if e.Kind == bugbot.Planned {
				plan = *e.Plan
			} else if strings.Contains(e.Message, "cannot use tools") {
				notices = append(notices, e.Message)
			}
		},
	}
	if _, err := bugbot.Run(t.Context(), o); err != nil || len(notices) != 1 {
		t.Fatal(err, notices)
	}
	if plan.Sessions != plan.FindSessions+plan.JudgeSessions || plan.JudgeSessions == 0 {
		t.Errorf("the plan has %d sessions in all: %+v", plan.Sessions, plan)
	}
	r, err := bugbot.Check(t.Context(), bugbot.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	notes := strings.Join(r.Gates.Notes, "; ")
	if r.Verdict != state.AllClean || !strings.Contains(notes, "reviewed without tools") || !strings.Contains(notes, "judged without tools") ||
		slices.ContainsFunc(r.State.Sessions, func(s state.Session) bool { return !s.NoTools }) {
		t.Errorf("%s; %s; %+v", r.Verdict, notes, r.State.Sessions)
	}
	if r, err := bugbot.Review(t.Context(), o, bugbot.RecipeLite); err != nil || !slices.Contains(r.Review.Notes, "reviewed without tools") {
		t.Error(r, err)
	}
	o.DryRun = true
	if _, err := bugbot.Run(t.Context(), o); err != nil || !plan.Agents[0].NoTools {
		t.Error(err, plan.Agents)
	}
	o.Model = "better"
	if _, err := bugbot.Run(t.Context(), o); err != nil || plan.Agents[0].NoTools {
		t.Error("another model got the blame:", err, plan.Agents)
	}
	if checks := doctor.Probe(t.Context(), o); len(checks) != 1 || checks[0].Status != doctor.Warning || !strings.Contains(checks[0].Detail, "without tools") {
		t.Errorf("the probe gave %+v", checks)
	}
}
