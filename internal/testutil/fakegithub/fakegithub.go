// Package fakegithub is a GitHub for tests: one repository, served on loopback.
//
// To point bugbot at it, give the server's URL as the host (--host, or
// PublishOptions.Host) and [Repo] as the repository, and put [Token] in the variable
// [TokenVariable]. A host given as a URL is taken for an Enterprise server, and plain
// http is accepted for loopback only. Use a fresh HOME, so that no real login is read.
//
// Branches and commits are those of a real git repository, usually the bare remote
// that the test pushes to.
package fakegithub

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// What a client needs to know.
const (
	Repo          = "acme/shop"
	Token         = "dummy-token-0001"
	TokenVariable = "GH_ENTERPRISE_TOKEN"
)

// An Issue is an issue or a pull request.
type Issue struct {
	Number      int // set by the server
	Title, Body string
	Labels      []string
	Closed      bool
	PullRequest bool
	Comments    []Comment
	Updated     time.Time // by default, now
	Posted      bool      // it came through the API
}

// A Comment is one comment on an issue.
type Comment struct {
	Body    string
	Updated time.Time // by default, that of its issue
	id      int
}

// A Fault spoils some requests.
type Fault struct {
	Request string // a part of "METHOD URI"; empty fits all
	Skip    int    // how many fitting requests to let pass first
	Times   int    // how many to spoil; 0 for all

	Status  int // of the reply; 0 closes the connection without one
	Header  http.Header
	Applied bool // the request takes effect all the same
}

// An Exchange is a request and its reply.
type Exchange struct {
	Method, URI string
	Route       string // the path as GitHub's description spells it
	Request     []byte
	Status      int // 0 if the reply was lost
	Reply       []byte
}

// Settings are those of the repository.
type Settings struct{ Public, NoIssues, Archived bool }

// A Server is a running fake. It is safe for concurrent use.
type Server struct {
	*httptest.Server
	gitDir string
	mux    *http.ServeMux

	mu       sync.Mutex
	settings Settings
	issues   []*Issue // by number, from 1
	comments int
	faults   []*Fault
	log      []Exchange
	hook     func(request string, applied bool)
}

// Start serves a private repository whose code is that of the git repository in gitDir. Close it when done.
func Start(gitDir string) *Server {
	s := &Server{gitDir: gitDir}
	s.mux = s.routes()
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Configure replaces the settings.
func (s *Server) Configure(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = settings
}

// Add files an issue as someone else, and returns its number.
func (s *Server) Add(issue Issue) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(issue).Number
}

func (s *Server) add(issue Issue) *Issue {
	issue.Number, issue.Comments = len(s.issues)+1, slices.Clone(issue.Comments)
	if issue.Updated.IsZero() {
		issue.Updated = time.Now()
	}
	s.stamp(&issue)
	s.issues = append(s.issues, &issue)
	return &issue
}

// Edit changes an issue or its comments, and marks it as updated now.
func (s *Server) Edit(number int, change func(*Issue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	issue := s.issues[number-1]
	issue.Updated = time.Now()
	change(issue)
	s.stamp(issue)
}

func (s *Server) stamp(issue *Issue) {
	issue.Updated = issue.Updated.UTC().Truncate(time.Second)
	for i := range issue.Comments {
		c := &issue.Comments[i]
		if c.id == 0 {
			s.comments++
			c.id = s.comments
		}
		if c.Updated.IsZero() {
			c.Updated = issue.Updated
		}
		c.Updated = c.Updated.UTC().Truncate(time.Second)
	}
}

// Posted returns the issues that came through the API, oldest first.
func (s *Server) Posted() (posted []Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, issue := range s.issues {
		if issue.Posted {
			posted = append(posted, *issue)
		}
	}
	return posted
}

// Exchanges returns every request so far, with its reply.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Fail replaces the faults. The first that fits a request is applied.
func (s *Server) Fail(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
	for _, f := range faults {
		s.faults = append(s.faults, &f)
	}
}

// Hook has hook called twice for each request, with "METHOD URI": before it takes effect, and
// after that but before the reply. The hook may call the server's methods. Nil removes it.
func (s *Server) Hook(hook func(request string, applied bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

func (s *Server) fault(request string) *Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, f := range s.faults {
		if !strings.Contains(request, f.Request) {
			continue
		}
		f.Skip--
		if f.Skip >= 0 {
			continue
		}
		if f.Skip == -f.Times {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return f
	}
	return nil
}

func (s *Server) tell(request string, applied bool) {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	if hook != nil {
		hook(request, applied)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := r.Method + " " + r.RequestURI
	s.tell(request, false)

	fault, reply := s.fault(request), httptest.NewRecorder()
	if fault == nil || fault.Applied {
		s.mux.ServeHTTP(reply, r)
	}
	if fault != nil {
		reply = httptest.NewRecorder()
		reply.Code = fault.Status
		if fault.Status != 0 {
			maps.Copy(reply.Header(), fault.Header)
			refuse(reply, fault.Status)
		}
	}
	_, pattern := s.mux.Handler(r)
	_, route, _ := strings.Cut(strings.ReplaceAll(pattern, "...}", "}"), prefix)
	s.mu.Lock()
	s.log = append(s.log, Exchange{r.Method, r.RequestURI, route, body, reply.Code, reply.Body.Bytes()})
	s.mu.Unlock()

	s.tell(request, true)
	if reply.Code == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}
