package bugbot_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// readOnly is an agent that cannot edit, and reports one bug.
type readOnly struct{ t *testing.T }

func (readOnly) Info() agent.Info { return agent.Info{Name: "read-only"} }

func (a readOnly) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	if s.Role.Edits() {
		a.t.Errorf("it was given a %s session", s.Role)
	}
	script := fakeagent.Script{Bugs: []fakeagent.Bug{{File: "a.sh", Snippet: "alpha=bad", Title: "Bad alpha"}}}
	return agent.Reply{Text: string(script.Answer(s.Dir, s.Task, s.Prompt))}, nil
}

func TestAgentThatCannotEditFixesNothing(t *testing.T) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	o := bugbot.Options{Dir: t.TempDir(), Agents: []agent.Agent{readOnly{t}}, Test: []string{bugbot.NoTests}}
	if err := os.WriteFile(filepath.Join(o.Dir, "a.sh"), []byte("alpha=bad\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if r, err := bugbot.Run(t.Context(), o); err != nil || r.Verdict != state.NotClean || len(r.Fixes) > 0 {
		t.Fatalf("run: %+v, %v", r, err)
	}
	if _, err := bugbot.Fix(t.Context(), o); err == nil || !strings.Contains(err.Error(), "the agent cannot edit") {
		t.Errorf("fix: %v", err)
	}
}
