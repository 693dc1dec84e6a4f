//go:build forges

package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitea"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
	"github.com/bugbot/bugbot/internal/testutil/realgitea"
)

func TestContract(t *testing.T) {
	forgetest.Contract(t, realgitea.NewForge(t), gitea.NewForge)
}

var unchanged = strings.Repeat("same\n", 20)

// A rig is a request that adds three lines to the top of a.txt.
type rig struct {
	*realgitea.Server
	t      *testing.T
	clone  forgetest.Clone
	proxy  *forgetest.Proxy
	number int
	head   string
	bot    forge.Forge
}

func newRig(t *testing.T) *rig {
	s := realgitea.Start(t)
	r := &rig{Server: s, t: t, clone: forgetest.NewClone(t, s), proxy: forgetest.NewProxy(t, s.Address().Server)}
	r.clone.Push("a.txt", unchanged, "b.txt", "b\n")
	r.clone.Git("checkout", "-qb", "work")
	r.head = r.clone.Push("a.txt", "one\ntwo\nthree\n"+unchanged)
	r.number = s.Open("work", "A title", "")
	s.Settle(r.number)
	r.bot = r.connect(s.Token(forgetest.Bot))
	return r
}

func (r *rig) connect(token string) forge.Forge {
	a := r.Address()
	a.Server, a.Number = r.proxy.URL, r.number
	f, err := gitea.NewForge(a, token)
	must(r.t, err)
	return f
}

func (r *rig) push(files ...string) {
	r.head = r.clone.Push(files...)
	r.Settle(r.number)
}

func (r *rig) open(f forge.Forge, line int, body string) error {
	return f.OpenThread(r.t.Context(), forge.Place{Commit: r.head, Path: "a.txt", Line: line}, body)
}

func (r *rig) review(as forgetest.Role, review realgitea.Object) int {
	status, _ := r.Try(as, http.MethodPost, fmt.Sprint(realgitea.RepoPath, "/pulls/", r.number, "/reviews"), review)
	return status
}

func (r *rig) draft(as forgetest.Role, commit string) int {
	comment := realgitea.Object{"path": "a.txt", "new_position": 1, "body": "draft"}
	return r.review(as, realgitea.Object{"event": "PENDING", "body": "draft", "commit_id": commit, "comments": []any{comment}})
}

// expect fails unless f sees just these comments, which it returns.
func (r *rig) expect(f forge.Forge, want ...string) []forge.Comment {
	r.t.Helper()
	all, err := f.Comments(r.t.Context())
	must(r.t, err)
	var got []string
	for _, c := range all {
		got = append(got, c.Body)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	return all
}

func (r *rig) cannot(what string, err error) {
	r.t.Helper()
	if !errors.Is(err, forge.ErrCannot) {
		r.t.Errorf("%s: got %v", what, err)
	}
}

func (r *rig) expectAccess(token string, want map[forgetest.Role]string) {
	r.t.Helper()
	for role, want := range want {
		user := forge.User{ID: r.Get("/users/" + string(role)).Get("id").Int(), Login: string(role)}
		may, err := r.connect(token).MayWrite(r.t.Context(), user)
		got := fmt.Sprint(may)
		if errors.Is(err, forge.ErrCannot) {
			got, err = "unknown", nil
		}
		if got != want || err != nil {
			r.t.Errorf("%s: got %s, %v, want %s", role, got, err, want)
		}
	}
}

func TestThreadOutlivesPushes(t *testing.T) {
	r := newRig(t)
	must(t, r.open(r.bot, 2, "finding"))
	bodies := []string{"finding"}
	first := r.expect(r.bot, bodies...)[0]
	for i, push := range []func(){
		func() { r.push("a.txt", "above\nabove too\none\ntwo\nthree\n"+unchanged) },
		func() { r.clone.Git("reset", "-q", "--hard", "main"); r.push("a.txt", unchanged+"below\n") },
		func() { r.clone.Git("rm", "-q", "a.txt"); r.push() },
	} {
		push()
		onPage, byAPI := fmt.Sprint("page ", i), fmt.Sprint("API ", i)
		r.ReplyOnPage(r.number, forgetest.Maintainer, first, onPage)
		r.Say(r.number, forgetest.Outsider, &first, byAPI)
		bodies = append(bodies, onPage, byAPI)
		for _, c := range r.expect(r.bot, bodies...) {
			if c.Thread != first.Thread || c.Own != (c.ID == first.ID) {
				t.Errorf("after push %d: %+v, in reply to %+v", i, c, first)
			}
		}
	}
}

func TestPlacesThatAreRefused(t *testing.T) {
	r := newRig(t)
	r.expect(r.bot)
	must(t, r.open(r.bot, 1, "first"))
	r.cannot("its own line", r.open(r.bot, 1, "again"))
	r.cannot("its own line, from a new client", r.open(r.connect(r.Token(forgetest.Bot)), 1, "again"))

	r.proxy.Reset(func(_ int, c forgetest.Call) forgetest.Fault {
		return map[bool]forgetest.Fault{true: forgetest.FailAfter}[c.Write]
	})
	if err := r.open(r.bot, 2, "unconfirmed"); err == nil || forge.Refused(err) {
		t.Errorf("got %v", err)
	}
	r.proxy.Reset(nil)
	r.cannot("the line of a call that seemed to fail", r.open(r.bot, 2, "again"))

	must(t, r.open(r.bot, 6, "last in the diff"))
	for _, at := range []forge.Place{
		{Commit: r.head, Path: "a.txt", Line: 7},
		{Commit: r.head, Path: "a.txt"},
		{Commit: r.head, Path: "b.txt", Line: 1},
		{Commit: r.head, Path: "missing", Line: 1},
		{Commit: strings.Repeat("1", 40), Path: "a.txt", Line: 3},
	} {
		r.cannot(fmt.Sprint(at), r.bot.OpenThread(t.Context(), at, "hidden"))
	}
	r.push("é \"x\".txt", "new\n")
	must(t, r.bot.OpenThread(t.Context(), forge.Place{Commit: r.head, Path: "é \"x\".txt", Line: 1}, "after a push"))
	r.expect(r.bot, "first", "unconfirmed", "last in the diff", "after a push")
}

func TestDraftsAreNeitherListedNorPublished(t *testing.T) {
	r := newRig(t)
	if r.draft(forgetest.Outsider, r.head) != http.StatusOK || r.draft(forgetest.Bot, r.head) != http.StatusOK {
		t.Fatal("no drafts were made")
	}
	r.expect(r.bot)
	r.expect(r.connect(r.Token(realgitea.Admin)))
	r.cannot("while the token's owner has a draft", r.open(r.bot, 1, "too early"))
	reviews := fmt.Sprint(realgitea.RepoPath, "/pulls/", r.number, "/reviews")
	r.Call(forgetest.Bot, http.MethodDelete, reviews+"/"+r.Get(reviews).Get(`#(user.login=="bugbot").id`).String(), nil)
	must(t, r.open(r.bot, 1, "after a draft"))
	own := realgitea.Object{"path": "a.txt", "new_position": 1, "body": forge.MarkerPrefix}
	if status := r.review(forgetest.Bot, realgitea.Object{"event": "COMMENT", "commit_id": strings.Repeat("1", 40), "comments": []any{own}}); status != http.StatusInternalServerError {
		t.Fatalf("a draft on an unknown commit got %d", status)
	}
	must(t, r.open(r.bot, 2, "after a broken draft"))
	r.expect(r.bot, "after a draft", "after a broken draft")
	if n := len(r.Get(reviews).Get(`#(state=="PENDING")#`).Array()); n != 1 {
		t.Errorf("%d drafts are left, want the outsider's", n)
	}
}

func TestReviewsWithoutCommentsCostNoCalls(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.review(forgetest.Outsider, realgitea.Object{"event": "APPROVED"})
	}
	r.review(forgetest.Outsider, realgitea.Object{"event": "COMMENT", "body": "overall"})
	r.expect(r.bot, "overall")
	if calls := r.proxy.Reset(nil); len(calls) != 3 {
		t.Errorf("got %v", calls)
	}
}

