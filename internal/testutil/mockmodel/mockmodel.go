// Package mockmodel lets tests run real agent programs against a scripted model.
//
// A [Server] listens on loopback and asks a callback for each response. [Turn] and
// [Response] belong to no vendor; each wire format is one file and one route.
// A test binary calls [Isolate] first, so that nothing it starts can reach a real
// service, and gives the program [Server.Env], which holds no real login.
package mockmodel

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// The token counts of every response.
const (
	InputTokens  = 1000
	OutputTokens = 50
)

// A Turn is one request to the model.
type Turn struct {
	Model   string
	Key     string // the credential that came with it
	System  string
	Prompt  string   // all the text of the user's messages
	Tools   []string // sorted names of the tools on offer
	Step    int      // how many times the model has spoken in this session
	Results []Result // of every tool call so far, in order

	Body  gjson.Result // the whole request, for what only one format has
	whole bool         // the answer is not to be streamed
}

// A Result is what a tool call gave back.
type Result struct {
	Text   string
	Failed bool
}

// A Response is what the model does next. The zero value is an empty answer.
type Response struct {
	Text         string
	Answer       string // JSON, sent as structured output if the request allows it, else as text
	Calls        []Call
	Stop         Stop
	Hang         bool // nothing is sent until the caller hangs up
	PromptTokens int  // if not 0, OpenAI's formats report this in place of InputTokens

	Status   int    // if not 0, the request fails with this HTTP status and Text as its message
	Code     string // the error code, in formats that have one: "insufficient_quota"
	ResetsAt int64  // when a limit ends, in Unix time, for OpenAI's formats
	Header   http.Header
}

// A Call is the use of a tool, named as the program names it.
type Call struct {
	Tool  string
	Input map[string]any
	Raw   string // in place of Input, for a tool that takes plain text
}

// A Stop is the way in which a response ends.
type Stop int

// The ways to end.
const (
	Finished Stop = iota
	CutOff        // at the limit on output tokens
	Refusal
)

// A format is a vendor's wire format. The serial number is unique to the request.
type format struct {
	route string
	tools string // where a request names its tools
	read  func(r *http.Request, request gjson.Result) Turn
	write func(w http.ResponseWriter, serial int, t Turn, r Response)
}

var formats = []format{anthropic, chat, responses, gemini}

// A Server is a running mock model.
type Server struct {
	URL string // OpenAI's clients want "/v1" after it

	hanging atomic.Int32
	mu      sync.Mutex
	turns   []Turn
}

// Start serves respond until the test ends. Parallel sessions call respond concurrently.
func Start(t testing.TB, respond func(Turn) Response) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	for _, f := range formats {
		mux.HandleFunc(f.route, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return // the program was stopped
			}
			request := gjson.ParseBytes(body)
			turn := f.read(r, request)
			turn.Body = request
			turn.Tools = stringsOf(request.Get(f.tools))
			slices.Sort(turn.Tools)
			serial := s.record(turn)
			response := respond(turn)
			if response.Hang {
				s.hanging.Add(1)
				defer s.hanging.Add(-1)
				select {
				case <-r.Context().Done():
				case <-t.Context().Done():
				}
				return
			}
			maps.Copy(w.Header(), response.Header)
			f.write(w, serial, turn, response)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script gives one response for each step of a session, and repeats the last.
func Script(responses ...Response) func(Turn) Response {
	return func(t Turn) Response { return responses[min(t.Step, len(responses)-1)] }
}

// Turns returns the requests so far.
func (s *Server) Turns() []Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.turns)
}

// Hanging returns how many callers are waiting on a [Response] that hangs.
func (s *Server) Hanging() int { return int(s.hanging.Load()) }

func (s *Server) record(t Turn) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = append(s.turns, t)
	return len(s.turns)
}
