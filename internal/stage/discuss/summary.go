package discuss

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

// The bytes that each list of the summary, and each finding that it shows whole, may take.
const (
	listRoom  = 5 << 10
	entryRoom = 2 << 10
)

// summaryText says how the request stands. own are the findings that have no thread, of which the marker lacks so many.
func (p *poster) summaryText(own []*state.Finding, spend state.Spend, lost int) string {
	var out page
	var blockers, lesser, ended []*state.Finding
	for _, f := range slices.SortedFunc(slices.Values(p.State.Sorted()), order.Compare) {
		switch {
		case p.blocks(f):
			blockers = append(blockers, f)
		case f.Live() && p.View.Counts(f):
			lesser = append(lesser, f)
		case p.threadOf(f) != nil || slices.Contains(own, f):
			ended = append(ended, f)
		}
	}
	p.verdict(&out)
	p.list(&out, blockers, p.openLine)
	unplaced := slices.DeleteFunc(slices.Clone(own), func(f *state.Finding) bool { return !p.blocks(f) })
	for _, f := range unplaced[:min(len(unplaced), order.Whole)] {
		out.fold("More on "+markdown.Inline(f.ID), func() { p.finding(&out, f, entryRoom) })
	}
	if len(lesser) > 0 {
		out.fold(text.Count(len(lesser), "lesser finding")+", not blocking", func() { p.list(&out, lesser, p.openLine) })
	}
	if len(ended) > 0 {
		out.fold(text.Count(len(ended), "closed finding"), func() {
			p.list(&out, ended, func(f *state.Finding) string { return p.name(f) + "<br>" + p.ending(f) })
		})
	}
	if lost > 0 {
		out.paragraph("This comment has no room to record %s, which only the job's memory keeps.", text.Count(lost, "finding"))
	}
	out.paragraph("**Next:** %s", p.nextStep(len(unplaced) > 0))
	spent := text.Count(spend.Sessions, "session")
	if cost := text.Dollars(spend.Cost, spend.EstimatedCost); cost != "" {
		spent += " and " + cost
	}
	out.paragraph("<sub>Spent on this request: %s.</sub>", spent)
	return out.text()
}

func (p *poster) verdict(out *page) {
	g, verdict := p.State.Gates, string(p.State.Verdict)
	if p.Passed && p.State.Verdict != state.AllClean {
		verdict = "passed, with nothing to review"
	}
	out.paragraph("### %s: %s", markdown.Inline(strings.TrimSpace("bugbot "+p.Job)), verdict)
	reviewed := fmt.Sprintf("%s, at commit %.7s (%s)", g.Scope, p.Request.Head, text.Count(g.Files, "file"))
	out.paragraph("Reviewed the %s.", markdown.Cell(text.Clip(strings.Join(append([]string{reviewed}, g.Notes...), "; "), maxWords)))
	if g.Unfinished != "" {
		out.paragraph("**Stopped:** %s", markdown.Cell(text.Clip(g.Unfinished, maxWords)))
	}
	cell := func(holds bool, detail string) string {
		return map[bool]string{true: "✓ ", false: "✗ "}[holds] + markdown.Cell(text.Clip(detail, maxWords/2))
	}
	findings := cell(g.Findings.Pass, g.Findings.Detail)
	if g.Findings.Pass && !g.Angles.Pass {
		findings = "not yet known"
	}
	out.paragraph("| Findings | Triggers | Angles | Tests |\n|---|---|---|---|\n| %s | %s | %s | %s |",
		findings, cell(g.Triggers.Pass, g.Triggers.Detail), cell(g.Angles.Pass, g.Angles.Detail), cell(g.Tests.Pass, g.Tests.Detail))
	if g.Tests.Output != "" {
		out.fold("The tests' output", func() { out.paragraph("%s", markdown.Fence("text", text.Clip(g.Tests.Output, entryRoom))) })
	}
}

func (p *poster) list(out *page, findings []*state.Finding, line func(*state.Finding) string) {
	var lines strings.Builder
	for i, f := range findings {
		if lines.Len() > listRoom {
			fmt.Fprintf(&lines, "- and %s more, in the job's log\n", text.Number(len(findings)-i))
			break
		}
		lines.WriteString("- " + line(f) + "\n")
	}
	if len(findings) > 0 {
		out.paragraph("%s", lines.String())
	}
}

func (p *poster) openLine(f *state.Finding) string {
	line := fmt.Sprintf("**%s** %s", f.Priority, p.name(f))
	if f.Proof.Regression() {
		return line + ", a proven regression"
	} else if f.Proof.Reproduced() {
		return line + ", reproduced"
	}
	return line
}

// name returns f's place, linked to its thread, with its title and id.
func (p *poster) name(f *state.Finding) string {
	place := markdown.Inline(f.Key())
	if t := p.threadOf(f); t != nil && t.URL != "" {
		place = fmt.Sprintf("[%s](<%s>)", place, t.URL)
	}
	return fmt.Sprintf("%s: %s (%s)", place, markdown.Cell(f.Title), markdown.Inline(f.ID))
}

func (p *poster) nextStep(unplaced bool) string {
	switch g := p.State.Gates; {
	case p.Passed:
		return "nothing. A further push is rechecked."
	case len(g.Findings.Blockers)+len(g.Findings.ForPerson) > 0:
		next := "push a fix. If a finding is no bug, someone with write access can reply `/bugbot dismiss REASON` in its thread"
		if unplaced {
			next += ", or comment `/bugbot dismiss ID REASON` here"
		}
		if !g.Angles.Pass {
			next += ". The rest of the review follows once nothing blocks"
		}
		return next + "."
	case g.Tests.Status == state.TestsFailed:
		return "make the failing tests pass."
	case g.Reviewed() && !g.Tests.Pass && g.Stop == "":
		return "get the tests to run: name their command under `test:` in the base's `.bugbot.yaml`, or pass `--test` in the job."
	}
	return "put right what stopped the review, and run the job again. It goes on from here."
}