func TestWhoMayWrite(t *testing.T) {
	r := newRig(t)
	for _, role := range []forgetest.Role{"owner", "writer", "guest", "stranger"} {
		r.AddUser(role, "write:repository", "write:issue")
	}
	r.Call(realgitea.Admin, http.MethodPut, fmt.Sprint("/teams/", r.Get("/orgs/shop/teams").Get(`#(name=="Owners").id`).Int(), "/members/owner"), nil)
	r.AddCollaborator("writer", "write")
	r.AddCollaborator("guest", "read")
	bot, limited := r.Token(forgetest.Bot), r.Token(forgetest.Limited)
	type access = map[forgetest.Role]string
	r.expectAccess(bot, access{"owner": "true", "writer": "true", "bugbot": "true", "maintainer": "true", "guest": "false", "reader": "false", "outsider": "false"})
	r.expectAccess(limited, access{"owner": "unknown", "writer": "unknown", "maintainer": "unknown", "reader": "unknown", "outsider": "unknown"})
	r.expectAccess("", access{"maintainer": "unknown"})

	r.AddTeam("hidden", "write", "stranger")
	r.expectAccess(bot, access{"stranger": "unknown", "reader": "unknown", "maintainer": "true", "outsider": "false"})

	r.Call(realgitea.Admin, http.MethodDelete, realgitea.RepoPath+"/teams/readers", nil)
	r.expectAccess(bot, access{"stranger": "true", "reader": "false", "guest": "false"})
	r.expectAccess(limited, access{"owner": "true", "writer": "true", "stranger": "true", "guest": "unknown", "keeper": "true"})

	if _, err := r.connect(r.Token("writer")).Comments(t.Context()); !forge.Denied(err) {
		t.Errorf("with a token that may not ask who it is: %v", err)
	}

	// The old address redirects.
	r.Call(realgitea.Admin, http.MethodPost, realgitea.RepoPath+"/transfer", realgitea.Object{"new_owner": "owner"})
	r.expectAccess(bot, access{"owner": "true", "writer": "true", "keeper": "true", "guest": "false", "maintainer": "false"})
	r.expectAccess(limited, access{"owner": "true", "writer": "true", "keeper": "unknown", "guest": "unknown"})
}

func TestJobToken(t *testing.T) {
	r := newRig(t)
	r.push(".gitea/workflows/wait.yml", realgitea.Workflow)
	token := r.JobToken()
	job := r.connect(token)
	must(t, job.Post(t.Context(), "summary"))
	must(t, r.open(job, 2, "finding"))
	r.cannot("its own line", r.open(job, 2, "again"))
	for _, c := range r.expect(job, "summary", "finding") {
		if !c.Own {
			t.Errorf("got %+v", c)
		}
		must(t, job.Edit(t.Context(), c, "edited "+c.Body))
	}

	r.draft(forgetest.Outsider, r.head)
	r.cannot("while someone has a draft", r.open(job, 3, "later"))
	r.expect(job, "edited summary", "edited finding")

	r.expectAccess(token, map[forgetest.Role]string{"maintainer": "unknown", "reader": "unknown"})
	r.Call(realgitea.Admin, http.MethodDelete, realgitea.RepoPath+"/teams/readers", nil)
	r.expectAccess(token, map[forgetest.Role]string{"maintainer": "true", "outsider": "unknown"})
}
