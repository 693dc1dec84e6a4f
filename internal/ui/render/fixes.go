package render

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/state"
)

// FixLine returns the line for a step or the end of a fix.
func FixLine(e bugbot.Event) []Span {
	place := ""
	if e.Finding != nil {
		place = e.Finding.Key() + "  "
	}
	switch fix := e.Fix; {
	case fix == nil:
		return []Span{Dim.Of("    " + place + e.Message)}
	case fix.Applied:
		return []Span{Green.Pad("    fixed", 16), Plain.Of(place + "FAIL before, PASS 3 times with the fix, FAIL without it")}
	case fix.Closed:
		return []Span{Plain.Pad("    no fix", 16), Plain.Of(place + fix.Reason)}
	case fix.Outcome == state.Verified:
		return []Span{Yellow.Pad("    not applied", 16), Plain.Of(place + fix.Reason)}
	}
	return []Span{Yellow.Pad("    not fixed", 16), Plain.Of(place + e.Fix.Reason)}
}

// fixed lists the fixes that a command applied.
func (p *Printer) fixed(r *bugbot.Result) {
	var findings []*state.Finding
	for _, fix := range r.Fixes {
		if f := r.State.Lookup(fix.ID); fix.Applied && f != nil && !f.Live() && !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 {
		return
	}
	slices.SortFunc(findings, state.WorstFirst)
	p.Line(Bold.Of(fmt.Sprintf("Fixed %s, each with a regression test.", text.Count(len(findings), "bug"))), Plain.Of(" Nothing is committed."))
	p.rows(findings)
	p.Line()
}

// unfixed lists what a command could not fix, and why. Findings with one reason share a line.
func (p *Printer) unfixed(r *bugbot.Result) {
	var groups [][]bugbot.FixResult
	for _, fix := range slices.Concat(r.Fixes, unreached(r)) {
		f := r.State.Lookup(fix.ID)
		if fix.Applied || fix.Closed || f == nil || !f.Live() || r.Patch != "" && fix.Outcome == state.Verified ||
			EndsInVerdict(r) && !f.Priority.Blocks() && f.Waits == "" {
			continue
		}
		if i := slices.IndexFunc(groups, func(g []bugbot.FixResult) bool { return g[0].Reason == fix.Reason && fix.PatchFile == "" }); i >= 0 {
			groups[i] = append(groups[i], fix)
		} else {
			groups = append(groups, []bugbot.FixResult{fix})
		}
	}
	if len(groups) == 0 {
		return
	}
	p.Line(Bold.Of("Needs a person"))
	for _, g := range groups {
		var keys []string
		for _, fix := range g {
			keys = append(keys, Safe(r.State.Lookup(fix.ID).Key()))
		}
		label := r.State.Lookup(g[0].ID).ID
		if len(g) > 1 {
			label = text.Count(len(g), "bug")
		}
		p.Hang(Dim.Pad("  "+label, labelWidth+1), Plain.Of(text.List(keys, 10)+": "+g[0].Reason))
		if g[0].PatchFile != "" {
			p.Line(Plain.Pad("", labelWidth+1), Plain.Of("To apply it: "+proc.Join([]string{"git", "-C", r.Root, "apply", g[0].PatchFile})))
		}
	}
	p.Line()
}

// unreached returns the blockers that a run found after its last round of fixes.
func unreached(r *bugbot.Result) (left []bugbot.FixResult) {
	if !EndsInVerdict(r) || len(r.Fixes) == 0 {
		return nil
	}
	for _, id := range slices.Concat(r.Gates.Findings.Blockers, r.Gates.Findings.ForPerson) {
		if !slices.ContainsFunc(r.Fixes, func(f bugbot.FixResult) bool { return f.ID == id && !f.Applied && !f.Closed }) {
			left = append(left, bugbot.FixResult{ID: id, Reason: "it came up after the run's last round of fixes; run again"})
		}
	}
	return left
}

// proved says how many fixes a patch contains.
func (p *Printer) proved(r *bugbot.Result) {
	n := 0
	for _, fix := range r.Fixes {
		if fix.Outcome == state.Verified {
			n++
		}
	}
	if r.Patch != "" {
		p.Hang(Bold.Of("Proved "+text.Count(n, "fix")+". "), Plain.Of("Your tree is unchanged: give the patch to `git apply`, or run `bugbot fix`."))
		p.Line()
	}
}

// fixSummary writes the end of a fix or a hunt, neither of which gives a verdict.
func (p *Printer) fixSummary(r *bugbot.Result) {
	for _, fix := range r.Fixes {
		if fix.Round == 0 {
			continue
		}
		about := fix.Reason
		if f := r.State.Lookup(fix.ID); f != nil {
			about = Safe(f.Key()) + "  " + f.Title
		}
		p.Hang(Dim.Pad(fmt.Sprint("Round ", fix.Round), labelWidth), Plain.Of(string(fix.Outcome)+": "+about))
	}
	if presentations[r.Command].rounds && len(r.Fixes) > 0 {
		p.Line()
	}
	p.fixed(r)
	p.proved(r)
	p.unfixed(r)
	if len(r.Fixes) == 0 && r.Passed {
		p.Line(Plain.Of("No blocker to fix. Name a lesser finding by its id, or look for more with `bugbot run`."))
	}
	p.spent(r)
	if why := r.Gates.Unfinished; why != "" {
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+why))
	}
	if slices.ContainsFunc(r.Fixes, func(f bugbot.FixResult) bool { return f.Applied }) {
		p.Hang(Bold.Of("Next: "), Plain.Of("read `git diff`, and run `bugbot run` to have the fixes rechecked. `bugbot undo ID` takes one back."))
	} else if next := NextStep(r); next != "" {
		p.Hang(Bold.Of("Next: "), Plain.Of(next))
	}
}

func (p *Printer) spent(r *bugbot.Result) {
	if r.Spend.Sessions > 0 {
		p.Line(Dim.Of("Spent " + Spend(r.Spend)))
	}
}

// Patch writes a patch. Only a terminal gets it made safe: anything else needs the exact bytes.
func (p *Printer) Patch(patch string) {
	if f, ok := p.w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		p.Diff(patch)
		return
	}
	fmt.Fprint(p.w, patch)
}
