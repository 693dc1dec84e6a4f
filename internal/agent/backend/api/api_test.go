package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/contract"
	mock "github.com/bugbot/bugbot/internal/testutil/mockmodel"
)

var answered = mock.Response{Answer: contract.NoFindings}

func open(t *testing.T, address string) agent.Agent {
	t.Helper()
	t.Setenv(ownKey, mock.Key)
	a, err := New(address)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s.URL
}

// openAs opens a mock that stands for the service at another host.
func openAs(t *testing.T, service, address string) *server {
	s := open(t, address).(*server)
	s.service = service
	return s
}

// replay answers with each body in turn, and then the last again. It returns the requests too.
func replay(t *testing.T, bodies ...string) (address string, requests chan gjson.Result) {
	requests = make(chan gjson.Result, maxTurns)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- gjson.ParseBytes(body)
		fmt.Fprint(w, bodies[min(len(requests), len(bodies))-1])
	}), requests
}

func session(t *testing.T, role agent.Role) agent.Session {
	s := contract.Session(t, role)
	s.Model = "m"
	return s
}

func TestContract(t *testing.T) {
	t.Run("completions", func(t *testing.T) { runContract(t, "") })
	t.Run("responses", func(t *testing.T) { runContract(t, openAI) })
}

func runContract(t *testing.T, service string) {
	contract.Run(t, contract.Backend{
		Open: func(t *testing.T, model *mock.Server, key string) (agent.Agent, error) {
			t.Setenv(ownKey, key)
			a, err := New(model.URL)
			if err == nil {
				a.(*server).service = service
				a.(*server).sole.Store(new("m")) // the mock lists no models
			}
			return a, err
		},
		Read:  func(path string) mock.Call { return contract.Call("read", "path", path) },
		Write: func(path, text string) mock.Call { return contract.Call("write", "path", path, "content", text) },
		Edit: func(path, old, now string) mock.Call {
			return contract.Call("edit", "path", path, "old", old, "new", now)
		},
	})
}

// No request is made here: the agents are only built.
func TestAddressesAndKeys(t *testing.T) {
	t.Setenv(ownKey, "")
	t.Setenv("OPENAI_API_KEY", "openai\r\n")
	t.Setenv("OPENROUTER_API_KEY", "router")
	for address, want := range map[string]string{
		"https://API.openai.com:443/v1/":            "https://api.openai.com/v1 openai",
		"https://openrouter.ai":                     "https://openrouter.ai/api/v1 router",
		"http://api.openai.com":                     "http://api.openai.com/v1 ",
		"https://api.openai.com:8443":               "https://api.openai.com:8443/v1 ",
		"https://api.openai.com.example/v1":         "https://api.openai.com.example/v1 ",
		"http://localhost:1/x/v1/chat/completions/": "http://localhost:1/x/v1 ",
	} {
		a, err := New(address)
		if s, _ := a.(*server); err != nil || s.base.String()+" "+s.key != want {
			t.Errorf("%s: got %+v, %v; want %q", address, s, err, want)
		}
	}
	if got := open(t, "https://api.openai.com").(*server).key; got != mock.Key {
		t.Errorf("%s lost to %q", ownKey, got)
	}
	for _, address := range []string{"localhost:11434", "ftp://example.com", "http://", "https://me:hunter2@example.com", "https://example.com?key=hunter2"} {
		if _, err := New(address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestProviderKeyStaysAwayFromOtherServers(t *testing.T) {
	t.Setenv(ownKey, "")
	t.Setenv("OPENAI_API_KEY", mock.Key)
	model := mock.Start(t, mock.Script(answered))
	a, _ := New(model.URL)
	if _, err := a.Run(t.Context(), session(t, agent.Find)); err != nil || model.Turns()[0].Key != "" {
		t.Errorf("sent the key %q; %v", model.Turns()[0].Key, err)
	}
}

func TestRedirectToAnotherServerIsNotFollowed(t *testing.T) {
	other := mock.Start(t, mock.Script(answered))
	a := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	_, err := a.Run(t.Context(), session(t, agent.Find))
	contract.WantFailure(t, err, agent.Unusable, "redirects to "+other.URL)
	if len(other.Turns()) > 0 {
		t.Error("the other server got the request")
	}
}

func TestStoppedServer(t *testing.T) {
	s := httptest.NewServer(http.NotFoundHandler())
	s.Close()
	_, err := open(t, s.URL).Run(t.Context(), session(t, agent.Find))
	contract.WantFailure(t, err, agent.Unusable, "Start the server")
}

func TestAzureAddressPointsToV1(t *testing.T) {
	_, err := New("https://azure.example/openai/deployments/d/chat/completions?api-version=2024-10-21&api-key=hunter2")
	if err == nil || !strings.Contains(err.Error(), "/openai/v1") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

const completion = `{"choices":[{"finish_reason":"stop","message":{"content":%q}}],"usage":{"prompt_tokens":9,"cost":0.25}}`

func TestMissingModel(t *testing.T) {
	for list, says := range map[string]string{
		`{"data":[{"id":"a"}]}`: "", `{"data":[{"id":"a"},{"id":"b"}]}`: "a, b\nName one with --model", `{"data":[]}`: "--model", `<html>`: "--model",
	} {
		var lists atomic.Int32
		a := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/models" {
				fmt.Fprintf(w, completion, "ok")
				return
			}
			lists.Add(1)
			fmt.Fprint(w, list)
		}))
		for range 2 {
			reply, err := a.Run(t.Context(), contract.Session(t, agent.Find))
			if says != "" {
				contract.WantFailure(t, err, agent.Unusable, says)
			} else if err != nil || reply.Usage.Cost != 0.25 || lists.Load() != 1 {
				t.Errorf("got %+v, %v, after %d lists", reply, err, lists.Load())
			}
		}
	}
}

