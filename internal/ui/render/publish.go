package render

import (
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// PublishPlan writes who will compare findings with issues, and within what.
func (p *Printer) PublishPlan(plan *bugbot.Plan) {
	p.field("Agent", Agents(plan))
	p.field("Limits", fmt.Sprintf("%d at a time, %s at most", plan.Jobs, text.Count(plan.MaxSessions, "session")))
}

// Publication writes how a finding's publication stands.
func (p *Printer) Publication(f *state.Finding) {
	pub := f.Publication
	p.Line(Bold.Pad(string(pub.Status), labelWidth), Plain.Of(f.Key()), Dim.Of("  "+f.ID+"  "), Plain.Of(f.Title))
	if detail := strings.TrimSpace(pub.URL + "\n" + pub.Reason); detail != "" {
		p.field("", detail)
	}
}

// PublicationStatus returns how a finding's publication stands and why, or "" if it has none.
func PublicationStatus(f *state.Finding) string {
	status := f.PublicationStatus()
	if status == "" || status != f.Publication.Status { // the stored reason is that of the stored status
		return string(status)
	}
	return strings.TrimSpace(string(status) + "\n" + f.Publication.Reason)
}

// Published writes what a publish did.
func (p *Printer) Published(r *bugbot.Result) {
	report, counts := r.Publish, map[state.PublicationStatus]int{}
	p.Line()
	for _, done := range report.Findings {
		counts[done.Status]++
		p.Publication(r.State.Lookup(done.ID))
		if done.File != "" {
			p.field("", "saved as "+done.File+"\n\n"+done.Body)
		}
		p.Line()
	}
	if report.Stopped != "" {
		p.Hang(Red.Of("Stopped: "), Plain.Of(report.Stopped))
	}
	p.spent(r)
	var totals []string
	for _, status := range state.PublicationStatuses() {
		if counts[status] > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(totals) == 0 {
		totals = []string{"no confirmed finding waits to be filed"}
	}
	p.Line(Bold.Of(report.Repository+": "), Plain.Of(strings.Join(totals, ", ")))
	if report.Stopped != "" {
		p.Hang(Bold.Of("Next: "), Plain.Of("put that right, and run `bugbot publish` again"+sameFlags))
	}
}
