package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/service/doctor"
)

const labelWidth = 10

func (p *Printer) field(label, text string) { p.Hang(Dim.Pad(label, labelWidth), Plain.Of(text)) }

// Plan writes what a run is about to do.
func (p *Printer) Plan(plan *bugbot.Plan) {
	p.field("Scope", Scope(plan))
	var leftOut []string
	for _, reason := range slices.Sorted(maps.Keys(plan.LeftOut)) {
		leftOut = append(leftOut, fmt.Sprintf("%s (%s)", reason, text.Number(plan.LeftOut[reason])))
	}
	if len(leftOut) > 0 {
		p.field("Left out", strings.Join(leftOut, ", "))
	}
	for _, o := range plan.Omitted {
		p.field("", fmt.Sprintf("%s: %s (%s)", o.Reason, Safe(text.List(o.Files, 8)), o.Remedy))
	}
	if len(plan.TooLarge) > 0 {
		p.field("Too large", fmt.Sprintf("%s: over the %d MiB limit for a source file", text.List(plan.TooLarge, 5), workspace.MaxSource>>20))
	}
	p.cuts(plan)
	p.field("Sessions", sessions(plan))
	if plan.FindSessions+plan.JudgeSessions > 0 && len(plan.Agents) > 0 {
		caps := text.Count(plan.MaxSessions, "session")
		if plan.MaxCost > 0 {
			caps += fmt.Sprintf(" or $%.2f", plan.MaxCost)
		}
		if !plan.Replay {
			p.field("Estimate", estimate(plan.Estimate))
		}
		p.field("Limits", fmt.Sprintf("%d at a time, %s at most; seed %d", plan.Jobs, caps, plan.Seed))
	}
	p.field("Agent", Agents(plan))
	var linters []string
	for _, t := range plan.Tools {
		if t.Tests {
			continue
		}
		linters = append(linters, t.Name)
		if t.Missing != "" {
			linters[len(linters)-1] += " (not installed)"
		}
	}
	if len(linters) > 0 {
		p.field("Linters", strings.Join(linters, ", "))
	}
	if presentations[plan.Command].reviewOnly {
		p.sandbox(plan)
		return
	}
	switch {
	case len(plan.Agents) == 0:
	case plan.NoFix != "":
		p.field("Fixes", "none are applied, as "+plan.NoFix)
	case plan.ToFix > 0:
		p.field("Fixes", fmt.Sprintf("up to %d, each applied uncommitted once a test has proven it", plan.ToFix))
	}
	switch {
	case len(plan.Tests) == 0 && !presentations[plan.Command].verdict:
		p.field("Tests", "no test command found")
	case len(plan.Tests) == 0:
		p.field("Tests", "no test command found, so this run cannot end ALL_CLEAN; pass --test CMD, or --test none")
	case plan.Tests[0] == bugbot.NoTests:
		p.field("Tests", "waived")
	default:
		p.field("Tests", text.List(plan.Tests, 4))
	}
	p.sandbox(plan)
}

func (p *Printer) sandbox(plan *bugbot.Plan) {
	if box := plan.Sandbox; box.Remedy != "" {
		p.field("Sandbox", box.Detail+". "+box.Remedy)
	} else if box.Kind != "" {
		p.field("Sandbox", box.Detail)
	}
}

