//go:build agents

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestTwoAgentsShareARun(t *testing.T) {
	testenv.Need(t, "claude", "codex")
	for name, spent := range map[string]bool{"both work": false, "codex is out of quota": true} {
		t.Run(name, func(t *testing.T) {
			asked := func(turn mock.Turn) program {
				spec := "claude"
				if turn.Body.Get("input").Exists() {
					spec = "codex"
				}
				return programs[slices.IndexFunc(programs, func(p program) bool { return p.spec == spec })]
			}
			model := mock.Start(t, func(turn mock.Turn) mock.Response {
				p := asked(turn)
				switch {
				case p.spec == "codex" && spent:
					return mock.Response{Status: http.StatusTooManyRequests, Code: "insufficient_quota"}
				case p.spec == "codex" && roleOf(turn) == agent.Find:
					return mock.Response{Answer: `{"findings": [], "unread": []}`}
				}
				return p.model(turn)
			})
			out := newRepo(t, model, nil).exits(1, binary, "run", "--all", "--agent", "claude", "--agent", "codex", "--no-fix")

			played := map[string]bool{}
			for _, turn := range model.Turns() {
				played[asked(turn).spec+" "+string(roleOf(turn))] = true
			}
			// Only claude finds the bug, so codex is asked to judge it. That is before any other angle.
			if !played["claude find"] || played["codex find"] == spent || !played["codex skeptic"] || played["claude skeptic"] != spent || !strings.Contains(out, "Total leaves out") {
				t.Errorf("the agents played %v:\n%s", played, out)
			}
		})
	}
}
