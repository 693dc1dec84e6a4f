package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/state"
)

// PatrolEvent writes an event of a patrol's scan. A plan with nothing to do is left out.
func (l *Log) PatrolEvent(e bugbot.Event) {
	switch {
	case e.Kind == bugbot.Finished && e.Result.Publish != nil:
		l.Out.Published(e.Result)
	case e.Kind == bugbot.Finished && e.Result.Spend.Sessions > 0:
		l.Out.Line(Dim.Of("The review spent " + Spend(e.Result.Spend)))
	case e.Kind != bugbot.Planned || e.Plan.FindSessions+e.Plan.ToJudge > 0:
		l.Event(e)
	}
}

// PatrolStatus writes that a patrol has entered a stage. Of one that scans only once, it does not say what comes next.
func (l *Log) PatrolStatus(st patrol.Status, once bool) {
	if st.Stage == patrol.Waiting {
		l.Out.Textf("Scanned %s at %.7s. Findings: %s. Issues: %s.", st.Branch, st.Commit, counts(st.Findings, state.Statuses()), PatrolIssues(st))
	}
	if paused := st.Stage == patrol.Retrying || st.Stage == patrol.Blocked; paused && !once && st.Error != "" {
		l.Progress.Textf("bugbot: %s", st.Error)
	}
	if line := PatrolStage(st); line != "" && (!once || st.Stage == patrol.Scanning) {
		l.Progress.Textf("patrol: %s", line)
	}
}

// PatrolStage returns what a patrol is doing or waiting for, or "" at a stage that soon passes.
func PatrolStage(st patrol.Status) string {
	next := st.Next.Local().Format("Mon 15:04")
	switch st.Stage {
	case patrol.Scanning:
		return fmt.Sprintf("scanning %s of %s at %.7s, attempt %d of %d", st.Branch, st.Remote, st.Commit, st.Attempts, st.MaxAttempts)
	case patrol.Waiting:
		return "the next scan is at " + next
	case patrol.Retrying:
		return "the next try is at " + next
	case patrol.Blocked:
		return fmt.Sprintf("%d attempts have failed; waiting for `bugbot patrol retry` or a new commit", st.Attempts)
	}
	return ""
}

// PatrolIssues counts a patrol's publications by status.
func PatrolIssues(st patrol.Status) string {
	return counts(st.Publications, state.PublicationStatuses())
}

func counts[K ~string](by map[K]int, order []K) string {
	var parts []string
	for _, k := range order {
		if by[k] > 0 {
			parts = append(parts, text.Number(by[k])+" "+string(k))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
