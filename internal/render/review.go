package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/words"
	"github.com/bugbot/bugbot/state"
)

// lowCertainty is the certainty under which a judge's word is flagged for a person.
const lowCertainty = 70

// review writes the report of a recipe.
func (p *Printer) review(r *bugbot.Result) {
	report := r.Review
	if report.Skipped != "" {
		p.Textf("Nothing was reviewed or spent: %s", report.Skipped)
		return
	}
	if report.Summary != "" {
		p.Hang(Plain.Of(""), Plain.Of(report.Summary))
		p.Line()
	}
	var standing, unjudged, closed []*state.Finding
	for _, id := range report.Findings {
		switch f := r.State.Lookup(id); {
		case !f.Live():
			closed = append(closed, f)
		case slices.Contains(report.Unjudged, id) && report.Recipe != bugbot.Collab && !f.Confirmed:
			unjudged = append(unjudged, f)
		default:
			standing = append(standing, f)
		}
	}
	p.standing(standing, report.Recipe)
	p.list("Unjudged", unjudged)
	if report.Recipe != bugbot.Referee {
		p.list("Refuted or closed", closed)
	} else if len(closed) > 0 {
		p.Line(Dim.Of(fmt.Sprintf("%s dismissed; `bugbot state --status refuted` lists them.", words.Count(len(closed), "finding"))))
		p.Line()
	}
	if report.Plan != "" {
		p.Line(Bold.Of("Plan"))
		p.Hang(Plain.Of("  "), Plain.Of(report.Plan))
		p.Line()
	}
	if report.Critique != "" {
		p.Line(Bold.Of("Critic: " + report.Critique))
		p.Hang(Plain.Of("  "), Plain.Of(cmp.Or(report.Reason, "It gave no reason.")))
		p.Line()
	}
	for _, f := range report.Failed {
		how := "Failed: "
		if f.TimedOut {
			how = "Timed out: "
		}
		p.Hang(Red.Of(how), Plain.Of(Safe(f.Step)+": "+f.Reason))
	}
	if why := r.Gates.Unfinished; why != "" && len(report.Failed) == 0 {
		p.Hang(Plain.Of(""), Plain.Of("Stopped: "+why))
	}
	p.spent(r)
	p.Line(Bold.Of(fmt.Sprintf("%s review", report.Recipe)), Plain.Of(" of "+r.Gates.Scope+reviewNotes(r)+": "+reviewCounts(report)))
}

func reviewNotes(r *bugbot.Result) string {
	if r.State.LastRun.Replay {
		return " (replayed answers)"
	}
	return ""
}

func reviewCounts(r *bugbot.ReviewReport) string {
	c := r.Counts
	sessions := words.Count(c.Sessions, "session")
	switch r.Recipe {
	case bugbot.Collab:
		return fmt.Sprintf("%s, which no judge has seen, %s", words.Count(len(r.Findings), "finding"), sessions)
	case bugbot.Referee:
		return fmt.Sprintf("%d reported, %d confirmed, %d dismissed, %s", c.Reports, c.Confirmed, c.Refuted, sessions)
	}
	return fmt.Sprintf("%d voted, %d confirmed, %d refuted, %s, %d over budget, %s",
		c.Judged, c.Confirmed, c.Refuted, words.Count(c.Duplicates, "duplicate"), c.OverBudget, sessions)
}

// standing writes the open findings under headings: by severity for the referee recipe, and otherwise by priority.
func (p *Printer) standing(findings []*state.Finding, recipe bugbot.Recipe) {
	heading := func(f *state.Finding) string { return string(f.Priority) }
	if recipe == bugbot.Referee {
		heading = func(f *state.Finding) string { return string(f.Severity) }
		slices.SortStableFunc(findings, func(a, b *state.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	}
	for i, f := range findings {
		if i == 0 || heading(f) != heading(findings[i-1]) {
			p.Line(PriorityStyle(f).Of(heading(f)))
		}
		p.Line(Bold.Of("  "+f.Key()), Dim.Of("  "+f.ID+"  "+Rating(f)))
		p.Hang(Plain.Of("    "), Plain.Of(f.Title))
		d := f.Ruling()
		if d == nil {
			p.Hang(Plain.Of("    "), Dim.Of(words.Line(f.Scenario)))
		} else {
			p.Hang(Plain.Of("    "), Dim.Of(d.Reason))
			if d.Suggestion != "" {
				p.Hang(Plain.Of("    Fix: "), Plain.Of(d.Suggestion))
			}
			if d.Call == state.CallUnsure || d.By == state.ByReferee && d.Certainty < lowCertainty {
				p.Line(Yellow.Of(fmt.Sprintf("    A person should look: the verdict is %s, with certainty %d.", d.Call, d.Certainty)))
			}
		}
		p.Line()
	}
}

func (p *Printer) list(heading string, findings []*state.Finding) {
	if len(findings) == 0 {
		return
	}
	p.Line(Bold.Of(heading))
	for _, f := range findings {
		p.Row(Plain.Of("  "+f.Key()), Dim.Of("  "+f.ID+"  "+Rating(f)), Plain.Of("  "+f.Title))
	}
	p.Line()
}
