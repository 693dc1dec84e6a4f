package lsp

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

// applied makes edits whose characters count bytes.
func applied(text string, edits []textEdit) string {
	lines := strings.SplitAfter(text, "\n")
	offset := func(p position) int { return len(strings.Join(lines[:p.Line], "")) + p.Character }
	for _, e := range slices.Backward(edits) {
		text = text[:offset(e.Range.Start)] + e.NewText + text[offset(e.Range.End):]
	}
	return text
}

func TestFixComesAsAnEdit(t *testing.T) {
	testenv.Need(t, "sh")
	e := newEditor(t, "a.sh", code)
	id := e.review()
	typed := strings.Replace(code, "bad", "mine", 1)
	e.before = func(_ context.Context, s agent.Session) {
		if s.Role == agent.Fix {
			e.edit(typed)
		}
	}
	e.start(capable)
	e.open(typed)
	e.await("(code changed)")
	if err := e.execute(fixCommand, id); err == nil || !strings.Contains(err.Error(), "unsaved edits") || e.sessions.Load() != 0 {
		t.Fatalf("with unsaved edits: %v after %d sessions", err, e.sessions.Load())
	}

	e.edit(code)
	e.must(e.execute(fixCommand, id))
	e.await(`"kind":"begin"`)
	e.await(`"kind":"end"`)
	e.await("proven but not applied", "a.sh has unsaved edits")

	e.edit("# unsaved\n" + code)
	e.must(e.execute(fixCommand, id))
	changes := e.await("workspace/applyEdit").Get("edit.documentChanges").Array()
	e.await("Save a.sh, tests/size.sh")
	if len(changes) != 3 || changes[0].Get("textDocument.version").Int() != 2 || changes[1].Get("kind").Str != "create" ||
		changes[1].Get("uri").Str != uriOf(filepath.Join(e.dir, "tests", "size.sh")) || changes[2].Get("edits.0.newText").Str != proving {
		t.Fatalf("got %s", changes)
	}
	var edits []textEdit
	e.must(json.Unmarshal([]byte(changes[0].Get("edits").Raw), &edits))
	if got := applied("# unsaved\n"+code, edits); got != "# unsaved\n"+strings.Replace(code, "bad", "good", 1) {
		t.Errorf("the document becomes %q", got)
	}
	if e.read("a.sh") != code || e.read("tests/size.sh") != "" || !e.finding(id).Live() || e.sessions.Load() != 2 {
		t.Errorf("the tree changed, the finding closed, or %d sessions are not 2", e.sessions.Load())
	}
}

func TestFixWaitsForARunAndCanBeCancelled(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	id := e.review()
	e.start(capable)
	unlock, err := state.Lock(filepath.Join(e.dir, state.FileName))
	e.must(err)
	defer unlock()
	e.must(e.execute(fixCommand, id))
	if e.execute(fixCommand, id) == nil {
		t.Error("a second fix of the finding started")
	}
	e.notify("window/workDoneProgress/cancel", object{"token": e.await("waiting for another run").Get("token").Str})
	e.await(`"kind":"end"`)
	if n := e.sessions.Load(); n != 0 {
		t.Errorf("%d sessions", n)
	}
}

func TestUnprovenFixIsNotOffered(t *testing.T) {
	e := newEditor(t, "a.sh", code)
	e.script.Bugs[0].Test = nil
	id := e.review()
	e.start(capable)
	e.must(e.execute(fixCommand, id))
	e.await("window/showMessage", id+" is not fixed")
}

func TestChangesFitTheDocument(t *testing.T) {
	has := func(text string) patch.Content { return patch.Content{Exists: true, Data: []byte(text)} }
	var lacks patch.Content
	for _, c := range []struct {
		name          string
		old, new, now patch.Content
		open          string
		want, refusal string
	}{
		{name: "CRLF", old: has("a\r\nb\r\n"), new: has("a\r\nc\r\nd\r\n"), now: has("a\r\nb\r\n"), open: "x\r\ny\r\na\r\nb\r\n", want: "x\r\ny\r\na\r\nc\r\nd\r\n"},
		{name: "mark left out", old: has("\ufeffa\n"), new: has("\ufeffb\n"), now: has("\ufeffa\n"), open: "a\n", want: "b\n"},
		{name: "mark sent", old: has("\ufeffa\n"), new: has("\ufeffb\n"), now: has("\ufeffa\n"), open: "\ufeffa\n", want: "\ufeffb\n"},
		{name: "left empty", new: has("a\n"), now: has(""), want: "a\n"},
		{name: "name taken", new: has("a\n"), now: has("mine\n"), refusal: "edited meanwhile"},
		{name: "no creating", new: has("a\n"), now: lacks, refusal: "cannot create"},
		{name: "deleting edits", old: has("a\n"), now: has("a\n"), open: "a\nmine\n", refusal: "unsaved edits"},
		{name: "Latin-1", old: has("a\n"), new: has("\xe9\n"), now: has("a\n"), refusal: "not UTF-8"},
	} {
		s := &server{can: abilities{encoding: utf8Units}, docs: map[string]*document{}}
		if c.open != "" {
			s.docs["file:///a"] = &document{name: "a", text: c.open}
		}
		changes, err := s.changesFor(patch.File{Path: "a", Old: c.old, New: c.new}, func(string) (patch.Content, error) { return c.now, nil })
		if err != nil || c.refusal != "" {
			if err == nil || c.refusal == "" || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want %q", c.name, err, c.refusal)
			}
		} else if got := applied(c.open, changes[0]["edits"].([]textEdit)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEditsTurnAnyTextIntoAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(10) {
			s += []string{"a", "é", "\n", "b\n"}[random.IntN(4)]
		}
		return s
	}
	for range 2000 {
		before, after := text(), text()
		if got := applied(before, textEdits(nil, before, after, "\n", utf8Units)); got != after {
			t.Fatalf("%q becomes %q, want %q", before, got, after)
		}
	}
}
