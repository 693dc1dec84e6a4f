package lsp

import (
	"context"
	"fmt"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
)

// answerTime bounds the wait for an editor to accept a progress bar.
const answerTime = 2 * time.Second

// A progress is a bar in the editor. It shows from its first report until end, and may then show again.
// Its methods are called one at a time, and never while a message is being handled.
type progress struct {
	s           *server
	title       string
	token       string // made anew for each showing, unless it is cancellable
	cancellable bool
	begun       bool
	accepted    bool
}

func (p *progress) report(message string) {
	value := object{"kind": "report", "message": notice(text.Line(message)), "cancellable": p.cancellable}
	if !p.begun && p.s.can.progress {
		if !p.cancellable {
			p.token = p.s.newToken()
		}
		ctx, cancel := context.WithTimeout(p.s.life, answerTime)
		defer cancel()
		p.begun, p.accepted = true, p.s.conn.Call(ctx, "window/workDoneProgress/create", object{"token": p.token}, nil) == nil
		value["kind"], value["title"] = "begin", p.title
	}
	p.send(value)
}

// follow reports what an event says of the work.
func (p *progress) follow(e bugbot.Event) {
	switch {
	case e.Kind == bugbot.FixStepped:
		p.report(e.Message)
	case e.Kind != bugbot.SessionStarted && e.Kind != bugbot.SessionFinished:
	case e.Progress != nil && e.Progress.Total > 0:
		p.report(fmt.Sprintf("%d of %s", e.Progress.Done, text.Count(e.Progress.Total, "session")))
	case e.Session != nil:
		p.report(e.Session.Role + " session")
	}
}

func (p *progress) end() {
	p.send(object{"kind": "end"})
	p.begun, p.accepted = false, false
}

func (p *progress) send(value object) {
	if p.accepted {
		p.s.notify("$/progress", object{"token": p.token, "value": value})
	}
}

func (s *server) newToken() string { return fmt.Sprintf("bugbot-%d", s.tokens.Add(1)) }
