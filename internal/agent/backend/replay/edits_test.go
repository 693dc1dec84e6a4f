package replay

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/patch"
)

func TestRecordedEditsFindTheirLines(t *testing.T) {
	const old = "a\nb\nc\nd\ne\nf\n"
	for name, c := range map[string]struct{ old, edited, now, want string }{
		"same text":      {old, "a\nb\nC\nd\ne\nf\n", old, "a\nb\nC\nd\ne\nf\n"},
		"moved down":     {old, "a\nb\nC\nd\ne\nf\n", "x\n" + old, "x\na\nb\nC\nd\ne\nf\n"},
		"both ends":      {old, "0\n" + old + "g", old, "0\n" + old + "g"},
		"nearest repeat": {old + old, old + "a\nb\nd\ne\nf\n", old + old, old + "a\nb\nd\ne\nf\n"},
		"not UTF-8":      {"\xff\n", "\xfe\n", "\xff\n", "\xfe\n"},
		"other code":     {old, "a\nb\nC\nd\ne\nf\n", "a\nb\nz\nd\ne\nf\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "f"), []byte(c.now), 0o644); err != nil {
				t.Fatal(err)
			}
			text := func(s string) patch.Content { return patch.Content{Exists: true, Data: []byte(s)} }
			err := apply(dir, editsOf(patch.Patch{{Path: "f", Old: text(c.old), New: text(c.edited)}}))
			got, _ := os.ReadFile(filepath.Join(dir, "f"))
			if c.want == "" && (err == nil || string(got) != c.now) || c.want != "" && (err != nil || string(got) != c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestRecordedEditsStayInTheCopy(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "copy")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	err := apply(dir, []Edit{{Path: "../beside", Text: "x"}})
	if entries, _ := os.ReadDir(outer); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and %v around the copy", err, entries)
	}
}
