package api

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

func TestExamine(t *testing.T) {
	type answer struct {
		status int
		body   string
	}
	var (
		list     = answer{200, `{"data":[{"id":"m"}]}`}
		missing  = answer{404, "404 page not found"}
		page     = answer{200, "<html>Our models</html>"}
		noPrompt = answer{400, `{"error":{"message":"messages is required"}}`}
		denied   = answer{401, ""}
	)
	for name, c := range map[string]struct {
		get, post answer
		kind      agent.Kind // empty if it passes
	}{
		"good":                 {list, noPrompt, ""},
		"no list":              {missing, noPrompt, ""},
		"no list, no model":    {missing, answer{404, `{"error":"model '' not found"}`}, ""},
		"key that cannot list": {answer{403, "Missing scopes"}, noPrompt, ""},
		"wrong path":           {missing, missing, agent.Unusable},
		"only a list":          {list, missing, agent.Unusable},
		"web page":             {page, page, agent.Unusable},
		"wrong path as 200":    {missing, answer{200, `{"error":"Unexpected endpoint or method."}`}, agent.Unusable},
		"wrong path as 400":    {answer{400, "Invalid URL"}, answer{400, "Invalid URL"}, agent.Unusable},
		"another service":      {answer{200, `{"status":"ok"}`}, answer{200, `{"status":"ok"}`}, agent.Unusable},
		"a list, a curt reply": {list, answer{400, ""}, ""},
		"bad key":              {denied, noPrompt, agent.Login},
		"bad key, open list":   {list, denied, agent.Login},
		"bad key at Gemini":    {answer{400, geminiBadKey}, noPrompt, agent.Login},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openAs(t, "", serve(t, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); len(body) > len("{}") {
					t.Errorf("sent %s, which may cost something", body)
				}
				a := map[string]answer{http.MethodGet: c.get, http.MethodPost: c.post}[r.Method]
				w.WriteHeader(a.status)
				fmt.Fprint(w, a.body)
			})).Examine(t.Context())
			if c.kind != "" {
				contract.WantFailure(t, err, c.kind, "")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestExamineChecksTheKeyAsTheServiceWants(t *testing.T) {
	for service, denies := range map[string]func(*http.Request) bool{
		anthropic: func(r *http.Request) bool {
			return r.Header.Get("X-Api-Key") != mock.Key || r.Header.Get("Anthropic-Version") == ""
		},
		openRouter: func(r *http.Request) bool {
			return r.URL.Path == "/v1/key" && r.Header.Get("Authorization") != "Bearer "+mock.Key
		},
	} {
		s := openAs(t, service, serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost:
				w.WriteHeader(http.StatusBadRequest)
			case denies(r):
				w.WriteHeader(http.StatusUnauthorized)
			default:
				fmt.Fprint(w, `{"data":[]}`)
			}
		}))
		if _, err := s.Examine(t.Context()); err != nil {
			t.Errorf("%s: %v", service, err)
		}
		s.key = "wrong"
		_, err := s.Examine(t.Context())
		contract.WantFailure(t, err, agent.Login, ownKey)
	}
}
