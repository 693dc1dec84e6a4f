package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitea"
)

// stub stands for the servers that the tests cannot install. It answers by path, and for reviews by page, or else with 404.
func stub(t *testing.T, reviews int, replies map[string]string) forge.Forge {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/api/v1"), "/repos/o/r")
		if strings.HasSuffix(name, "/reviews") {
			name += "?" + r.FormValue("page")
		}
		reply, ok := replies[name]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Total-Count", fmt.Sprint(reviews))
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	f, err := gitea.NewForge(forge.Address{Server: server.URL, Repo: "o/r", Number: 1}, "token")
	must(t, err)
	return f
}

func TestShortAndEmptyPagesAreNotTheLast(t *testing.T) {
	all, err := stub(t, 6, map[string]string{
		"/user":              `{"id": 1}`,
		"/issues/1/comments": `[]`,
		"/pulls/1/reviews?1": `[{"id": 1, "body": "first"}]`,
		"/pulls/1/reviews?2": `[]`,
		"/pulls/1/reviews?3": `[{"id": 5}, {"id": 6, "body": "last"}]`,
	}).Comments(t.Context())
	if err != nil || len(all) != 2 || all[1].Body != "last" {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestResolveMarksItsOwnFirstComment(t *testing.T) {
	f := stub(t, 1, map[string]string{
		"/user":              `{"id": 1}`,
		"/issues/1/comments": `[]`,
		"/pulls/1/reviews?1": `[{"id": 1, "comments_count": 3}]`,
		"/pulls/1/reviews/1/comments": `[{"id": 9, "position": 1, "user": {"id": 2}}, {"id": 7, "position": 1, "user": {"id": 2}},
			{"id": 8, "position": 1, "user": {"id": 1}, "resolver": {"id": 2}}]`,
		"/pulls/comments/8/resolve": "",
	})
	all, err := f.Comments(t.Context())
	must(t, err)
	if reply := all[2]; reply.ID != "9" || !reply.Resolved {
		t.Errorf("got %+v", all)
	}
	must(t, f.Resolve(t.Context(), all[2], true))
	if err := f.Resolve(t.Context(), all[2], false); !errors.Is(err, forge.ErrCannot) {
		t.Errorf("without the call: %v", err)
	}
}

func TestWritingToOtherThingsIsNotPushing(t *testing.T) {
	may, err := stub(t, 0, map[string]string{
		"/collaborators/u/permission": `{"permission": "write"}`,
		"/teams":                      `[{"id": 1, "permission": "write", "units_map": {"repo.wiki": "write"}}]`,
		"/assignees":                  `[{"id": 2}]`,
	}).MayWrite(t.Context(), forge.User{ID: 2, Login: "u"})
	if may || !errors.Is(err, forge.ErrCannot) {
		t.Errorf("got %t, %v", may, err)
	}
}

func TestWriterNeedNotBeAnAssignee(t *testing.T) {
	may, err := stub(t, 0, map[string]string{
		"/collaborators/u/permission": `{"permission": "read"}`,
		"/teams":                      `[{"id": 1, "permission": "none", "units_map": {"repo.code": "write"}}]`,
		"/assignees":                  `[]`,
		"/teams/1/members/u":          `{"id": 2}`,
	}).MayWrite(t.Context(), forge.User{ID: 2, Login: "u"})
	if !may || err != nil {
		t.Errorf("got %t, %v", may, err)
	}
}

func TestRepositoryHasTwoParts(t *testing.T) {
	for _, repo := range []string{"", "o", "o/", "/r", "o/r/more"} {
		if _, err := gitea.NewForge(forge.Address{Repo: repo}, ""); err == nil {
			t.Errorf("%q was accepted", repo)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
