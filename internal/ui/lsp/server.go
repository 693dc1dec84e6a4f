// Package lsp is a language server that shows bugbot's findings in an editor.
//
// It keeps two things: the live findings, each with the text that its lines refer to,
// and the text of the editor's open documents. Every position that it sends is a
// finding's place followed from the one text to the other, so unsaved edits need no
// look at the disk. It writes no source file: a fix goes to the editor as an edit.
package lsp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/markdown"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

// ErrNoShutdown is returned when the editor says "exit" without "shutdown" before it.
var ErrNoShutdown = errors.New("the editor ended the server without shutting it down")

// Config is the settings of a server.
type Config struct {
	// Options are those of every check, dismissal and fix. The folder that the editor names replaces their Dir.
	Options bugbot.Options
	Watch   *bugbot.WatchOptions // if not nil, saves are reviewed
	Log     io.Writer            // for messages that could not be understood
}

type server struct {
	Config
	conn *jsonrpc2.Conn

	// Set by initialize, before any work starts.
	can       abilities
	folder    folder
	statePath string

	life   context.Context // of the background work
	stop   context.CancelFunc
	work   sync.WaitGroup
	stale  chan struct{} // asks for a new check
	tokens atomic.Int64

	mu       sync.Mutex // also held while diagnostics are sent, to keep them in order
	phase    phase
	findings map[string][]finding // by file, worst first
	docs     map[string]*document // by URI
	shown    map[string]shown     // by URI
	fixes    map[string]fixing    // by finding
}

type phase int

const (
	fresh phase = iota
	initialized
	running
	shutDown
	abandoned
)

// Serve speaks the protocol until the editor leaves or ctx ends. By then all that it started has stopped.
func Serve(ctx context.Context, in io.Reader, out io.Writer, c Config) error {
	s := &server{
		Config: c, stale: make(chan struct{}, 1),
		docs: map[string]*document{}, shown: map[string]shown{}, fixes: map[string]fixing{},
	}
	s.life, s.stop = context.WithCancel(ctx)
	s.mu.Lock() // no message is handled before conn is set
	s.conn = jsonrpc2.NewConn(ctx, &stream{in: bufio.NewReader(in), out: out}, s, jsonrpc2.SetLogger(log.New(c.Log, "bugbot: ", 0)))
	s.mu.Unlock()
	<-s.conn.DisconnectNotify()

	s.mu.Lock()
	last := s.phase
	s.phase = shutDown
	s.mu.Unlock()
	s.stop()
	s.work.Wait()
	if last == abandoned {
		return ErrNoShutdown
	}
	return ctx.Err()
}

// A later computes the answer to a request that takes time or asks the editor, and so must not delay the next message.
type later func() error

// Handle takes the editor's messages, one at a time.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	raw := json.RawMessage("null")
	if req.Params != nil {
		raw = *req.Params
	}
	reply := func(result any, err error) {
		fault, known := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case req.Notif:
			if err != nil && (!known || fault.Code == jsonrpc2.CodeInvalidParams) {
				log.New(s.Log, "bugbot: ", 0).Printf("%q: %v", req.Method, err)
			}
		case err == nil:
			_ = conn.Reply(ctx, req.ID, result) // it fails only once the editor has left
		case known:
			_ = conn.ReplyWithError(ctx, req.ID, fault)
		default:
			_ = conn.ReplyWithError(ctx, req.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: notice(err.Error())})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	result, err := s.route(req.Method, raw)
	if finish, ok := result.(later); ok {
		s.work.Go(func() { reply(nil, finish()) })
		return
	}
	reply(result, err)
}

func (s *server) route(method string, raw json.RawMessage) (any, error) {
	switch {
	case method == "exit":
		if s.phase != shutDown {
			s.phase = abandoned
		}
		return nil, s.conn.Close()
	case s.phase == fresh && method == "initialize":
		return s.initialize(gjson.ParseBytes(raw))
	case s.phase == fresh:
		return nil, &jsonrpc2.Error{Code: codeNotInitialized, Message: "send initialize first"}
	case s.phase >= shutDown || method == "initialize":
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "it is too late for " + method}
	case s.phase == initialized:
		s.phase = running
		s.work.Go(s.followState)
		s.work.Go(s.keepChecking)
	}
	switch method {
	case "initialized":
		return nil, nil
	case "shutdown":
		s.phase = shutDown
		s.stop()
		return nil, nil
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.recheck()
		return nil, nil
	case "textDocument/didOpen":
		return with(raw, s.opened)
	case "textDocument/didChange":
		return with(raw, s.changed)
	case "textDocument/didClose":
		return with(raw, s.closed)
	case "textDocument/hover":
		return with(raw, s.hover)
	case "textDocument/codeAction":
		return with(raw, s.actions)
	case "workspace/executeCommand":
		return with(raw, s.execute)
	case "window/workDoneProgress/cancel":
		s.cancelFix(gjson.GetBytes(raw, "token").String())
		return nil, nil
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "bugbot has no method " + method}
}

// with calls a handler with the parameters of a message.
func with[P any](raw json.RawMessage, handle func(P) (any, error)) (any, error) {
	var p P
	if err := json.Unmarshal(raw, &p); err != nil {
		return nil, invalid(err.Error())
	}
	return handle(p)
}

func invalid(why string) error {
	return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: why}
}

func (s *server) initialize(p gjson.Result) (any, error) {
	o := &s.Options
	dir, err := filepath.Abs(cmp.Or(pathOf(p.Get("workspaceFolders.0.uri").Str), pathOf(p.Get("rootUri").Str), p.Get("rootPath").Str, o.Dir))
	if err != nil {
		return nil, err
	}
	root, err := workspace.Root(s.life, dir)
	if err != nil {
		return nil, err
	}
	o.Dir, s.folder, s.can = dir, newFolder(dir, root), readAbilities(p.Get("capabilities"))
	s.statePath = cmp.Or(o.StateFile, s.folder.path(state.FileName))
	if !filepath.IsAbs(s.statePath) {
		s.statePath = filepath.Join(dir, s.statePath)
	}
	s.phase = initialized
	const wholeText = 1
	return object{
		"serverInfo": object{"name": "bugbot"},
		"capabilities": object{
			"positionEncoding":       s.can.encoding,
			"textDocumentSync":       object{"openClose": true, "change": wholeText, "save": object{}},
			"hoverProvider":          true,
			"codeActionProvider":     object{"codeActionKinds": []string{quickFix}},
			"executeCommandProvider": object{"commands": []string{dismissCommand, fixCommand}},
		},
	}, nil
}

func (s *server) notify(method string, p object) {
	_ = s.conn.Notify(s.life, method, p) // it fails only once the editor has left
}

// say shows the user a message, unless the server is stopping.
func (s *server) say(l level, text string) {
	if s.life.Err() == nil {
		s.notify("window/showMessage", object{"type": l, "message": "bugbot: " + notice(text)})
	}
}

// notice makes text fit for a message, in which some editors would follow a Markdown link.
func notice(text string) string { return strings.ReplaceAll(markdown.Plain(text), "](", "] (") }
