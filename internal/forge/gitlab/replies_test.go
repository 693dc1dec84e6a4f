package gitlab_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitlab"
)

// answering returns a client of a server, below a path, that gives every call the same reply.
func answering(t *testing.T, status int, body string, header ...string) forge.Forge {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.EscapedPath(); path != "/lab/api/v4/user" && !strings.HasPrefix(path, "/lab/api/v4/projects/a%2Fb%2Fc/") {
			t.Errorf("a call to %s", path)
		}
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(s.Close)
	f, err := gitlab.NewForge(forge.Address{Server: s.URL + "/lab", Repo: "a/b/c", Number: 1}, "token")
	must(t, err)
	return f
}

func TestOnlyActiveDevelopersMayWrite(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   bool
		err    error
	}{
		{200, `{"access_level": 30, "state": "active"}`, true, nil},
		{200, `{"access_level": 50, "state": "active", "membership_state": "active"}`, true, nil},
		{200, `{"access_level": 20, "state": "active"}`, false, nil},
		{200, `{"access_level": 40, "state": "blocked"}`, false, nil},
		{200, `{"access_level": 40, "state": "active", "membership_state": "awaiting"}`, false, nil},
		{404, "", false, nil},
		{401, "", false, forge.ErrCannot},
		{403, "", false, forge.ErrCannot},
	} {
		if got, err := answering(t, c.status, c.body).MayWrite(t.Context(), forge.User{ID: 7}); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%d %s: %t, %v", c.status, c.body, got, err)
		}
	}
}

func TestRateLimitIsReportedAndNotWaitedFor(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusForbidden} {
		f, start := answering(t, status, "", "Retry-After", "30", "RateLimit-Limit", "6"), time.Now()
		for range 2 {
			err := f.Resolve(t.Context(), forge.Comment{Thread: "d"}, true)
			if e, ok := errors.AsType[*forge.Error](err); !ok || e.Wait != 30*time.Second || forge.Refused(err) || time.Since(start) > 10*time.Second {
				t.Errorf("%d: %v after %v", status, err, time.Since(start))
			}
		}
	}
}

func TestOddRepliesAreErrors(t *testing.T) {
	for _, body := range []string{"", "null", "{}", "[null]", "<html>", `{"id": 1, "sha": "abc"}`} {
		f := answering(t, http.StatusOK, body)
		_, request := f.Request(t.Context())
		_, comments := f.Comments(t.Context())
		for _, err := range []error{request, comments} {
			if _, ok := errors.AsType[*forge.Error](err); !ok {
				t.Errorf("%q: %v", body, err)
			}
		}
	}
}

func TestEndlessListIsAnError(t *testing.T) {
	err := answering(t, http.StatusOK, "[]", "X-Next-Page", "2").OpenThread(t.Context(), forge.Place{}, "text")
	if err == nil || errors.Is(err, forge.ErrCannot) {
		t.Errorf("got %v", err)
	}
}

func TestServerMustBeAURL(t *testing.T) {
	for _, server := range []string{"", "example.com", "ssh://example.com", "https://"} {
		if _, err := gitlab.NewForge(forge.Address{Server: server}, ""); err == nil {
			t.Errorf("%q was accepted", server)
		}
	}
}
