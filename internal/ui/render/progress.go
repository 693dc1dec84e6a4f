package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

// maxLintLines is how many lint findings get a line of their own while a command runs.
const maxLintLines = 10

// A Log writes events as lines: plans to Out, and what is going on to Progress.
type Log struct {
	Out, Progress *Printer
	lints         int
}

var stageNames = map[bugbot.Stage]string{
	bugbot.StagePrepass: "Running the linters",
	bugbot.StageReview:  "Reviewing",
	bugbot.StageProve:   "Proving",
	bugbot.StageFix:     "Proving and fixing",
	bugbot.StageTests:   "Running the tests",
}

// Event writes the line for an event, if it has one.
func (l *Log) Event(e bugbot.Event) {
	switch e.Kind {
	case bugbot.Planned:
		if e.Plan.Round == 1 {
			l.Out.Plan(e.Plan)
		} else {
			l.Progress.Line()
			l.Progress.Hang(Bold.Of(fmt.Sprintf("Round %d: ", e.Plan.Round)), Plain.Of("sessions: "+sessions(e.Plan)))
		}
	case bugbot.StageBegan:
		l.lints = 0
		l.Progress.Line()
		l.Progress.Line(Bold.Of(strings.TrimSuffix(cmp.Or(stageNames[e.Stage], string(e.Stage))+": "+e.Message, ": ")))
	case bugbot.FixStepped, bugbot.FixEnded:
		l.Progress.Line(FixLine(e)...)
	case bugbot.Noted:
		l.Progress.Hang(Plain.Of("  "), Plain.Of(e.Message))
	case bugbot.SessionFinished:
		l.session(e)
	case bugbot.FindingChanged:
		if e.Finding.LintOnly() && e.Finding.Severity == state.S1 {
			l.lints++
			if l.lints == maxLintLines+1 {
				l.Progress.Line(Dim.Of("    and more; `bugbot state` lists them"))
			}
			if l.lints > maxLintLines {
				return
			}
		}
		l.Progress.Row(FindingChange(e)...)
	}
}

func (l *Log) session(e bugbot.Event) {
	s, p := e.Session, e.Progress
	head := []Span{Dim.Of(fmt.Sprintf("  [%*d/%d] ", len(fmt.Sprint(p.Total)), p.Done, p.Total)), Cyan.Of(cmp.Or(s.Angle, s.Role))}
	if s.Error != "" {
		l.Progress.Line(append(head, Plain.Of(" on "+s.Subject+": "), Red.Of("failed"), Plain.Of(": "+s.Error), Dim.Of(" (session "+s.ID+")"))...)
		return
	}
	timing := Duration(s.Seconds)
	if p.SecondsLeft >= 1 {
		timing += ", about " + Duration(p.SecondsLeft) + " left"
	}
	l.Progress.Line(append(head, Plain.Of(" on "+s.Subject+": "+e.Message), Dim.Of(" ("+timing+")"))...)
}

// FindingChange returns the line for what happened to a finding.
func FindingChange(e bugbot.Event) []Span {
	f, what := e.Finding, string(e.Change)
	switch {
	case !f.Live():
		what = string(f.Status)
	case e.Change == bugbot.ChangeJudged && f.Confirmed:
		what = "confirmed"
	case e.Change == bugbot.ChangeJudged:
		what = "unsure"
	case e.Change == bugbot.ChangePromoted:
		what = "up to " + string(f.Severity) + " " + string(f.Confidence)
	}
	return []Span{Plain.Pad("    "+what, 16), PriorityStyle(f).Pad(string(f.Priority), 9), Plain.Of(f.Key() + "  " + f.Title)}
}

// Duration writes a number of seconds as a person would say it.
func Duration(seconds float64) string {
	switch d := time.Duration(seconds * float64(time.Second)); {
	case d < time.Second:
		return fmt.Sprintf("%.1fs", seconds)
	case d < 90*time.Second:
		return fmt.Sprintf("%.0fs", seconds)
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0fm", d.Minutes())
	default:
		return fmt.Sprintf("%.1fh", d.Hours())
	}
}

// Spend writes what sessions consumed, as far as that is known.
func Spend(s state.Spend) string {
	line := text.Count(s.Sessions, "session")
	if s.Failed > 0 {
		line += fmt.Sprintf(" (%d failed)", s.Failed)
	}
	if s.Sessions > 0 {
		line += ", " + Duration(s.Seconds) + " of agent time"
	}
	if tokens := s.InputTokens + s.OutputTokens; tokens > 0 {
		line += ", " + text.Count(tokens, "token")
		if s.CachedTokens > 0 {
			line += fmt.Sprintf(" (%d%% cached)", int(100*float64(s.CachedTokens)/float64(tokens)))
		}
	}
	if cost := text.Dollars(s.Cost, s.EstimatedCost); cost != "" {
		line += ", " + cost
	}
	return line
}
