package dashboard

import (
	"cmp"
	"fmt"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/internal/ui/render"
)

// PatrolPanel returns how a patrol stands. A note, if there is one, takes the place of the count of issues.
func PatrolPanel(st patrol.Status, note string) Panel {
	p := Panel{Countdown: "Next scan", Lines: []PanelLine{
		{Label: "Patrol", Text: string(st.Stage)},
		{Label: "Attempts", Text: fmt.Sprintf("%d of %d", st.Attempts, st.MaxAttempts)},
		{Label: "Issues", Text: cmp.Or(note, render.PatrolIssues(st))},
	}}
	switch st.Stage {
	case patrol.Waiting, patrol.Retrying:
		p.Until = st.Next
	case patrol.Blocked:
		p.Lines[0].Text = render.PatrolStage(st)
	}
	if st.Error != "" {
		p.Lines = append(p.Lines, PanelLine{Label: "Failure", Text: text.Line(st.Error)})
	}
	return p
}
