// Package fakegitlab is as much of GitLab as a merge request needs, on loopback, over a real git repository.
//
// It sees a push when it is next asked about the request, so of two pushes with no call between, only the second is a version.
package fakegitlab

import (
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

const (
	project      = "group/subgroup/project"
	targetBranch = "main"
)

// The access levels.
const (
	reporter   = 20
	developer  = 30
	maintainer = 40
)

type user struct {
	ID    int64          `json:"id"`
	Role  forgetest.Role `json:"username"`
	State string         `json:"state"`
	level int            // 0 if it is no member
}

var users = []user{
	{1, forgetest.Bot, "active", developer},
	{2, forgetest.Limited, "active", reporter},
	{3, forgetest.Reader, "active", reporter},
	{4, forgetest.Maintainer, "active", maintainer},
	{5, forgetest.Outsider, "active", 0},
}

func userOf(r forgetest.Role) user {
	return users[slices.IndexFunc(users, func(u user) bool { return u.Role == r })]
}

// A Server is a [forgetest.Server]. It is safe for concurrent use.
type Server struct {
	t    testing.TB
	url  string
	repo repository

	mu       sync.Mutex
	requests []*request
	lastNote int64
}

// NewForge starts a [*Server], which ends with the test.
func NewForge(t testing.TB) forgetest.Server {
	t.Helper()
	repo, err := newRepository(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, repo: repo}
	web := httptest.NewServer(s.routes())
	t.Cleanup(web.Close)
	s.url = web.URL
	return s
}

// Address names a project in a subgroup.
func (s *Server) Address() forge.Address {
	return forge.Address{Kind: forge.GitLab, Server: s.url, Repo: project}
}

// Remote is the path of the bare repository.
func (s *Server) Remote() string { return string(s.repo) }

// Token returns the access token of an account.
func (s *Server) Token(r forgetest.Role) string { return "token-of-" + string(r) }

// Open opens a merge request as Maintainer.
func (s *Server) Open(branch, title, body string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &request{number: len(s.requests) + 1, branch: branch, title: title, body: body}
	s.check(s.refresh(r))
	s.requests = append(s.requests, r)
	return r.number
}

// Settle makes the branch's latest push a version.
func (s *Server) Settle(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.request(number)
	if s.check(err) {
		s.check(s.refresh(r))
	}
}

// Say adds a note, or with to, a reply.
func (s *Server) Say(number int, as forgetest.Role, to *forge.Comment, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.request(number)
	if !s.check(err) {
		return
	}
	if to == nil {
		_, err = s.start(r, userOf(as), body, nil)
	} else {
		err = s.reply(r, userOf(as), body, to.Thread)
	}
	s.check(err)
}

// ResolveByHand resolves the thread of a comment as Maintainer.
func (s *Server) ResolveByHand(number int, c forge.Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.request(number)
	if s.check(err) {
		_, err = r.resolve(userOf(forgetest.Maintainer), c.Thread, true)
		s.check(err)
	}
}

// check does not stop the test, as it may be called from any goroutine.
func (s *Server) check(err error) bool {
	if err != nil {
		s.t.Errorf("fake GitLab: %v", err)
	}
	return err == nil
}
