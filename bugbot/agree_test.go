package bugbot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/ui/filter"
	"github.com/bugbot/bugbot/internal/ui/report"
	"github.com/bugbot/bugbot/state"
)

// plantedAgent reports each line that says "bug" and confirms it. Its prover gives up, so no fix changes the code.
type plantedAgent struct{}

func (plantedAgent) Info() agent.Info { return agent.Info{Name: "planted", CanEdit: true} }

func (plantedAgent) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	type object = map[string]any
	findings, verdicts := []object{}, []object{}
	for _, file := range s.Files {
		if data, _ := os.ReadFile(filepath.Join(s.Dir, file)); strings.HasPrefix(string(data), "bug") {
			findings = append(findings, object{
				"file": file, "line": 1, "title": "Broken " + file, "description": "It fails.", "scenario": "Run it.",
				"snippet": strings.TrimSpace(string(data)), "severity": "S2", "confidence": "C2",
			})
		}
	}
	for _, f := range s.Findings {
		verdicts = append(verdicts, object{"id": f.ID, "verdict": "real", "certainty": 90, "evidence": f.File + ":1"})
	}
	answer := object{"verdicts": verdicts}
	switch s.Role {
	case agent.Find:
		answer = object{"findings": findings}
	case agent.Match:
		answer = object{"groups": []string{}}
	case agent.Prove:
		answer = object{"outcome": "blocked", "reason": "No test can show it."}
	}
	data, err := json.Marshal(answer)
	return agent.Reply{Text: string(data)}, err
}

// Whichever command ran last, the stored gates, check, report and fix agree on what blocks.
// `bugbot state` shows what Check returns.
func TestCommandsAgreeOnWhatBlocks(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, ctx := rand.New(rand.NewPCG(seed, 12)), t.Context()
			plain := bugbot.Options{Dir: t.TempDir(), NoPrepass: true}
			o := plain
			o.Agents = []agent.Agent{plantedAgent{}}
			files := 0
			plant := func() error {
				files++
				return os.WriteFile(filepath.Join(o.Dir, fmt.Sprintf("f%d.sh", files)), fmt.Appendf(nil, "bug number %d\n", files), 0o644)
			}
			some := func() string { return fmt.Sprintf("f%d.sh:1", 1+random.IntN(files)) }
			commands := map[string]func() error{
				"run": func() error {
					o := o
					o.NoFix, o.Strict, o.Angles = true, random.IntN(2) == 0, []string{"races", "limits"}[:1+random.IntN(2)]
					o.Verify = []bugbot.Verify{"", bugbot.VerifyNone, bugbot.VerifyVote}[random.IntN(3)]
					o.Test = [][]string{nil, {"none"}, {"git version"}}[random.IntN(3)]
					return errors.Join(plant(), second(bugbot.Run(ctx, o)))
				},
				"review":   func() error { return errors.Join(plant(), second(bugbot.Review(ctx, o, bugbot.RecipeLite))) },
				"hunt":     func() error { return second(bugbot.Hunt(ctx, o, 1)) },
				"fix":      func() error { return second(bugbot.Fix(ctx, o)) },
				"baseline": func() error { return second(bugbot.Baseline(ctx, plain, "old")) },
				// These are refused for a finding that is not in the right status.
				"dismiss": func() error { _, _ = bugbot.Dismiss(ctx, plain, some(), "no bug"); return nil },
				"reopen":  func() error { _, _ = bugbot.Reopen(ctx, plain, some(), ""); return nil },
			}
			names := slices.Sorted(maps.Keys(commands))
			history := []string{[]string{"run", "review"}[seed%2]}
			for range 9 {
				history = append(history, names[random.IntN(len(names))])
			}
			for i, name := range history {
				if err := commands[name](); err != nil {
					t.Fatalf("%v: %v", history[:i+1], err)
				}
				if why := disagreement(ctx, plain, o); why != "" {
					t.Fatalf("after %v: %s", history[:i+1], why)
				}
			}
		})
	}
}

func second[T any](_ T, err error) error { return err }

func disagreement(ctx context.Context, plain, withAgent bugbot.Options) string {
	checked, checkErr := bugbot.Check(ctx, plain)
	stored, loadErr := state.Load(filepath.Join(plain.Dir, state.FileName))
	reported, reportErr := report.Load(ctx, plain, filter.Filter{})
	toFix := -1
	withAgent.DryRun, withAgent.Events = true, func(e bugbot.Event) { toFix = e.Plan.ToFix }
	if err := errors.Join(checkErr, loadErr, reportErr, second(bugbot.Fix(ctx, withAgent))); err != nil {
		return err.Error()
	}
	asJSON, _ := report.ParseFormat("json")
	data, _ := asJSON(reported)
	want := checked.Gates.Findings
	switch {
	case !slices.Equal(stored.Gates.Findings.Blockers, want.Blockers) || stored.Gates.Tests.Status != checked.Gates.Tests.Status:
		return fmt.Sprintf("stored %+v, but checked %+v", stored.Gates, checked.Gates)
	case gjson.GetBytes(data, "gates.findings.detail").Str != want.Detail:
		return fmt.Sprintf("checked %q, but reported %s", want.Detail, data)
	case toFix != len(want.Blockers):
		return fmt.Sprintf("%d block, but fix takes up %d", len(want.Blockers), toFix)
	}
	return ""
}
