package worker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/service/patrol"
)

// writePatience is how long a client may leave the stream unread before it counts as gone.
const writePatience = time.Minute

type event struct {
	Type     string    `json:"type"`
	Seq      int       `json:"seq"`
	Progress *progress `json:"progress,omitempty"`
	Error    string    `json:"error,omitempty"`
}

type progress struct {
	Phase patrol.Stage `json:"phase"`
	Task  string       `json:"task"`
}

// A stream numbers and sends the events of one run.
type stream struct {
	w    http.ResponseWriter
	gone func() // is called when the client cannot be written to

	mu    sync.Mutex
	seq   int
	phase patrol.Stage
}

func (s *stream) send(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seq++
	e.Seq = s.seq
	if e.Progress != nil {
		s.phase = cmp.Or(e.Progress.Phase, s.phase)
		e.Progress.Phase = s.phase
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // a failure shows in the write
	if json.NewEncoder(s.w).Encode(e) != nil || control.Flush() != nil {
		s.gone()
	}
}

// progress reports on a task. An empty phase means the current one.
func (s *stream) progress(phase patrol.Stage, task string) {
	s.send(event{Type: "progress", Progress: &progress{phase, text.Line(task)}})
}

func (s *stream) stage(st patrol.Status) {
	if st.Stage == patrol.Scanning || st.Stage == patrol.Publishing {
		s.progress(st.Stage, fmt.Sprintf("%s at %.7s, attempt %d of %d", st.Branch, st.Commit, st.Attempts, st.MaxAttempts))
	}
}

func (s *stream) loop(e bugbot.Event) {
	switch e.Kind {
	case bugbot.SessionStarted:
		s.progress("", fmt.Sprintf("%s %s: %s", e.Session.Role, e.Session.Angle, e.Session.Subject))
	case bugbot.Noted:
		s.progress("", e.Message)
	}
}
