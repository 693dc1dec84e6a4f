// Package realgitea runs a real Gitea on loopback for tests.
package realgitea

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const (
	repo = "shop/stockroom"
	// RepoPath is where the repository is in the API.
	RepoPath = "/repos/" + repo
)

// An Object is the body of a call.
type Object = map[string]any

// A Server is a [forgetest.Server] that can also do what only Gitea does.
type Server struct {
	t      testing.TB
	url    string
	tokens map[forgetest.Role]string
}

// NewForge starts a server, which stops when the test ends.
func NewForge(t testing.TB) forgetest.Server {
	t.Helper()
	return Start(t)
}

// Start is [NewForge] for tests that are about Gitea alone.
func Start(t testing.TB) *Server {
	t.Helper()
	testenv.Need(t, "gitea", "git")
	s := &Server{t: t, tokens: map[forgetest.Role]string{}}
	s.launch()
	s.populate()
	return s
}

// Address implements [forgetest.Server].
func (s *Server) Address() forge.Address {
	return forge.Address{Kind: forge.Gitea, Server: s.url, Repo: repo}
}

// Remote implements [forgetest.Server].
func (s *Server) Remote() string {
	login := fmt.Sprintf("//%s:%s@", forgetest.Maintainer, s.Token(forgetest.Maintainer))
	return strings.Replace(s.url, "//", login, 1) + "/" + repo + ".git"
}

// Token implements [forgetest.Server].
func (s *Server) Token(r forgetest.Role) string { return s.tokens[r] }

// Open implements [forgetest.Server].
func (s *Server) Open(branch, title, body string) int {
	s.t.Helper()
	// Gitea learns of a push a moment after git has returned.
	for _, name := range []string{"main", branch} {
		s.await("the branch "+name, func() bool {
			status, _ := s.Try(Admin, http.MethodGet, RepoPath+"/branches/"+name, nil)
			return status == http.StatusOK && !s.Get(RepoPath).Get("empty").Bool()
		})
	}
	pull := s.Call(forgetest.Maintainer, http.MethodPost, RepoPath+"/pulls", Object{"base": "main", "head": branch, "title": title, "body": body})
	return int(pull.Get("number").Int())
}

// Settle implements [forgetest.Server].
func (s *Server) Settle(number int) {
	s.t.Helper()
	// The head is read from the branch, but diffs and comments from a ref that follows it later.
	s.await("the latest push", func() bool {
		head := s.Get(fmt.Sprint(RepoPath, "/pulls/", number)).Get("head.sha").Str
		_, refs := s.Try(Admin, http.MethodGet, fmt.Sprint(RepoPath, "/git/refs/pull/", number, "/head"), nil)
		return head != "" && strings.Contains(refs.Raw, head)
	})
}

// Say implements [forgetest.Server]. A reply is a review of its own, as the API makes it.
func (s *Server) Say(number int, as forgetest.Role, to *forge.Comment, body string) {
	s.t.Helper()
	if to == nil {
		s.Call(as, http.MethodPost, fmt.Sprint(RepoPath, "/issues/", number, "/comments"), Object{"body": body})
		return
	}
	side, path, _ := strings.Cut(to.Thread, ":")
	line, err := strconv.Atoi(side)
	s.must(err)
	comment := Object{"path": path, "body": body, "new_position": max(line, 0), "old_position": max(-line, 0)}
	s.Call(as, http.MethodPost, fmt.Sprint(RepoPath, "/pulls/", number, "/reviews"), Object{"event": "COMMENT", "comments": []Object{comment}})
}

// Get reads from the API as [Admin].
func (s *Server) Get(path string) gjson.Result {
	s.t.Helper()
	return s.Call(Admin, http.MethodGet, path, nil)
}

// Call makes a call to the API that must succeed.
func (s *Server) Call(as forgetest.Role, method, path string, body Object) gjson.Result {
	s.t.Helper()
	status, reply := s.Try(as, method, path, body)
	if status >= 300 {
		s.t.Fatalf("%s %s as %s: %d %s", method, path, as, status, reply.Raw)
	}
	return reply
}

// Try makes a call to the API, and returns its status and reply.
func (s *Server) Try(as forgetest.Role, method, path string, body Object) (int, gjson.Result) {
	s.t.Helper()
	req := s.request(method, "/api/v1"+path, body)
	if token, ok := s.tokens[as]; ok {
		req.Header.Set("Authorization", "token "+token)
	} else {
		req.SetBasicAuth(string(as), password)
	}
	status, reply := s.read(http.DefaultClient.Do(req))
	return status, gjson.Parse(reply)
}

func (s *Server) request(method, path string, body Object) *http.Request {
	s.t.Helper()
	data, err := json.Marshal(body)
	s.must(err)
	req, err := http.NewRequest(method, s.url+path, bytes.NewReader(data))
	s.must(err)
	req.Header.Set("Content-Type", "application/json")
	return req
}

func (s *Server) read(reply *http.Response, err error) (status int, body string) {
	s.t.Helper()
	s.must(err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	s.must(err)
	return reply.StatusCode, string(data)
}

func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	for end := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
