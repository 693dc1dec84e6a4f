//go:build agents

package e2e

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

const (
	buggy = "for i := 1; i < len(prices); i++ {"
	fixed = "for i := 0; i < len(prices); i++ {"

	report = `{"findings": [{"file": "cart.go", "line": 5, "end_line": 5, "title": "Total leaves out the first price",
		"description": "The loop starts at index 1.", "snippet": "` + buggy + `", "scenario": "Total([]int{5, 7}) is 7, not 12.",
		"severity": "S2", "confidence": "C3", "trigger": "boundary"}], "unread": []}`
	verdict = `{"verdicts": [{"id": %q, "verdict": %q, "certainty": 95, "severity": "S2", "evidence": "See cart.go:5.", "suggestion": ""%s}]%s}`

	proofFile = "first_price_test.go"
	proof     = "package cart\n\nimport \"testing\"\n\nfunc TestFirstPrice(t *testing.T) {\n\tif Total([]int{5}) != 5 {\n\t\tt.Fail()\n\t}\n}\n"
)

// openings tell the roles apart, since a model sees only the prompt.
var openings = map[agent.Role]string{
	agent.Find:    "## Your angle",
	agent.Skeptic: "You are the skeptic",
	agent.Referee: "You are the referee",
	agent.Prove:   "Write a regression test that fails",
	agent.Fix:     "Fix the bug below",
}

var claim = regexp.MustCompile(`(?m)^### (\w+) at cart\.go:`)

func roleOf(t mock.Turn) agent.Role {
	for role, words := range openings {
		if strings.Contains(t.Prompt, words) {
			return role
		}
	}
	return ""
}

// model reads cart.go with the program's own tool and answers by what came back,
// so a run ends well only if each session is given the right copy of the code.
func (p program) model(t mock.Turn) mock.Response {
	in := func(file string) string {
		if p.project == nil {
			return file
		}
		return p.project.FindStringSubmatch(t.Prompt)[1] + "/" + file
	}
	if len(t.Results) == 0 && p.cat != nil {
		return mock.Response{Calls: []mock.Call{p.cat("cart.go")}}
	}
	if len(t.Results) == 0 {
		return mock.Response{Calls: []mock.Call{{Tool: p.read, Input: map[string]any{p.path: in("cart.go")}}}}
	}
	role, code := roleOf(t), t.Results[0].Text
	hasBug, id := strings.Contains(code, buggy), claim.FindStringSubmatch(t.Prompt)
	switch {
	case !hasBug && !strings.Contains(code, fixed):
		return mock.Response{Status: 400, Text: "could not read cart.go: " + code}
	case role == agent.Find && hasBug:
		return mock.Response{Answer: report}
	case role == agent.Find:
		return mock.Response{Answer: `{"findings": [], "unread": []}`}
	case role == agent.Prove && len(t.Results) == 1:
		return mock.Response{Calls: []mock.Call{p.write(in(proofFile), proof)}}
	case role == agent.Prove:
		return mock.Response{Answer: `{"outcome": "written", "argv": ["go", "test", "-run", "^TestFirstPrice$", "."], "dir": ".", "reason": "One price is lost."}`}
	case role == agent.Fix && len(t.Results) == 1:
		return mock.Response{Calls: []mock.Call{p.edit(in("cart.go"), buggy, fixed)}}
	case role == agent.Fix:
		return mock.Response{Answer: `{"outcome": "fixed", "reason": "The loop starts at 0."}`}
	case role == "" || id == nil:
		return mock.Response{Status: 400, Text: "the mock model does not know this prompt"}
	}
	call, odds, groups := "gone", "", ""
	if hasBug {
		call = "real"
	}
	if role == "referee" {
		odds, groups = `, "odds": 90`, `, "groups": []`
	}
	return mock.Response{Answer: fmt.Sprintf(verdict, id[1], call, odds, groups)}
}
