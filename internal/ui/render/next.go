package render

import (
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

const sameFlags = ", with any scope and flags that you gave here."

// Next writes why a run stopped short, if it did, and what to do next.
func (p *Printer) Next(r *bugbot.Result) {
	if why := r.Gates.Unfinished; why != "" {
		p.Line()
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+why))
	}
	p.nextStep(r)
}

func (p *Printer) nextStep(r *bugbot.Result) {
	if next := NextStep(r); next != "" {
		p.Line()
		p.Hang(Bold.Of("Next: "), Plain.Of(next))
	}
}

// NextStep says what to type to bring the code closer to ALL_CLEAN, or "" if the command passed.
func NextStep(r *bugbot.Result) string {
	g, again := r.Gates, sameCommand(r)
	switch {
	case r.Passed && (r.Command != bugbot.CommandProve || r.Verdict == state.AllClean):
		return ""
	case r.PR != nil:
		return nextOnRequest(g)
	case r.Review != nil && r.Review.Skipped != "":
		return afterStop(state.StopEmptyScope, again)
	case g.Stop != "" && (r.Verdict != state.NotClean || presentations[r.Command].fixesOnly):
		return afterStop(g.Stop, again)
	case r.Shard != nil, r.Review != nil && r.Verdict != state.NotClean:
		return "run `" + again + "` again" + sameFlags
	case len(g.Findings.Blockers) > 0:
		return forBlocker(r, firstListed(r, g.Findings.Blockers))
	case len(g.Findings.ForPerson) > 0:
		return fmt.Sprintf("the judges could not decide. Read `bugbot state show %s`, then fix it, or `bugbot state dismiss %[1]s --reason TEXT`.", firstListed(r, g.Findings.ForPerson))
	case g.Tests.Status == state.TestsFailed:
		return "make the failing tests pass, and run `bugbot run` again."
	case g.Files == 0 && (g.Tests.Status == state.TestsNotRun || g.Tests.Pass):
		return "name a scope that holds code, as in `bugbot run --all`, or accept an empty one when the tests pass: `bugbot run --allow-empty`."
	case len(g.Angles.TooLarge) > 0:
		return "split " + Safe(g.Angles.TooLarge[0]) + ", or list it under `exclude:` in .bugbot.yaml, and run `bugbot run` again."
	case g.Reviewed() && g.Tests.Status == state.TestsNoCommand:
		return "name the test command with `bugbot run --test CMD` or `test:` in .bugbot.yaml, or waive the tests with `bugbot run --test none`."
	case g.Reviewed() && g.Tests.Status == state.TestsBroken:
		return "get the tests to run, or name another command with --test CMD, and run `bugbot run` again."
	}
	return "run `bugbot run`" + sameFlags
}

// sameCommand returns the command that goes on with the work of r.
func sameCommand(r *bugbot.Result) string {
	switch {
	case r.Shard != nil:
		return fmt.Sprintf("bugbot run --shard %d/%d", r.Shard.Index, r.Shard.Of)
	case r.Review != nil && r.Review.Recipe != bugbot.RecipeLite:
		return "bugbot review --recipe " + string(r.Review.Recipe)
	case r.Command == "", r.Command == bugbot.CommandCheck, r.Command == bugbot.CommandWatch:
		return "bugbot run"
	}
	return "bugbot " + string(r.Command)
}

func afterStop(kind state.StopKind, again string) string {
	switch kind {
	case state.StopUnderWay:
		return "if a run is still at work, wait for it and run `bugbot check`; otherwise run `" + again + "`" + sameFlags
	case state.StopSessionCap:
		return "run `" + again + "` to go on, or `" + again + " --max-sessions N` with a higher cap" + sameFlags
	case state.StopCostCap:
		return "run `" + again + "` to go on, or `" + again + " --max-cost DOLLARS` with a higher cap" + sameFlags
	case state.StopNeedsConsent:
		return "run `" + again + " --max-sessions N`" + sameFlags
	case state.StopNoAgent:
		return "connect an agent, check it with `bugbot doctor`, and run `" + again + "` again."
	case state.StopAgentFailed:
		return "run `" + again + "` again. If the agent keeps failing, run `bugbot doctor`."
	case state.StopDoesNotCompile:
		return "make the code compile, and run `" + again + "` again."
	case state.StopEmptyScope:
		return "name a scope that holds code, as in `" + again + " PATH`."
	case state.StopSetupFailed, state.StopForge, state.StopError:
		return "put right what stopped it, and run `" + again + "` again."
	case state.StopInterrupted, state.StopTimeLimit, state.StopFilesChanged:
	}
	return "run `" + again + "` again" + sameFlags
}

// firstListed returns the id, of these, that a list of findings puts first.
func firstListed(r *bugbot.Result, ids []string) string {
	var findings []*state.Finding
	for _, id := range ids {
		if f := r.State.Lookup(id); f != nil {
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 {
		return ids[0]
	}
	return slices.MinFunc(findings, order.Compare).ID
}

func forBlocker(r *bugbot.Result, id string) string {
	f := r.State.Lookup(id)
	next := "read `bugbot state show %[1]s`, fix it, and run `bugbot run` again."
	switch {
	case f == nil:
	case f.Changed && f.Waits == state.ForJudge:
		return "run `bugbot run` to have the edited code judged and rechecked."
	case f.Changed:
		return fmt.Sprintf("the code of %s has changed. If that fixed it, say so with `bugbot state resolve %[1]s`.", id)
	case len(f.Attempts) == 0:
		next = "read `bugbot state show %[1]s`, and fix it or try `bugbot fix %[1]s`."
		if f.Proof == nil && !f.LintOnly() {
			next += "\nFor a test that shows it: `bugbot prove %[1]s`."
		}
	}
	return fmt.Sprintf(next+"\nIf it is no bug: `bugbot state dismiss %[1]s --reason TEXT`.", id)
}
