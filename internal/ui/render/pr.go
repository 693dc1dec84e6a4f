package render

import (
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
)

// request writes what was done on a pull request, or in a dry run the comments that would be.
func (p *Printer) request(r *bugbot.Result) {
	report := r.PR
	p.Line()
	switch {
	case report.DryRun && len(report.Writes) > 0:
		p.Line(Bold.Of("A dry run. On "), Plain.Of(Safe(report.URL)), Bold.Of(" it would have:"))
	case len(report.Writes) > 0:
		p.Line(Bold.Of("On "), Plain.Of(Safe(report.URL)))
	case report.Failed == "":
		p.Line(Plain.Of("The comments on " + Safe(report.URL) + " are up to date."))
	}
	for _, w := range report.Writes {
		p.Line(Plain.Of("  " + strings.TrimSpace(strings.ReplaceAll(w.Action, "-", " the ")+" "+Safe(w.Place))))
		if report.DryRun && w.Text != "" {
			for line := range strings.SplitSeq(w.Text, "\n") {
				p.Line(Dim.Of("    | "), Plain.Of(Safe(line)))
			}
		}
	}
	if report.Failed != "" && r.Gates.Stop == state.StopForge {
		p.Line(Yellow.Of("Nothing was posted."))
	} else if report.Failed != "" {
		p.Hang(Yellow.Of("Not posted: "), Plain.Of(report.Failed))
	}
}

func nextOnRequest(g state.Gates) string {
	switch {
	case len(g.Findings.Blockers)+len(g.Findings.ForPerson) > 0:
		return "push a fix. If a finding is no bug, someone with write access can comment `/bugbot dismiss ID REASON`."
	case g.Tests.Status == state.TestsFailed:
		return "make the failing tests pass, and push again."
	case g.Stop != "":
		return afterStop(g.Stop, "bugbot pr")
	case g.Reviewed():
		return "name a test command that runs, with `test:` in the base's .bugbot.yaml or `bugbot pr --test CMD`, or waive the tests with `--test none`."
	}
	return "run `bugbot pr` again."
}