func sessions(plan *bugbot.Plan) string {
	var parts []string
	if plan.FindSessions > 0 {
		parts = append(parts, text.Number(plan.FindSessions)+" to find")
		if plan.Recipe == bugbot.RecipeDeep {
			parts[0] = "at least " + parts[0]
		}
		if len(plan.Batches) > 0 {
			parts[0] += ", in " + text.Count(len(plan.Batches), "batch")
		}
		if plan.Rechecked > 0 {
			parts[0] += " (rechecking " + text.Count(plan.Rechecked, "changed line") + ")"
		}
	}
	switch n := text.Number(plan.JudgeSessions); {
	case plan.JudgeSessions == 0:
	case plan.Recipe == bugbot.RecipeLite, plan.Recipe == bugbot.RecipeDeep:
		parts = append(parts, "up to "+n+" to vote and sum up (more for S3 findings past the budget)")
	case plan.Recipe == bugbot.RecipeCollab:
		parts = append(parts, "up to "+n+" to plan the fixes and check the plan")
	default:
		parts = append(parts, "about "+n+" to judge")
	}
	if plan.ToFix > 0 && plan.Round == 1 && (len(parts) > 0 || !presentations[plan.Command].verdict) {
		parts = append(parts, "2 for each fix")
	}
	if plan.ToProve > 0 {
		parts = append(parts, "1 or 2 for each proof, for "+text.Count(plan.ToProve, "finding")+" at most")
	}
	if len(parts) == 0 {
		parts = []string{"none"}
	}
	if plan.Covered > 0 {
		parts = append(parts, text.Count(plan.Covered, "file")+" already reviewed")
	}
	return strings.Join(parts, "; ")
}

// Agents says who a plan asks and who pays, a line for each.
func Agents(plan *bugbot.Plan) string {
	var lines []string
	for _, a := range plan.Agents {
		line := a.Name
		if a.Model != "" {
			line += " (" + a.Model + ")"
		}
		if a.Role != "" {
			line += " as " + a.Role
		}
		if a.NoTools {
			line += ", which had no tools last time and so read only its prompts"
		}
		if a.Login != "" {
			line += "; login: " + a.Login
		}
		lines = append(lines, line)
	}
	if plan.Replay {
		lines = append(lines, "The answers are replayed from a recording. No model is asked.")
	}
	return cmp.Or(strings.Join(lines, "\n"), "none")
}

// Batches lists the batches of a plan.
func (p *Printer) Batches(plan *bugbot.Plan) {
	const shown = 40
	for i, b := range plan.Batches[:min(shown, len(plan.Batches))] {
		if i == 0 {
			p.Line()
		}
		p.field(fmt.Sprint("Batch ", i+1), fmt.Sprintf("%s, %s: %s", text.Count(b.Lines, "line"), text.Count(b.Sessions, "session"), text.List(b.Files, 12)))
	}
	if more := len(plan.Batches) - shown; more > 0 {
		p.field("", fmt.Sprintf("and %s more; --json lists them all", text.Number(more)))
	}
}

// A presentation says how one command's plan and result are shown.
type presentation struct {
	verdict    bool // it aims at ALL_CLEAN, so it needs tests, and fixes only the blockers that it finds
	reviewOnly bool // it fixes nothing and runs no test
	fixesOnly  bool // it ends with its fixes in place of a verdict
	rounds     bool // it lists its rounds above its fixes
}

var presentations = map[bugbot.Command]presentation{
	bugbot.CommandRun:    {verdict: true},
	bugbot.CommandPR:     {verdict: true},
	bugbot.CommandReview: {reviewOnly: true},
	bugbot.CommandProve:  {reviewOnly: true},
	bugbot.CommandFix:    {fixesOnly: true},
	bugbot.CommandHunt:   {fixesOnly: true, rounds: true},
}

// EndsInVerdict reports whether the command of r worked towards a verdict.
func EndsInVerdict(r *bugbot.Result) bool { return presentations[r.Command].verdict }

// Checks writes what the doctor found.
func (p *Printer) Checks(checks []doctor.Check) {
	marks := map[doctor.Status]Span{doctor.OK: Green.Of("✓ "), doctor.Warning: Yellow.Of("! "), doctor.Problem: Red.Of("✗ ")}
	for _, c := range checks {
		mark := marks[c.Status]
		p.Hang(mark.Style.Pad(mark.Text+c.Name, labelWidth+1), Plain.Of(c.Detail))
		if c.Remedy != "" {
			p.Hang(Plain.Pad("", labelWidth+1), Dim.Of(c.Remedy))
		}
	}
}
