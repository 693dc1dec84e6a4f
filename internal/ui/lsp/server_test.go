package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
)

const none = `"diagnostics":[]`

func TestDiagnosticsFollowTheStateFile(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	e.start(capable)
	id := e.review()
	got := e.await(`"severity":1`, marks(2, 2, 16), `"message":"The size is bad"`)
	if got.Get("uri").Str != e.uri() || got.Get("diagnostics.0.code").Str != id {
		t.Errorf("got %s", got)
	}

	sound := e.read(state.FileName)
	e.write(state.FileName, "<<<<<<< HEAD\n"+sound)
	e.await("window/showMessage", state.FileName)
	if !e.call("textDocument/hover", e.at(2)).IsObject() {
		t.Error("a damaged state file took the finding away")
	}
	e.write(state.FileName, sound)
	_, err := bugbot.Dismiss(t.Context(), bugbot.Options{Dir: e.dir}, id, "elsewhere")
	e.must(err)
	e.await(none)
}

func TestDiagnosticsFollowEdits(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	e.review()
	before := e.read(state.FileName)
	e.start(capable)
	e.open("\n" + code)
	e.await(marks(3, 2, 16), `"version":1`)
	e.edit(strings.Replace(code, "bad", "worse", 1))
	e.await(marks(2, 2, 18), "(code changed)")
	e.edit("")
	e.await(marks(0, 0, 0))
	e.edit("\n\n" + code)
	e.await(marks(4, 2, 16), `"message":"The size is bad"`)
	e.notify("textDocument/didClose", e.at(0))
	e.await(marks(2, 2, 16))
	e.save("\n\n\n" + code)
	e.await(marks(5, 2, 16))
	if e.sessions.Load() != 0 || e.read(state.FileName) != before {
		t.Error("showing findings started a session or changed the state")
	}
}

func TestPositions(t *testing.T) {
	const line = "size=bad # é😀"
	for _, c := range []struct {
		name, file, saved, open, offered, agreed string
		from, to                                 int
	}{
		{"default", "a b#%3F+é.sh", line, line, `["ebcdic"]`, "utf-16", 0, 14},
		{"bytes and CRLF", "-a.sh", line + "\r\nx=1\r\n", line + "\r\nx=1\r\n", `["utf-8", "utf-16"]`, "utf-8", 0, 17},
		{"mark left out", "a.sh", byteOrderMark + line + "\r\n", line + "\n", `["utf-32"]`, "utf-32", 0, 13},
		{"mark sent", "a.sh", byteOrderMark + line + "\n", byteOrderMark + line + "\n", `[]`, "utf-16", 1, 15},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := newEditor(t, c.file, c.saved)
			e.review()
			if got := e.start(`{"general": {"positionEncodings": ` + c.offered + `}}`).Get("capabilities.positionEncoding").Str; got != c.agreed {
				t.Errorf("agreed on %q", got)
			}
			e.open(c.open)
			e.await(marks(0, c.from, c.to), `"version":1`, `"message":"The size is bad"`)
		})
	}
}

func TestURIsKeepTheEditorsSpelling(t *testing.T) {
	e := newEditor(t, "a(1).sh", code)
	e.review()
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(e.dir, link); err != nil {
		t.Skip(err)
	}
	e.dir = link
	e.start(capable)
	e.await(e.uri(), marks(2, 2, 16))
	own := uriOf(link) + "/%61(1).sh"
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": own, "text": "\n" + code}})
	e.await(e.uri(), none)
	e.await(own, marks(3, 2, 16))
}

func TestURIsOfNoFileInTheRepository(t *testing.T) {
	dir := t.TempDir()
	f := newFolder(filepath.Join(dir, "sub"), dir)
	for _, uri := range []string{"", "untitled:1", "file:", "file://%", "git://" + dir + "/a.sh", uriOf(dir) + "/../a.sh", uriOf(dir) + "2/a.sh"} {
		if name := f.name(uri); name != "" {
			t.Errorf("%q is taken for %q", uri, name)
		}
	}
	for _, name := range []string{"a.sh", "sub/new/a?b#c%20 \n.sh"} {
		if got := f.name(f.uri(name)); got != name {
			t.Errorf("%q comes back as %q", name, got)
		}
	}
}

