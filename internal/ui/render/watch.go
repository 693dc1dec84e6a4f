package render

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/order"
	"github.com/bugbot/bugbot/state"
)

// A WatchLog writes the events of a watcher: findings and gates to Out, and what is going on to Progress.
type WatchLog struct {
	Log
	// Problems makes Out a list for an editor to read, with paths that start from Dir.
	Problems bool
	Dir      string

	status  bugbot.WatchStatus
	latest  *bugbot.Result  // not yet written
	written string          // the last report, so that a save that changes none of it prints nothing
	said    map[string]bool // by the linters
	planned bool
}

// Event writes the lines for an event, if it has any.
func (l *WatchLog) Event(e bugbot.Event) {
	switch {
	case e.Kind == bugbot.Watching:
		l.watching(e)
	case e.Kind == bugbot.Planned:
		l.plan(e.Plan)
	case e.Kind == bugbot.StageBegan && e.Stage != bugbot.StageTests:
	case l.status.Activity != bugbot.WatchLinting:
		l.Log.Event(e)
	case e.Kind == bugbot.Noted && !l.said[e.Message]: // linters say the same at every save
		if l.said == nil || len(l.said) > 100 {
			l.said = map[string]bool{}
		}
		l.said[e.Message] = true
		l.Log.Event(e)
	}
}

func (l *WatchLog) plan(p *bugbot.Plan) {
	if !l.planned { // who is asked, and who pays, before anything is spent
		l.planned = true
		for _, a := range p.Agents {
			l.Progress.Line(Dim.Of(strings.TrimSuffix("Asking "+strings.TrimSpace(a.Name+" "+a.Model)+", "+a.Login, ", ")))
		}
	}
	var files []string
	for _, b := range p.Batches {
		files = append(files, b.Files...)
	}
	switch {
	case len(files) > 0:
		l.Progress.Line(Bold.Of("Reviewing "), Plain.Of(text.List(files, 3)+": "+text.Count(p.FindSessions, "find session")))
	case p.ToJudge > 0:
		l.Progress.Line(Bold.Of("Judging "), Plain.Of(text.Count(p.ToJudge, "finding")))
	}
}

func (l *WatchLog) watching(e bugbot.Event) {
	was, now := l.status, *e.Watch
	l.status, l.latest = now, cmp.Or(e.Result, l.latest)
	switch {
	case l.Problems && e.Result != nil:
		l.problems(e.Result)
	case !l.Problems && l.latest != nil && now.Activity != bugbot.WatchReviewing: // a review has its own lines
		l.report(l.latest)
		l.latest = nil
	}
	if now.Message != "" && now.Message != was.Message {
		l.Progress.Hang(Yellow.Of(cmp.Or(messageLabels[now.Activity], "Stopped: ")), Plain.Of(now.Message))
	}
	if was.Activity == "" || was.Activity == bugbot.WatchPaused && now.Activity != was.Activity ||
		was.Activity == bugbot.WatchReviewing && now.Activity != was.Activity {
		l.Progress.Line(Dim.Of(fmt.Sprintf("Watching; %d of %s left this hour", now.Left, text.Count(now.Budget, "session"))))
	}
}

var messageLabels = map[bugbot.Activity]string{bugbot.WatchWaiting: "Waiting: ", bugbot.WatchPaused: "Paused: "}

func (l *WatchLog) report(r *bugbot.Result) {
	var b bytes.Buffer
	p := *l.Out
	p.w = &b
	p.Line()
	p.openEntries(r.Findings)
	p.Verdict(r)
	p.nextStep(r)
	if b.String() != l.written {
		l.written = b.String()
		fmt.Fprint(l.Out.w, l.written)
	}
}

// problems writes the open findings between two markers, all in one write.
func (l *WatchLog) problems(r *bugbot.Result) {
	var b bytes.Buffer
	p := &Printer{w: &b}
	p.Line(Plain.Of("bugbot: begin"))
	for _, f := range slices.SortedStableFunc(slices.Values(r.Findings), order.Compare) {
		if f.Live() {
			p.Line(Plain.Of(problem(f, r.Root, l.Dir)))
		}
	}
	p.Line(Plain.Of("bugbot: end"))
	fmt.Fprint(l.Out.w, b.String())

	verdict := string(r.Verdict) + ": " + VerdictScope(r.Gates)
	for _, gate := range Gates(r.Gates) {
		if !gate.Pass {
			verdict += "; " + strings.ToLower(gate.Name) + ": " + gate.Detail
		}
	}
	if verdict != l.written && l.status.Activity != bugbot.WatchReviewing {
		l.written = verdict
		l.Progress.Line(Plain.Of(verdict))
	}
}

func problem(f *state.Finding, root, dir string) string {
	path := filepath.Join(root, filepath.FromSlash(f.File))
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	column, message := 1, text.Line(f.Title)
	if f.LintOnly() {
		column = max(1, f.Lint.Column)
	}
	if standing := Standing(f); standing != "" {
		message += " (" + standing + ")"
	}
	return fmt.Sprintf("%s:%d:%d: %s: %s %s", path, f.Line, column, Level(f), message, f.ID)
}
