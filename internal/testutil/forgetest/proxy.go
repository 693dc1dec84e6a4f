package forgetest

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// A Call is one request to a forge's API.
type Call struct {
	Method, Path string
	Write        bool
}

// A Fault is what becomes of a call.
type Fault int

// The faults.
const (
	Pass       Fault = iota
	FailBefore       // 502, and the server never sees it
	FailAfter        // 502, though the server has carried it out
)

// A Proxy stands before a server, and records and breaks calls.
type Proxy struct {
	URL string

	mu     sync.Mutex
	calls  []Call
	choose func(n int, c Call) Fault
}

// NewProxy starts one before the server at a URL.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	target, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	p, forward := &Proxy{}, httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0) // a client that was killed is no news
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch p.record(r) {
		case Pass:
			forward.ServeHTTP(w, r)
			return
		case FailAfter:
			forward.ServeHTTP(httptest.NewRecorder(), r)
		case FailBefore:
		}
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	}))
	t.Cleanup(front.Close)
	p.URL = front.URL
	return p
}

func (p *Proxy) record(r *http.Request) Fault {
	c := Call{r.Method, r.URL.Path, r.Method != http.MethodGet && r.Method != http.MethodHead}
	if strings.HasSuffix(c.Path, "/graphql") {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.Write = strings.HasPrefix(strings.TrimSpace(gjson.GetBytes(body, "query").Str), "mutation")
	}
	p.mu.Lock()
	n, choose := len(p.calls), p.choose
	p.calls = append(p.calls, c)
	p.mu.Unlock()
	if choose == nil {
		return Pass
	}
	return choose(n, c)
}

// Reset returns the calls so far, and starts anew. choose, which may be nil, is given each later call and its number, from 0.
func (p *Proxy) Reset(choose func(n int, c Call) Fault) []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	calls := p.calls
	p.calls, p.choose = nil, choose
	return calls
}
