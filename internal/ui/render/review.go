package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

// lowCertainty is the certainty under which a judge's ruling is flagged for a person.
const lowCertainty = 70

// review writes the report of a recipe.
func (p *Printer) review(r *bugbot.Result) {
	report := r.Review
	if report.Skipped != "" {
		p.Textf("Nothing was reviewed or spent: %s", report.Skipped)
		p.nextStep(r)
		return
	}
	p.paragraph("Summary", report.Summary)
	var standing, unjudged, closed []*state.Finding
	for _, id := range report.Findings {
		switch f := r.State.Lookup(id); {
		case !f.Live():
			closed = append(closed, f)
		case slices.Contains(report.Unjudged, id) && report.Recipe != bugbot.RecipeCollab && !f.Confirmed:
			unjudged = append(unjudged, f)
		default:
			standing = append(standing, f)
		}
	}
	p.standing(standing)
	p.list("Unjudged: no verdict was given, so these may be real", unjudged)
	if report.Recipe != bugbot.RecipeReferee {
		p.list("Refuted or closed", closed)
	} else {
		p.fold(closed)
	}
	p.paragraph("Plan", report.Plan)
	if report.Critique != "" {
		reason := cmp.Or(report.Reason, "It gave no reason.")
		if report.Critique == bugbot.CritiqueNone {
			reason = "No critic has approved a plan."
		}
		p.paragraph("Critic: "+report.Critique, reason)
	}
	for _, f := range report.Failed {
		how := "Failed: "
		if f.TimedOut {
			how = "Timed out: "
		}
		p.Hang(Red.Of(how), Plain.Of(Safe(f.Step)+": "+f.Reason))
	}
	if report.Stopped != "" {
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+report.Stopped))
	}
	p.spent(r)
	p.Line(Bold.Of(fmt.Sprintf("%s review", report.Recipe)), Plain.Of(" of "+r.Gates.Scope+reviewNotes(report)+": "+reviewCounts(report)))
	p.nextStep(r)
}

func (p *Printer) paragraph(heading, body string) {
	if body != "" {
		p.Line(Bold.Of(heading))
		p.Hang(Plain.Of("  "), Plain.Of(body))
		p.Line()
	}
}

func reviewNotes(r *bugbot.ReviewReport) string {
	if len(r.Notes) == 0 {
		return ""
	}
	return " (" + strings.Join(r.Notes, "; ") + ")"
}

func reviewCounts(r *bugbot.ReviewReport) string {
	c := r.Counts
	sessions := text.Count(c.Sessions, "session")
	others := ""
	for _, other := range []struct {
		n    int
		what string
	}{{c.Preexisting, "older than the change"}, {c.Unsure, "unsure"}, {len(r.Unjudged) - c.OverBudget, "with no verdict"}} {
		if other.n > 0 {
			others += fmt.Sprintf(", %d %s", other.n, other.what)
		}
	}
	switch r.Recipe {
	case bugbot.RecipeCollab:
		return fmt.Sprintf("%s, %d unjudged, %s", text.Count(len(r.Findings), "finding"), len(r.Unjudged), sessions)
	case bugbot.RecipeReferee:
		return fmt.Sprintf("%d reported, %d confirmed, %d dismissed%s, %s", c.Reports, c.Confirmed, c.Refuted, others, sessions)
	}
	return fmt.Sprintf("%d voted, %d confirmed, %d refuted%s, %s, %d over budget, %s",
		c.Judged, c.Confirmed, c.Refuted, others, text.Count(c.Duplicates, "duplicate"), c.OverBudget, sessions)
}

// fold writes only how many findings have each status, and where to read them.
func (p *Printer) fold(findings []*state.Finding) {
	counts := map[state.Status]int{}
	for _, f := range findings {
		counts[f.Status]++
	}
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		p.Line(Dim.Of(fmt.Sprintf("%s %s: see `bugbot state --status %[2]s`.", text.Count(counts[status], "finding"), status)))
	}
	if len(counts) > 0 {
		p.Line()
	}
}

// standing writes the open findings, and names those on which the judge was in doubt.
func (p *Printer) standing(findings []*state.Finding) {
	spaced := p.entries(order.Entries(findings), order.Whole, nil)
	for _, f := range findings {
		if d := f.Ruling(); d != nil && (d.Call == state.CallUnsure || d.By == state.ByReferee && d.Certainty < lowCertainty) {
			p.Line(Yellow.Of(fmt.Sprintf("A person should look at %s (%s): the verdict is %s, with certainty %d.", f.ID, f.Key(), d.Call, d.Certainty)))
			spaced = false
		}
	}
	if !spaced {
		p.Line()
	}
}

func (p *Printer) list(heading string, findings []*state.Finding) {
	if len(findings) == 0 {
		return
	}
	p.Line(Bold.Of(heading))
	for _, e := range order.Entries(findings) {
		p.Row(Plain.Of("  "+e.Key()), Dim.Of("  "+e.ID+"  "+Rating(e.Finding)), Plain.Of("  "+e.Title))
		p.members(e, nil)
	}
	p.Line()
}
