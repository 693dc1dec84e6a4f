package render

import (
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// VerdictStyle returns the style of a verdict.
func VerdictStyle(v state.Verdict) Style {
	switch v {
	case state.AllClean:
		return Bold + ";" + Green
	case state.NotClean:
		return Red
	}
	return Bold + ";" + Yellow
}

// VerdictScope returns what follows the verdict on its line: the scope, and what the verdict rests on.
func VerdictScope(g state.Gates) string {
	return strings.Join(append([]string{fmt.Sprintf("%s (%s)", g.Scope, text.Count(g.Files, "file"))}, g.Notes...), "; ")
}

// Verdict writes the verdict line and the four gates.
func (p *Printer) Verdict(r *bugbot.Result) {
	g := r.Gates
	p.Hang(VerdictStyle(r.Verdict).Of(string(r.Verdict)+": "), Plain.Of(Safe(VerdictScope(g))))
	for _, gate := range Gates(g) {
		mark := Green.Of("  ✓ ")
		if !gate.Pass {
			mark = Red.Of("  ✗ ")
		}
		p.Line(mark, Plain.Pad(gate.Name, labelWidth), Plain.Of(gate.Detail))
	}
	if g.Tests.Output != "" {
		p.Hang(Plain.Pad("", 4+labelWidth), Dim.Of(g.Tests.Output))
	}
}

// A Gate is one of the four, in words.
type Gate struct {
	Name   string
	Pass   bool
	Detail string
}

// Gates returns the four gates in order.
func Gates(g state.Gates) []Gate {
	return []Gate{
		{"Findings", g.Findings.Pass, g.Findings.Detail},
		{"Triggers", g.Triggers.Pass, g.Triggers.Detail},
		{"Angles", g.Angles.Pass, g.Angles.Detail},
		{"Tests", g.Tests.Pass, g.Tests.Detail},
	}
}

// Summary writes the end of a run: its findings, then the verdict and what to do next.
func (p *Printer) Summary(r *bugbot.Result) {
	p.Line()
	if r.Shard != nil {
		p.shard(r)
		return
	}
	if r.Review != nil {
		p.review(r)
		return
	}
	if presentations[r.Command].fixesOnly {
		p.fixSummary(r)
		return
	}
	p.fixed(r)
	p.openFindings(r.Findings)
	p.unfixed(r)
	p.Verdict(r)
	p.spent(r)
	p.Next(r)
}

// Next writes why a run stopped short, or else what to do next.
func (p *Printer) Next(r *bugbot.Result) {
	if why := r.Gates.Unfinished; why != "" {
		p.Line()
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+why))
		if r.Verdict != state.NotClean {
			return
		}
	}
	p.nextStep(r)
}

func (p *Printer) nextStep(r *bugbot.Result) {
	if next := NextStep(r); next != "" {
		p.Line()
		p.Hang(Bold.Of("Next: "), Plain.Of(next))
	}
}

// NextStep says what would bring the code closer to ALL_CLEAN, or "" if it is there.
func NextStep(r *bugbot.Result) string {
	switch g := r.Gates; {
	case r.Passed:
		return ""
	case len(g.Findings.Blockers) > 0:
		id := g.Findings.Blockers[0]
		if f := r.State.Lookup(id); f != nil && f.Changed && f.Waits == state.ForJudge {
			return "run `bugbot run` to have the edited code judged and rechecked."
		} else if f != nil && f.Changed {
			return fmt.Sprintf("the code of %s has changed. If that fixed it, say so with `bugbot state resolve %[1]s`.", id)
		} else if f != nil && len(f.Attempts) == 0 {
			return fmt.Sprintf("read `bugbot state show %s`, and fix it or try `bugbot fix %[1]s`.\nIf it is no bug: `bugbot state dismiss %[1]s --reason TEXT`.", id)
		}
		return fmt.Sprintf("read `bugbot state show %s`, fix it, and run `bugbot run` again.\nIf it is no bug: `bugbot state dismiss %[1]s --reason TEXT`.", id)
	case len(g.Findings.ForPerson) > 0:
		return fmt.Sprintf("the judges could not decide. Read `bugbot state show %s`, then fix it, or `bugbot state dismiss %[1]s --reason TEXT`.", g.Findings.ForPerson[0])
	case g.Tests.Status == state.TestsFailed:
		return "make the failing tests pass, and run `bugbot run` again."
	case g.Files == 0 && g.Tests.Status == state.TestsNotRun || g.Files == 0 && g.Tests.Pass:
		return "name a scope that holds code, or pass --allow-empty to accept an empty one when the tests pass."
	case len(g.Angles.TooLarge) > 0:
		return "split " + Safe(g.Angles.TooLarge[0]) + ", or list it under `exclude:` in .bugbot.yaml."
	case g.Reviewed() && g.Tests.Status == state.TestsNoCommand:
		return "name the test command with --test CMD or `test:` in .bugbot.yaml, or waive the tests with --test none."
	case g.Reviewed() && g.Tests.Status == state.TestsBroken:
		return "get the tests to run, or name another command with --test CMD, and run `bugbot run` again."
	}
	return "run `bugbot run`, with any scope and flags that you gave here."
}

// shard writes the end of a shard, which gives no verdict.
func (p *Printer) shard(r *bugbot.Result) {
	outcome := "has done its share"
	if !r.Passed {
		outcome = "is unfinished"
	}
	p.Line(Bold.Of(fmt.Sprintf("Shard %d of %d %s", r.Shard.Index, r.Shard.Of, outcome)), Plain.Of(" of "+VerdictScope(r.Gates)+". "+Tally(r.Findings)+"."))
	p.spent(r)
	if !r.Passed {
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+r.Gates.Unfinished))
		return
	}
	p.Hang(Bold.Of("Next: "), Plain.Of("join the shards with `bugbot state merge FILE...`, then `bugbot run` judges and gives the verdict."))
}
