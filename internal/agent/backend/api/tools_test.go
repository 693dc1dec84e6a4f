package api

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/api/confine"
	"github.com/bugbot/bugbot/internal/testutil/contract"
)

func TestTools(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		"private": "hunter2\n", "copy/-é b.go": "\ufeffone\r\ntwo\r\ntwo\r\n", "copy/sub/c.go": "two\n", "copy/bin": "two\x00\x01",
		"copy/.git/config": "two\n", "copy/long": strings.Repeat("0123456789\n", 9000),
	} {
		contract.WriteFile(t, filepath.Join(top, name), text)
	}
	if err := os.Symlink("..", filepath.Join(top, "copy", "up")); err != nil {
		t.Skip(err)
	}
	dir, err := confine.Open(filepath.Join(top, "copy"), true)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()

	// The steps run in order. A result that starts with ! is part of an error.
	for _, step := range [][3]string{
		{"read", `{"path":"-é b.go"}`, "1\tone\n2\ttwo\n3\ttwo\n"},
		{"read", `{"path":"./-é b.go","line":"2","count":1}`, "2\ttwo\n"},
		{"read", `{"path":"sub/c.go","line":9}`, "!ends at line 1"},
		{"read", `{"path":"bin"}`, "!not text"},
		{"read", `{"path":"sub"}`, "!not a regular file"},
		{"read", `{"path":"../private"}`, "!outside"},
		{"read", `{"path":"up/private"}`, "!escapes"},
		{"read", `{"path":`, "!not valid JSON"},
		{"list", `{}`, "-é b.go\n.git/\nbin\nlong\nsub/\nup\n"},
		{"list", `{"path":"up"}`, "!escapes"},
		{"search", `{"pattern":"two$|hunter"}`, "-é b.go:2:two\n-é b.go:3:two\nsub/c.go:1:two\n"},
		{"search", `{"pattern":"three","path":"sub"}`, "(nothing)"},
		{"search", `{"pattern":"("}`, "!missing closing"},
		{"edit", `{"path":"-é b.go","old":"two","new":""}`, "!more than once"},
		{"edit", `{"path":"-é b.go","old":"six","new":""}`, "!not in the file"},
		{"edit", `{"path":"-é b.go","old":"one\ntwo","new":"1\n2"}`, "Edited."},
		{"write", `{"path":"sub/c.go"}`, `!needs the string "content"`},
		{"write", `{"path":".GIT/config","content":""}`, "!belongs to git"},
		{"delete", `{"path":"up/private"}`, "!escapes"},
		{"delete", `{"path":"sub/c.go"}`, "Deleted."},
		{"list", `{"path":"sub"}`, "(nothing)"},
		{"shell", `{}`, "!no tool"},
	} {
		got, err := use(t.Context(), toolsFor(agent.Fix), dir, toolCall{name: step[0], arguments: step[1]})
		if says, fails := strings.CutPrefix(step[2], "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), says) || !fails && got != says {
			t.Errorf("%q: got %q, %v", step, got, err)
		}
	}
	if got, _ := dir.Read("-é b.go"); string(got) != "\ufeff1\r\n2\r\ntwo\r\n" {
		t.Errorf("the edit left %q", got)
	}
	got, _ := use(t.Context(), readers, dir, toolCall{name: "read", arguments: `{"path":"long"}`})
	if len(got) > maxResult+maxLine || !strings.Contains(got, "Read on from line") {
		t.Errorf("a long file gave %d bytes, or no word of the rest", len(got))
	}
}
