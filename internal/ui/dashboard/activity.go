package dashboard

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

const (
	keptEntries = 2000
	stampWidth  = len("15:04:05 ")
)

// activity is the log: the lines of plain output, each with its time.
type activity struct {
	entries []entry
	back    int // how many lines above the end the page is scrolled; at 0 it follows

	lines       []string // of entries[:laid], at this width
	laid, width int
}

type entry struct {
	time  time.Time
	write func(*render.Printer)
}

// add logs an event. A watcher's status is logged if it differs from the one before.
func (a *activity) add(e bugbot.Event, before *bugbot.WatchStatus) {
	e.Findings, e.Result = nil, nil // the log must not keep them alive
	write := func(p *render.Printer) { (&render.Log{Out: p, Progress: p}).Event(e) }
	switch w := e.Watch; e.Kind {
	case bugbot.Queued, bugbot.SessionStarted, bugbot.SessionActive, bugbot.GatesChanged, bugbot.Finished:
		return
	case bugbot.Watching:
		if before != nil && before.Activity == w.Activity && before.Message == w.Message {
			return
		}
		write = func(p *render.Printer) {
			p.Hang(render.Dim.Of("Watcher "), render.Dim.Of(strings.TrimSuffix(string(w.Activity)+": "+w.Message, ": ")))
		}
	}
	a.entries = append(a.entries, entry{e.Time, write})
	if len(a.entries) > 2*keptEntries {
		a.entries, a.width = slices.Clone(a.entries[keptEntries:]), 0
	}
}

// load makes the log that of a saved state's sessions.
func (a *activity) load(s *state.State) {
	a.entries, a.width = nil, 0
	for _, session := range s.Sessions {
		a.entries = append(a.entries, entry{write: func(p *render.Printer) {
			outcome := render.Dim.Of(" (" + render.Duration(session.Seconds) + ")")
			if session.Error != "" {
				outcome = render.Red.Of(" failed: " + session.Error)
			}
			p.Line(render.Dim.Of(session.ID+"  "), render.Cyan.Of(strings.TrimSpace(session.Role+" "+session.Angle)), render.Plain.Of(" on "+session.Subject), outcome)
		}})
	}
}

func (m *model) activityPage() []string {
	a := &m.log
	anew := a.width != m.width
	if anew {
		a.lines, a.laid, a.width = nil, 0, m.width
	}
	had := len(a.lines)
	for ; a.laid < len(a.entries); a.laid++ {
		a.lines = append(a.lines, m.entryLines(a.entries[a.laid])...)
	}
	if a.back > 0 && !anew { // what is being read stays where it is
		a.back += len(a.lines) - had
	}
	if len(a.lines) == 0 {
		return []string{m.line(render.Dim.Of("Nothing has happened yet."))}
	}
	end := max(0, len(a.lines)-m.bodyHeight())
	a.back = max(0, min(a.back, end))
	return window(a.lines, new(end-a.back), m.bodyHeight())
}

// entryLines wraps an entry, since the end of a line often says why something failed.
func (m *model) entryLines(e entry) (lines []string) {
	stamp, indent := "", strings.Repeat(" ", stampWidth)
	if !e.time.IsZero() {
		stamp = m.line(render.Dim.Of(e.time.Format(time.TimeOnly))) + " "
	}
	width := max(20, m.width-stampWidth)
	for _, line := range render.Lines(width, m.colour, e.write) {
		for part := range strings.SplitSeq(ansi.Wrap(line, width, ""), "\n") {
			if part != "" {
				lines, stamp = append(lines, stamp+part), indent
			}
		}
	}
	return lines
}
