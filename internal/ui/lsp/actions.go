package lsp

import (
	"strings"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
)

const (
	quickFix       = "quickfix"
	dismissCommand = "bugbot.dismiss" // ID [REASON]
	fixCommand     = "bugbot.fix"     // ID
)

var stockReasons = []string{"not a bug", "intended behaviour", "not worth fixing"}

type command struct {
	Title     string   `json:"title"`
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`
}

func (s *server) actions(p params) (any, error) {
	actions := []object{}
	for _, f := range s.touching(p.TextDocument.URI, p.Range) {
		offer := func(title, name string, args ...string) {
			title = "bugbot: " + title
			actions = append(actions, object{
				"title": title, "kind": quickFix, "diagnostics": []diagnostic{f.diagnostic()}, "command": command{title, name, args},
			})
		}
		title := `"` + render.Safe(text.Clip(text.Line(f.Title), 50)) + `"`
		offer("prove and fix "+title, fixCommand, f.ID)
		for _, reason := range stockReasons {
			offer("dismiss "+title+": "+reason, dismissCommand, f.ID, reason)
		}
	}
	return actions, nil
}

func (s *server) execute(c command) (any, error) {
	switch n := len(c.Arguments); {
	case c.Command == dismissCommand && (n == 1 || n == 2):
		return later(func() error { return s.dismiss(c.Arguments[0], strings.Join(c.Arguments[1:], "")) }), nil
	case c.Command == fixCommand && n == 1:
		return nil, s.startFix(c.Arguments[0])
	}
	return nil, invalid("the commands are " + dismissCommand + " ID [REASON] and " + fixCommand + " ID")
}

// dismiss asks for the reason if none is given. With none chosen, the finding stays.
func (s *server) dismiss(ref, reason string) error {
	if strings.TrimSpace(reason) == "" {
		var choices []object
		for _, reason := range stockReasons {
			choices = append(choices, object{"title": reason})
		}
		var chosen struct{ Title string }
		question := object{"type": levelInfo, "message": notice("bugbot: why dismiss " + ref + "?"), "actions": choices}
		if err := s.conn.Call(s.life, "window/showMessageRequest", question, &chosen); err != nil {
			return invalid("a dismissal needs a reason; give it as the second argument of " + dismissCommand)
		}
		reason = chosen.Title
		if reason == "" {
			return nil
		}
	}
	_, err := bugbot.Dismiss(s.life, s.Options, ref, reason)
	s.recheck()
	return err
}