func TestOddResponses(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   agent.Kind // empty for the answer "ok"
	}{
		{200, "\ufeff" + fmt.Sprintf(completion, "ok"), ""},
		{200, `{"error":null,"choices":[{"message":{"content":[{"type":"thinking","text":"{}"},{"type":"text","text":"ok"}]}}]}`, ""},
		{200, `{"error":{"code":429,"message":"busy"}}`, agent.Throttled},
		{200, `{"choices":[{"error":{"code":502,"message":"lost"},"message":{"content":"ok"}}]}`, agent.Failed},
		{200, `{"choices":[{"message":{"refusal":"no"}}]}`, agent.Refused},
		{200, `{"choices":[{"finish_reason":"MAX_TOKENS","message":{"content":"ok"}}]}`, agent.Failed},
		{200, `{"choices":[{"finish_reason":"ERROR","message":{"content":"ok"}}]}`, agent.Failed},
		{200, `{"choices":[{"finish_reason":"tool_calls","message":{"content":"ok"}}]}`, agent.Failed},
		{200, `{"choices":[{"finish_reason":"function_call","message":{"content":"ok","function_call":{"name":"list"}}}]}`, agent.Failed},
		{200, `{"choices":[]}`, agent.Failed},
		{200, `<html>`, agent.Failed},
		{200, strings.Repeat(" ", maxBody+1), agent.Failed},
		{400, `{"error":{"message":"the request exceeds the available context size"}}`, agent.Overflow},
		{400, `{"error":{"message":"Unsupported parameter: reasoning_effort"}}`, agent.Unusable},
		{400, geminiBadKey, agent.Login},
		{400, wrapped(`{"error":{"message":"prompt is too long"}}`), agent.Overflow},
		{400, wrapped(geminiBadKey), agent.Login},
		{400, `{"error":{"message":"Failed to call a function.","failed_generation":"the context length is off"}}`, agent.Failed},
		{402, `{"error":{"message":"add credits"}}`, agent.Quota},
		{404, `{"error":"model \"m\" not found"}`, agent.Unusable},
		{502, `Bad Gateway`, agent.Failed},
	} {
		t.Run(fmt.Sprintf("%d %.40s", c.status, c.body), func(t *testing.T) {
			reply, err := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})).Run(t.Context(), session(t, agent.Find))
			if c.kind != "" {
				contract.WantFailure(t, err, c.kind, "")
			} else if err != nil || reply.Text != "ok" {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
}

func TestRetryAfterIsLeftToTheCaller(t *testing.T) {
	hour := time.Now().Add(time.Hour)
	for header, want := range map[string]time.Time{"3600": hour, hour.UTC().Format(http.TimeFormat): hour, "soon": {}, "-1": {}, "1e99": {}} {
		model := mock.Start(t, mock.Script(mock.Response{Status: 429, Text: "slow down", Header: http.Header{"Retry-After": {header}}}))
		_, err := open(t, model.URL).Run(t.Context(), session(t, agent.Find))
		if e := contract.WantFailure(t, err, agent.Throttled, ""); e.RetryAt.Sub(want).Abs() > time.Minute || len(model.Turns()) != 1 {
			t.Errorf("%s: retry at %v, after %d requests", header, e.RetryAt, len(model.Turns()))
		}
	}
}
