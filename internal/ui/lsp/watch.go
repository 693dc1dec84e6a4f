package lsp

import (
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/bugbot"
)

// watch runs a watcher until the server stops, and shows what it does.
func (s *server) watch() {
	bar := &progress{s: s, title: "Reviewing"}
	defer bar.end()
	var last bugbot.WatchStatus
	o := s.Options
	o.Events = func(e bugbot.Event) {
		if e.Kind != bugbot.Watching {
			s.record(e)
			bar.follow(e)
			return
		}
		if e.Result != nil { // it also sees changes that the editor did not make
			s.recheck()
		}
		now := *e.Watch
		switch now.Activity {
		case bugbot.WatchReviewing, bugbot.WatchTesting:
			if now.Activity != last.Activity {
				bar.report(fmt.Sprintf("%d of %d sessions left this hour", now.Left, now.Budget))
			}
		default:
			bar.end()
		}
		if now.Message != "" && now.Message != last.Message {
			s.say(levelWarning, now.Message)
		}
		last = now
	}
	if err := bugbot.Watch(s.life, o, *s.Watch); err != nil {
		s.say(levelError, "saves are not being reviewed: "+err.Error())
	}
}

// record puts a note, or who is asked and who pays, in the editor's log.
func (s *server) record(e bugbot.Event) {
	line := func(text string) { s.notify("window/logMessage", object{"type": levelInfo, "message": notice(text)}) }
	switch e.Kind {
	case bugbot.Noted:
		line(e.Message)
	case bugbot.Planned:
		for _, a := range e.Plan.Agents {
			line(strings.Join(strings.Fields("Asking "+a.Name+" "+a.Model+" "+a.Login), " "))
		}
	}
}
