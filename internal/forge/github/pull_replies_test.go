package github_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/github"
)

const token = "dummy-token"

func answeredBy(t *testing.T, handle http.HandlerFunc) forge.Forge {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	f, err := github.NewForge(forge.Address{Server: server.URL, Repo: "a/b", Number: 1}, token)
	must(t, err)
	return f
}

func TestFailuresHaveAStatusAndAWait(t *testing.T) {
	spent := map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1577836890", "Date": "Wed, 01 Jan 2020 00:00:00 GMT"}
	mayWrite := func(f forge.Forge) error { _, err := f.MayWrite(t.Context(), forge.User{Login: "c"}); return err }
	request := func(f forge.Forge) error { _, err := f.Request(t.Context()); return err }
	comments := func(f forge.Forge) error { _, err := f.Comments(t.Context()); return err }
	open := func(f forge.Forge) error { return f.OpenThread(t.Context(), forge.Place{}, "text") }
	resolve := func(f forge.Forge) error { return f.Resolve(t.Context(), forge.Comment{Thread: "T"}, true) }
	for name, c := range map[string]struct {
		call   func(forge.Forge) error
		status int
		header map[string]string
		body   string
		want   int
		wait   time.Duration
	}{
		"spent":             {mayWrite, 403, spent, `{}`, 403, 90 * time.Second},
		"told to wait":      {resolve, 403, map[string]string{"Retry-After": "7"}, `{}`, 403, 7 * time.Second},
		"secondary limit":   {mayWrite, 403, nil, `{"message":"You have exceeded a secondary rate limit"}`, 403, time.Minute},
		"too quick":         {open, 422, nil, `{"message":"Validation Failed","errors":[{"field":"pull_request_review_thread.base","message":"was submitted too quickly"}]}`, 422, time.Minute},
		"points spent":      {resolve, 200, spent, `{"errors":[{"type":"RATE_LIMITED"}]}`, 429, 90 * time.Second},
		"too few points":    {comments, 200, nil, `{"errors":[{"type":"RATE_LIMIT"}]}`, 429, time.Minute},
		"forbidden":         {comments, 200, nil, `{"data":{},"errors":[{"type":"FORBIDDEN"}]}`, 403, 0},
		"not found":         {comments, 200, nil, `{"data":{"repository":null},"errors":[{"type":"NOT_FOUND"}]}`, 404, 0},
		"timeout":           {resolve, 200, nil, `{"errors":[{"message":"Something went wrong"}]}`, 502, 0},
		"a web page":        {resolve, 200, nil, `<html>`, 502, 0},
		"no list":           {comments, 200, nil, `{"data":{"repository":null}}`, 200, 0},
		"no commit":         {request, 200, nil, `{}`, 200, 0},
		"endless pages":     {comments, 200, nil, `{"data":{"repository":{"pullRequest":{"comments":{"pageInfo":{"hasNextPage":true,"endCursor":"a"}}}}}}`, 200, 0},
		"the token, echoed": {comments, 401, nil, `{"message":"Bad credentials: ` + token + `"}`, 401, 0},
	} {
		err := c.call(answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
			for key, value := range c.header {
				w.Header().Set(key, value)
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		e, ok := errors.AsType[*forge.Error](err)
		if !ok || e.Status != c.want || e.Wait != c.wait || strings.Contains(e.Message, token) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestDraftsBotsAndDeletedUsers(t *testing.T) {
	const threads = `"reviewThreads":{"pageInfo":{},"nodes":[{"id":"T","comments":{"pageInfo":{},"nodes":[
		{"state":"PENDING","author":{"login":"drafter"}},
		{"author":{"__typename":"Bot","login":"app","databaseId":7}},
		{"author":null},
		{"author":{"login":"owner"},"editor":null,"lastEditedAt":"2020-01-01T00:00:00Z"}]}}]}`
	all, err := answeredBy(t, func(w http.ResponseWriter, r *http.Request) {
		list := `"comments":{"pageInfo":{}}`
		if query, _ := io.ReadAll(r.Body); strings.Contains(string(query), "reviewThreads") {
			list = threads
		}
		_, _ = io.WriteString(w, `{"data":{"repository":{"pullRequest":{`+list+`}}}}`)
	}).Comments(t.Context())
	must(t, err)
	want := []forge.User{{ID: 7, Login: "app[bot]"}, {}, {}}
	if !slices.EqualFunc(all, want, func(c forge.Comment, u forge.User) bool { return c.Author == u }) {
		t.Errorf("got %+v", all)
	}
}