func TestHoverKeepsModelTextAsText(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	e.script.Bugs[0].Scenario = "See\n```\n![x](x.png) <b>bold</b>\r```\n[y](command:y)"
	e.script.Bugs[0].Evidence = "a.sh:3 sets it"
	e.review()
	e.start(capable)
	e.await("The size is bad")
	text := e.call("textDocument/hover", e.at(2)).Get("contents.value").Str
	var outside []string
	fence := ""
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "text")
		case fence == "":
			outside = append(outside, line)
		case strings.HasPrefix(line, fence):
			fence = ""
		}
	}
	if got := strings.Join(outside, " "); got != "**bugbot** **Scenario** **Evidence** **Why** **Verdict** **Hits**" {
		t.Errorf("outside the fences: %s", got)
	}
	for _, want := range []string{"![x](x.png)", "size=bad", "a.sh:3 sets it", "1 hit", "open-sweep"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if got := e.call("textDocument/hover", e.at(0)); got.IsObject() {
		t.Errorf("on a sound line: %s", got)
	}
	if got := notice("[y](command:y)\x1b"); strings.Contains(got, "](") || strings.Contains(got, "\x1b") {
		t.Errorf("a message reads %q", got)
	}
}

func TestDismissalNeedsAReason(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	id := e.review()
	e.start(capable)
	e.await(id)
	offered := e.call("textDocument/codeAction", e.at(2)).Get(`#(command.command=="bugbot.dismiss")#.command.arguments.1`)
	if len(offered.Array()) != len(stockReasons) {
		t.Errorf("offered %s", offered)
	}
	if e.must(e.execute(dismissCommand, id, " ")); !e.finding(id).Live() {
		t.Fatal("dismissed though no reason was chosen")
	}
	if err := e.execute(dismissCommand, "b000000", "why"); err == nil {
		t.Error("dismissed a finding that is not there")
	}
	e.answer("window/showMessageRequest", `{"title": "not a bug"}`)
	e.must(e.execute(dismissCommand, id))
	e.await(none)
	if f := e.finding(id); f.Status != state.Dismissed || f.Ruling().Reason != "not a bug" {
		t.Errorf("it is %s: %+v", f.Status, f.Ruling())
	}
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func TestBadMessagesDoNotEndTheServer(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	e.start(capable)
	for _, c := range []struct{ sent, answer string }{
		{frame(`{"id": 1, "meth`), "-32700"},
		{frame(""), "-32700"},
		{frame(`[]`), "-32600"},
		{frame(`null`), "-32600"},
		{frame(`{"id": "x", "method": 7}`), `"id":"x"`},
		{frame(`{"id": {}, "method": "shutdown"}`), "-32600"},
		{frame(`{"id": 901, "method": "textDocument/rename"}`), "-32601"},
		{frame(`{"id": 902, "method": "textDocument/hover", "params": {"position": "here"}}`), "-32602"},
		{frame(`{"id": 903, "method": "workspace/executeCommand"}`), "-32602"},
		{frame(`{"id": 904, "method": "initialize"}`), "-32600"},
		{frame(`{"id": 905, "result": 1}`) + frame(`{"id": 906, "error": 1}`) + frame(`{"method": "textDocument/didOpen", "params": 1}`), ""},
		{"Content-Length: 3\r\n\r\n" + `{"id": 907}`, "-32700"},
		{"noise\r\nContent-Length: -4\r\n\r\nContent-Length: 99999999999999999999\r\n\r\n{}", ""},
		{"content-length:27\nContent-Type: x\n\n" + `{"id": 908, "method": "no"}`, `"id":908`},
	} {
		_, err := io.WriteString(e.raw, c.sent)
		e.must(err)
		e.call("textDocument/hover", e.at(-1))
		e.await(c.answer)
	}
}

func TestLifeCycle(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	refused := func(code int64) {
		t.Helper()
		_, err := e.try("textDocument/hover", e.at(0))
		if fault, ok := errors.AsType[*jsonrpc2.Error](err); !ok || fault.Code != code {
			t.Errorf("got %v, want code %d", err, code)
		}
	}
	e.connect()
	refused(codeNotInitialized)
	e.call("initialize", object{"rootPath": e.dir})
	e.call("shutdown", nil)
	refused(jsonrpc2.CodeInvalidRequest)
	e.notify("exit", nil)
	e.must(<-e.done)

	if err := Serve(t.Context(), strings.NewReader(frame(`{"method": "exit"}`)), io.Discard, e.config); !errors.Is(err, ErrNoShutdown) {
		t.Errorf("exit without shutdown: %v", err)
	}
}

// FuzzStream checks that whatever a message holds, the next one is read.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{"", "{", `{"id": 1e999}`, "Content-Length: 5\r\n\r\n", `{"method": "a"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var out bytes.Buffer
		s := &stream{in: bufio.NewReader(strings.NewReader(frame(body) + frame(`{"method": "last"}`))), out: &out}
		var last jsonrpc2.Request
		for next := (jsonrpc2.Request{}); s.ReadObject(&next) == nil; {
			last = next
		}
		if _, answer, answered := strings.Cut(out.String(), "\r\n\r\n"); last.Method != "last" || answered && !json.Valid([]byte(answer)) {
			t.Errorf("read %q last, and answered %q", last.Method, answer)
		}
	})
}
