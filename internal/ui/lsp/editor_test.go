package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

const (
	code    = "one=1\ntwo=2\n  size=bad # é😀\nfour=4\nfive=5\n"
	proving = ". ./a.sh\ncase $size in good) echo PASS;; *) echo FAIL; exit 1;; esac\n"

	capable = `{"window": {"workDoneProgress": true}, "textDocument": {"hover": {"contentFormat": ["markdown"]}},
		"workspace": {"applyEdit": true, "workspaceEdit": {"resourceOperations": ["create"]}}}`
)

// An editor is a folder with one bug in one file, the agent that knows of it, and a client of the server.
type editor struct {
	t         *testing.T
	dir, file string
	script    fakeagent.Script
	sessions  atomic.Int32
	before    func(context.Context, agent.Session) // each session
	config    Config

	conn *jsonrpc2.Conn
	raw  io.Writer
	done chan error

	mu      sync.Mutex
	heard   []string          // messages from the server that await has not yet passed
	answers map[string]string // to the server's requests, by method
}

func newEditor(t *testing.T, file, text string) *editor {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	e := &editor{t: t, dir: t.TempDir(), file: file, answers: map[string]string{"workspace/applyEdit": `{"applied": true}`}}
	e.script.Bugs = []fakeagent.Bug{{
		File: file, Snippet: "size=bad", Title: "The size is bad", Scenario: "Any caller gets a bad size.",
		Fixed: "size=good", Test: map[string]string{"tests/size.sh": proving}, Argv: []string{"sh", "tests/size.sh"},
	}}
	e.config = Config{Log: io.Discard, Options: bugbot.Options{Agents: []agent.Agent{e}, Test: []string{bugbot.NoTests}, NoPrepass: true}}
	e.write(file, text)
	return e
}

func (e *editor) Info() agent.Info { return agent.Info{Name: "scripted", CanEdit: true} }

func (e *editor) Run(ctx context.Context, s agent.Session) (agent.Reply, error) {
	e.sessions.Add(1)
	if e.before != nil {
		e.before(ctx, s)
	}
	return agent.Reply{Text: string(e.script.Answer(s.Dir, s.Task, s.Prompt))}, ctx.Err()
}

func (e *editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) write(name, text string) {
	e.must(os.WriteFile(filepath.Join(e.dir, name), []byte(text), 0o644))
}

func (e *editor) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(e.dir, name))
	return string(data)
}

// review finds the bug, as a run in another terminal would, and returns its id.
func (e *editor) review() string {
	o := e.config.Options
	o.Dir, o.Angles, o.NoFix = e.dir, []string{"open-sweep"}, true
	r, err := bugbot.Run(e.t.Context(), o)
	e.must(err)
	e.sessions.Store(0)
	return r.Findings[0].ID
}

func (e *editor) finding(id string) *state.Finding {
	s, err := state.Load(filepath.Join(e.dir, state.FileName))
	e.must(err)
	return s.Lookup(id)
}

func (e *editor) connect() {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	e.raw, e.done = clientOut, make(chan error, 1)
	go func() {
		e.done <- Serve(ctx, serverIn, serverOut, e.config)
		close(e.done)
	}()
	e.conn = jsonrpc2.NewConn(ctx, listener{&stream{in: bufio.NewReader(clientIn), out: clientOut}, e}, e, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	e.t.Cleanup(func() {
		clientOut.Close()
		<-e.done
		cancel()
		serverOut.Close()
	})
}

// start connects to a server, and returns its answer to initialize.
func (e *editor) start(capabilities string) gjson.Result {
	e.connect()
	answer := e.call("initialize", object{"rootUri": uriOf(e.dir), "capabilities": json.RawMessage(capabilities)})
	e.notify("initialized", object{})
	return answer
}

// A listener notes all that the server sends.
type listener struct {
	*stream
	e *editor
}

func (l listener) ReadObject(v any) error {
	for {
		body, err := l.next()
		if err != nil {
			return err
		}
		l.e.mu.Lock()
		l.e.heard = append(l.e.heard, string(body))
		l.e.mu.Unlock()
		if gjson.GetBytes(body, "id").Raw != "null" {
			return json.Unmarshal(body, v)
		}
	}
}

func (e *editor) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if answer := gjson.Parse(e.answers[req.Method]).Value(); !req.Notif {
		go func() { _ = conn.Reply(ctx, req.ID, answer) }()
	}
}

func (e *editor) answer(method, with string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answers[method] = with
}

func (e *editor) try(method string, p any) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(e.t.Context(), time.Minute)
	defer cancel()
	var result json.RawMessage
	err := e.conn.Call(ctx, method, p, &result)
	return gjson.ParseBytes(result), err
}

func (e *editor) call(method string, p any) gjson.Result {
	e.t.Helper()
	result, err := e.try(method, p)
	e.must(err)
	return result
}

func (e *editor) notify(method string, p any) { e.must(e.conn.Notify(e.t.Context(), method, p)) }

func (e *editor) uri() string { return uriOf(filepath.Join(e.dir, e.file)) }

func (e *editor) open(text string) {
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(), "version": 1, "text": text}})
}

func (e *editor) edit(text string) {
	e.notify("textDocument/didChange", object{"textDocument": object{"uri": e.uri(), "version": 2}, "contentChanges": []object{{"text": text}}})
}

func (e *editor) save(text string) {
	e.write(e.file, text)
	e.notify("textDocument/didSave", object{"textDocument": object{"uri": e.uri()}})
}

func (e *editor) at(line int) object {
	p := position{Line: line}
	return object{"textDocument": object{"uri": e.uri()}, "position": p, "range": span{p, p}}
}

func (e *editor) execute(name string, args ...string) error {
	_, err := e.try("workspace/executeCommand", command{Command: name, Arguments: args})
	return err
}

// await returns the parameters of the next message that holds all these parts.
func (e *editor) await(parts ...string) gjson.Result {
	e.t.Helper()
	var passed []string
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
		e.mu.Lock()
		if len(e.heard) == 0 {
			e.mu.Unlock()
			time.Sleep(2 * time.Millisecond)
			continue
		}
		message := e.heard[0]
		e.heard = e.heard[1:]
		e.mu.Unlock()
		fits := true
		for _, part := range parts {
			fits = fits && strings.Contains(message, part)
		}
		if fits {
			return gjson.Get(message, "params")
		}
		passed = append(passed, message)
	}
	e.t.Fatalf("no message holds %q, among:\n%s", parts, strings.Join(passed, "\n"))
	return gjson.Result{}
}

// marks returns the JSON of a range within one line.
func marks(line, from, to int) string {
	data, _ := json.Marshal(span{position{line, from}, position{line, to}})
	return string(data)
}
