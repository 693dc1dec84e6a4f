package bugbot_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// batches gives the trial so many batches in all.
func (tr *trial) batches(n int) {
	tr.write(".bugbot.yaml", "batch_lines: 100\nexclude: [.bugbot.yaml]\n")
	for i := range n {
		tr.write(fmt.Sprintf("%c.rb", 'a'+i), fmt.Sprintf("count = %d / items.size\n", i)+strings.Repeat("puts count\n", 90))
	}
}

func TestSessionCapRunsWholeBatchesAndResumes(t *testing.T) {
	tr := newTrial(t)
	tr.batches(2)
	o := bugbot.Options{MaxSessions: 31, Jobs: 16}
	if r := tr.run(o, state.Incomplete, "session cap (31)"); r.Gates.Angles.Lacking != 1 || !r.Capped {
		t.Errorf("%d files lack angles, want 1; capped: %v", r.Gates.Angles.Lacking, r.Capped)
	}
	tr.asked(agent.Find, 17) // both sweeps, and the other angles of one batch
	tr.run(bugbot.Options{MaxSessions: 5}, state.Incomplete, "session cap (5)")
	tr.asked(agent.Find, 5)
	if tr.run(bugbot.Options{MaxSessions: 10}, state.AllClean, "").Capped {
		t.Error("a run that finished on its last session is said to be capped")
	}
	tr.asked(agent.Find, 10)
}

func TestCappedRunFirstJudgesWhatTheLastOneFound(t *testing.T) {
	tr := newTrial(t)
	tr.batches(2)
	tr.script.Bugs = []fakeagent.Bug{{File: "a.rb", Snippet: "count = 0 / items.size", Title: "Divides by zero"}}
	tr.run(bugbot.Options{MaxSessions: 1}, state.Incomplete, "session cap")
	tr.run(bugbot.Options{MaxSessions: 2}, state.NotClean, "session cap")
	tr.asked(agent.Find, 0)
}

func TestLargePlanSpendsNothingWithoutConsent(t *testing.T) {
	tr := newTrial(t)
	tr.batches(7)
	tr.run(bugbot.Options{Confirm: func(bugbot.Plan) bool { return false }}, state.Incomplete, "112 find sessions need your consent")
	tr.asked(agent.Find, 0)
	tr.run(bugbot.Options{Confirm: func(bugbot.Plan) bool { return true }, MaxCost: 0.25}, state.Incomplete, "cost cap")
	tr.asked(agent.Find, 1)
}

func TestCostCapIsKeptAndResumed(t *testing.T) {
	tr := newTrial(t)
	if r := tr.run(bugbot.Options{MaxCost: 1, Jobs: 16}, state.Incomplete, "cost cap ($1.00)"); r.Spend.Cost != 1 || !r.Capped {
		t.Errorf("spent $%v; capped: %v", r.Spend.Cost, r.Capped)
	}
	tr.run(bugbot.Options{MaxCost: 3}, state.AllClean, "")
	tr.asked(agent.Find, 12)
}

// A stalled agent is paid its whole budget, and never lives to say so.
type stalled struct{ *trial }

func (stalled) Run(ctx context.Context, _ agent.Session) (agent.Reply, error) {
	<-ctx.Done()
	return agent.Reply{}, ctx.Err()
}

func TestCostCapHoldsWhenEverySessionTimesOut(t *testing.T) {
	tr := newTrial(t)
	r, err := bugbot.Run(t.Context(), bugbot.Options{
		Dir: tr.dir, Agents: []agent.Agent{stalled{tr}}, Test: []string{bugbot.NoTests}, NoPrepass: true,
		MaxCost: 2, Jobs: 8, Timeout: 50 * time.Millisecond,
	})
	if err != nil {
		t.Fatal(err)
	}
	if r.Spend.Sessions != 1 || r.Spend.Cost != 0 || !r.Capped || !strings.Contains(r.Gates.Unfinished, "($2.00) was reached, counting an estimated $2.00") {
		t.Errorf("spent %+v, and stopped as %q", r.Spend, r.Gates.Unfinished)
	}
	if line := render.Spend(r.Spend); !strings.HasSuffix(line, ", an estimated $2.00") {
		t.Errorf("Spent %s", line)
	}
	saved, err := os.ReadFile(filepath.Join(tr.dir, state.FileName))
	if got := gjson.GetBytes(saved, "[sessions.0.estimated_cost,spend.find.estimated_cost]").Raw; err != nil || got != "[2,2]" {
		t.Errorf("the state has the estimates %s: %v", got, err)
	}
}

func TestReviewGoesOnWhileTheLastAnglesFindBugs(t *testing.T) {
	probe := newTrial(t)
	probe.run(bugbot.Options{Jobs: 1}, state.AllClean, "")
	last := probe.asked(agent.Find, 16)[15].Angle
	fruitful := func() *trial {
		tr := newTrial(t)
		tr.script.Bugs = []fakeagent.Bug{{File: "a.rb", Snippet: "xs.sum / xs.size", Title: "Divides by zero", Angles: []string{last}, Verdict: "refuted"}}
		return tr
	}
	tr := fruitful()
	tr.run(bugbot.Options{Jobs: 1}, state.AllClean, "")
	next := tr.asked(agent.Find, 18)[16].Angle

	tr = fruitful()
	if r := tr.run(bugbot.Options{MaxSessions: 16}, state.Incomplete, "session cap"); r.Gates.Angles.Pass {
		t.Error("the cap cut off the further angles for good")
	}
	tr.run(bugbot.Options{Angles: []string{next}}, state.Incomplete, "")
	tr.run(bugbot.Options{}, state.AllClean, "")
	tr.asked(agent.Find, 1)
}

type loggedOutAgent struct{}

func (loggedOutAgent) Info() agent.Info { return agent.Info{Name: "trial"} }

func (loggedOutAgent) Run(context.Context, agent.Session) (agent.Reply, error) {
	return agent.Reply{}, &agent.Error{Kind: agent.Login, Message: "not logged in"}
}

func TestRunGoesOnWithoutAnAgentThatDropsOut(t *testing.T) {
	tr, notes := newTrial(t), ""
	tr.run(bugbot.Options{Agents: []agent.Agent{loggedOutAgent{}}, Events: func(e bugbot.Event) { notes += e.Message + "\n" }}, state.AllClean, "")
	tr.asked(agent.Find, 16)
	if strings.Count(notes, "going on without trial: not logged in") != 1 {
		t.Errorf("the user was told:\n%s", notes)
	}
}
