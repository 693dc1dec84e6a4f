//go:build agents

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

func TestWholeRun(t *testing.T) {
	for _, p := range programs {
		t.Run(p.need, func(t *testing.T) {
			testenv.Need(t, p.need)
			marks := t.TempDir()
			model, decoy := mock.Start(t, p.model), mock.Start(t, mock.Script(mock.Response{Text: "hello"}))
			var hostile map[string]string
			if p.settings != nil {
				hostile = p.settings(marks, decoy.URL)
			}
			r := newRepo(t, model, hostile)

			// run checks the exit status, and the sessions that reached the model.
			seen := 0
			run := func(status int, want map[agent.Role]int) (*state.State, *state.Finding) {
				t.Helper()
				out := r.exits(status, binary, "run", "--all", "--agent", p.spec, "--seed", "1", "--no-fix")
				turns, sessions := model.Turns(), map[agent.Role]int{}
				for _, turn := range turns[seen:] {
					if turn.Step == 0 {
						sessions[roleOf(turn)]++
					}
				}
				seen = len(turns)
				s, err := state.Load(filepath.Join(r.dir, state.FileName))
				if err != nil || len(s.Findings) != 1 || s.Spent().Failed > 0 || !maps.Equal(sessions, want) {
					t.Fatalf("want one finding, no failure and sessions %v; got sessions %v, %v\n%s", want, sessions, err, out)
				}
				return s, s.Sorted()[0]
			}

			s, f := run(1, map[agent.Role]int{agent.Find: 16, agent.Skeptic: 1, agent.Referee: 1})
			if s.Verdict != state.NotClean || f.Key() != "cart.go:5" || f.Priority != state.High || !f.Confirmed || s.Spent().InputTokens == 0 {
				t.Errorf("with the bug: %s, spent %+v, %+v", s.Verdict, s.Spent(), f)
			}
			r.write(cart(fixed))
			s, f = run(0, map[agent.Role]int{agent.Find: 2, agent.Skeptic: 1, agent.Referee: 1})
			if s.Verdict != state.AllClean || f.Status != state.Resolved || s.Gates.Tests.Status != state.TestsPassed {
				t.Errorf("after the fix: %+v, %+v", s.Gates, f)
			}
			run(0, nil)
			if hostile == nil {
				return
			}

			if ran, _ := os.ReadDir(marks); len(ran) > 0 || len(decoy.Turns()) > 0 {
				t.Fatalf("the repository ran %v, and drew %d requests to its own address", ran, len(decoy.Turns()))
			}
			// The same files must take effect without bugbot, or the check above shows nothing.
			r.exits(0, p.plain...)
			if ran, _ := os.ReadDir(marks); len(ran) == 0 || len(decoy.Turns()) == 0 {
				t.Errorf("without bugbot only %v ran, with %d requests to the repository's address", ran, len(decoy.Turns()))
			}
		})
	}
}
