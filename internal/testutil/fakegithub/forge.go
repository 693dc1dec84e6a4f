package fakegithub

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

// A Forge serves the pull requests of a public repository. It is safe for concurrent use.
type Forge struct {
	*Server // for its log, faults and hook

	t       testing.TB
	pulls   []*pull   // by number, from 1
	posts   []*post   // by id, from firstPost
	threads []*thread // of all pull requests
}

type pull struct {
	number              int
	branch, title, body string
	openedAt            string // the commit that main was at
	posts               []*post
	threads             []*thread
}

type thread struct {
	id, commit, path string
	resolved         bool
	posts            []*post
}

type post struct {
	id              int64
	pull            *pull
	thread          *thread // nil if it is on no line
	author, editor  forgetest.Role
	body            string
	created, edited time.Time
}

const firstPost int64 = 1 << 32 // GitHub's ids have outgrown 32 bits

// roles are the accounts, by id from 1.
var roles = []forgetest.Role{forgetest.Bot, forgetest.Limited, forgetest.Reader, forgetest.Maintainer, forgetest.Outsider}

func userID(r forgetest.Role) int { return slices.Index(roles, r) + 1 }

func mayPush(r forgetest.Role) bool { return r == forgetest.Bot || r == forgetest.Maintainer }

// NewForge starts a [*Forge] with an empty repository, until the test ends.
func NewForge(t testing.TB) forgetest.Server {
	t.Helper()
	f := &Forge{Server: &Server{gitDir: t.TempDir(), settings: Settings{Public: true}}, t: t}
	bare := forgetest.Clone{T: t, Dir: f.gitDir}
	bare.Git("init", "-q", "--bare", "--template=", "-b", "main")
	bare.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	f.mux = f.pullRoutes()
	f.Server.Server = httptest.NewServer(http.HandlerFunc(f.serve))
	t.Cleanup(f.Close)
	return f
}

// Address names the repository.
func (f *Forge) Address() forge.Address {
	return forge.Address{Kind: forge.GitHub, Server: f.URL, Repo: Repo}
}

// Remote is the path of the bare repository.
func (f *Forge) Remote() string { return f.gitDir }

// Token returns that of an account.
func (f *Forge) Token(r forgetest.Role) string { return "dummy-token-of-" + string(r) }

// Settle returns at once: the head is read from the repository at each call.
func (f *Forge) Settle(int) {}

// Open opens a pull request from a branch to main, and returns its number.
func (f *Forge) Open(branch, title, body string) int {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	p := &pull{number: len(f.pulls) + 1, branch: branch, title: title, body: body, openedAt: f.tip("heads/main")}
	if p.openedAt == "" || f.head(p) == "" {
		f.t.Errorf("main and %s must both be pushed first", branch)
	}
	f.pulls = append(f.pulls, p)
	return p.number
}

// Say adds a comment: a reply in the thread of to, or with to nil, one on no line.
func (f *Forge) Say(number int, as forgetest.Role, to *forge.Comment, body string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.pull(number)
	switch {
	case p == nil:
		f.t.Errorf("there is no pull request %d", number)
	case to == nil:
		f.addPost(p, nil, as, body)
	case findThread(p.threads, to.Thread) == nil:
		f.t.Errorf("pull request %d has no thread %q", number, to.Thread)
	default:
		f.addPost(p, findThread(p.threads, to.Thread), as, body)
	}
}

// ResolveByHand resolves the thread of a comment, as a person would on the page.
func (f *Forge) ResolveByHand(number int, c forge.Comment) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if p := f.pull(number); p != nil && findThread(p.threads, c.Thread) != nil {
		findThread(p.threads, c.Thread).resolved = true
	} else {
		f.t.Errorf("pull request %d has no thread %q", number, c.Thread)
	}
}

func (f *Forge) pull(number int) *pull {
	if number < 1 || number > len(f.pulls) {
		return nil
	}
	return f.pulls[number-1]
}

func findThread(threads []*thread, id string) *thread {
	if i := slices.IndexFunc(threads, func(t *thread) bool { return t.id == id }); i >= 0 {
		return threads[i]
	}
	return nil
}

func (f *Forge) addPost(p *pull, t *thread, author forgetest.Role, body string) *post {
	c := &post{id: firstPost + int64(len(f.posts)), pull: p, thread: t, author: author, body: body, created: now()}
	f.posts = append(f.posts, c)
	if t == nil {
		p.posts = append(p.posts, c)
	} else {
		t.posts = append(t.posts, c)
	}
	return c
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
