//go:build unix

package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

type object = map[string]any

// TestMain lets the test binary stand in for an ACP agent.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "agent" {
		smallAgent()
		return
	}
	m.Run()
}

const (
	hello  = `{"protocolVersion":1,"authMethods":[{"id":"key","name":"Key"}]}`
	opened = `{"sessionId":"s","modes":{"currentModeId":"a","availableModes":[{"id":"a","name":"A"},{"id":"calm","name":"C"}]},"configOptions":[
		{"id":"llm","name":"M","category":"model","type":"select","currentValue":"small","options":[{"value":"small","name":"S"},{"value":"big","name":"B"}]},
		{"id":"depth","name":"E","category":"thought_level","type":"select","currentValue":"low","options":[{"value":"low","name":"L"},{"value":"high","name":"H"}]}]}`
	found = `{"findings":[{"file":"a.rb","line":2,"title":"Divides by zero","description":"An empty list has no size.",
		"snippet":"xs.sum / xs.size","scenario":"mean([]) raises.","severity":"S2","confidence":"C2"}]}`
)

var findingID = regexp.MustCompile(`\bb[0-9a-f]{6}\b`)

// smallAgent finds one bug and upholds it. It logs its requests, and its pid at a prompt, in
// the folder AGENT_DIR, and does not answer while the file "hold" is there.
func smallAgent() {
	dir, out := os.Getenv("AGENT_DIR"), json.NewEncoder(os.Stdout)
	for in := json.NewDecoder(os.Stdin); ; {
		var raw json.RawMessage
		if in.Decode(&raw) != nil {
			return
		}
		message, result := gjson.ParseBytes(raw), "{}"
		switch message.Get("method").Str {
		case "initialize":
			result = hello
		case "session/new":
			result = opened
		case "session/prompt":
			_ = os.WriteFile(filepath.Join(dir, fmt.Sprint("pid-", os.Getpid())), nil, 0o600)
			for exists(filepath.Join(dir, "hold")) {
				time.Sleep(5 * time.Millisecond)
			}
			text := found
			if prompt := message.Get("params.prompt.0.text").Str; strings.Contains(prompt, `"verdicts"`) {
				text = fmt.Sprintf(`{"verdicts":[{"id":%q,"verdict":"real","certainty":90,"severity":"S2","evidence":"a.rb:2 has no guard"}]}`, findingID.FindString(prompt))
			}
			_ = out.Encode(object{"jsonrpc": "2.0", "method": "session/update", "params": object{
				"sessionId": "s", "update": object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}},
			}})
			result = `{"stopReason":"end_turn"}`
		default:
			_ = os.WriteFile(filepath.Join(dir, "set-"+message.Get("params.[methodId,modeId,value].0").Str), nil, 0o600)
		}
		if id := message.Get("id"); id.Exists() {
			_ = out.Encode(object{"jsonrpc": "2.0", "id": json.RawMessage(id.Raw), "result": json.RawMessage(result)})
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// quickClock does not sleep.
type quickClock struct{}

func (quickClock) Now() time.Time                       { return time.Now() }
func (quickClock) Sleep(context.Context, time.Duration) {}
func (quickClock) Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

// A rig is a worker on a socket, and a repository for it to scan.
type rig struct {
	t            *testing.T
	home, socket string
	request      object
	client       *http.Client
	signal       context.CancelFunc
	ended        chan struct{}
	err          error // of Serve
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// socketPath is not under t.TempDir, whose names can be too long for a socket.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "worker")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func newRig(t *testing.T, sessions int) *rig {
	r := &rig{t: t, home: testenv.Home(t), socket: socketPath(t), ended: make(chan struct{})}
	repo := filepath.Join(r.home, "shop")
	check(t, os.Mkdir(repo, 0o755))
	check(t, os.WriteFile(filepath.Join(repo, "a.rb"), []byte("def mean(xs)\n  xs.sum / xs.size\nend\n"), 0o644))
	for _, args := range []string{"init -q -b main", "add .", "commit -q -m first"} {
		check(t, exec.Command("git", append([]string{"-C", repo}, strings.Fields(args)...)...).Run())
	}
	self, err := os.Executable()
	check(t, err)
	r.request = object{
		"protocol": 1, "remote": repo, "branch": "main", "directory": filepath.Join(r.home, "work"), "state_directory": filepath.Join(r.home, "kept"),
		"agent": object{
			"command": []string{self, "agent"}, "environment": object{"AGENT_DIR": r.home},
			"auth_method": "key", "mode": "calm", "model": "big", "effort": "high",
		},
	}
	socket, err := Listen(r.socket)
	check(t, err)
	var ctx context.Context
	ctx, r.signal = context.WithCancel(t.Context())
	go func() {
		defer close(r.ended)
		r.err = socket.Serve(ctx, "v1.2.3", patrol.Settings{Clock: quickClock{}, Scan: bugbot.Options{Jobs: 1, MaxSessions: sessions, NoPrepass: true}})
	}()
	t.Cleanup(func() { <-r.ended })
	r.client = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "unix", r.socket)
	}}}
	return r
}

// An answer is a response whose body is read line by line.
type answer struct {
	status      int
	contentType string
	lines       *bufio.Scanner
	hangUp      func() error
}

func (r *rig) send(method, path, contentType, body string) answer {
	r.t.Helper()
	req, err := http.NewRequest(method, "http://worker"+path, strings.NewReader(body))
	check(r.t, err)
	req.Header.Set("Content-Type", contentType)
	resp, err := r.client.Do(req)
	check(r.t, err)
	r.t.Cleanup(func() { resp.Body.Close() })
	return answer{resp.StatusCode, resp.Header.Get("Content-Type"), bufio.NewScanner(resp.Body), resp.Body.Close}
}

func (r *rig) run() answer {
	r.t.Helper()
	body, err := json.Marshal(r.request)
	check(r.t, err)
	return r.send(http.MethodPost, "/v1/runs", "application/json; charset=utf-8", string(body))
}

// finish reads a stream to its end, holding it to the protocol, and returns the last event.
func (r *rig) finish(a answer, want string) (last event) {
	r.t.Helper()
	if a.status != http.StatusOK || a.contentType != "application/x-ndjson" {
		r.t.Fatalf("got %d with %s", a.status, a.contentType)
	}
	for seq := 1; a.lines.Scan(); seq++ {
		if seq > 1 && (last.Type != "progress" || last.Progress.Phase == "" || last.Progress.Task == "") {
			r.t.Errorf("an event follows %+v", last)
		}
		last = event{}
		if check(r.t, json.Unmarshal(a.lines.Bytes(), &last)); last.Seq != seq {
			r.t.Errorf("event %d is numbered %d", seq, last.Seq)
		}
	}
	if check(r.t, a.lines.Err()); last.Type != want || (last.Error == "") != (want == "complete") {
		r.t.Fatalf("the stream ends in %+v, want %s", last, want)
	}
	return last
}

// held starts a run, and returns once its agent is at work and kept from answering.
func (r *rig) held() (a answer, agentPID string) {
	check(r.t, os.WriteFile(filepath.Join(r.home, "hold"), nil, 0o600))
	a = r.run()
	r.await(func() bool { return len(r.glob("pid-*")) > 0 })
	return a, strings.TrimPrefix(filepath.Base(r.glob("pid-*")[0]), "pid-")
}

func (r *rig) release() { check(r.t, os.Remove(filepath.Join(r.home, "hold"))) }

func (r *rig) glob(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(r.home, pattern))
	check(r.t, err)
	return names
}

func (r *rig) await(done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("it did not happen in a minute")
		}
	}
}
