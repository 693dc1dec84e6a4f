package replay

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
)

const margin = 2 // lines kept on each side of a change, to find its place again

// An Edit is what a session did to one file.
type Edit struct {
	Path       string   `json:"path"`
	Deleted    bool     `json:"deleted,omitempty"`
	Executable bool     `json:"executable,omitempty"`
	Text       string   `json:"text,omitempty"`  // of a new file
	Bytes      []byte   `json:"bytes,omitempty"` // of a file that is not UTF-8
	Changes    []Change `json:"changes,omitempty"`
}

// A Change replaces some lines. It finds them by their text, so it still fits when another fix has come first.
type Change struct {
	Line   int      `json:"line"`
	Before []string `json:"before"`
	Old    []string `json:"old"`
	New    []string `json:"new"`
	After  []string `json:"after"`
}

func editsOf(p patch.Patch) []Edit {
	var edits []Edit
	for _, f := range p {
		e := Edit{Path: f.Path, Deleted: !f.New.Exists, Executable: f.Executable}
		switch {
		case !utf8.Valid(f.New.Data) || !utf8.Valid(f.Old.Data):
			e.Bytes = f.New.Data
		case len(f.Old.Data) == 0 || e.Deleted:
			e.Text = string(f.New.Data)
		default:
			old, now := lines(f.Old.Data), lines(f.New.Data)
			for _, h := range source.Diff(old, now) {
				start, end := h.OldStart-1, h.OldStart-1+h.OldLines
				e.Changes = append(e.Changes, Change{
					Line: h.OldStart, Before: old[max(0, start-margin):start], Old: old[start:end],
					New: now[h.NewStart-1:][:h.NewLines], After: old[end:min(len(old), end+margin)],
				})
			}
		}
		edits = append(edits, e)
	}
	return edits
}

// lines keeps an empty last line, which stands for the final newline.
func lines(data []byte) []string { return strings.Split(string(source.Normalize(data)), "\n") }

// apply makes edits in a copy.
func apply(dir string, edits []Edit) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var p patch.Patch
	for _, e := range edits {
		f := patch.File{Path: e.Path, Executable: e.Executable, New: patch.Content{Exists: !e.Deleted, Data: append([]byte(e.Text), e.Bytes...)}}
		if len(e.Changes) > 0 {
			data, _ := root.ReadFile(e.Path) // a missing file has none of the lines
			text, ok := change(lines(data), e.Changes)
			if !ok {
				return fmt.Errorf("the recorded edit no longer fits %s", e.Path)
			}
			f.New.Data = []byte(strings.Join(text, "\n"))
		}
		p = append(p, f)
	}
	return p.Write(dir)
}

// change finds the place of every change in the text as it is, and then makes them from the last to the first.
func change(text []string, changes []Change) ([]string, bool) {
	places := make([]int, len(changes))
	for i, c := range changes {
		want, best := slices.Concat(c.Before, c.Old, c.After), -1
		distance := func(at int) int { return max(at+1-c.Line, c.Line-at-1) }
		for at := len(c.Before); at-len(c.Before)+len(want) <= len(text); at++ {
			if slices.Equal(text[at-len(c.Before):][:len(want)], want) && (best < 0 || distance(at) < distance(best)) {
				best = at
			}
		}
		if best < 0 || i > 0 && best < places[i-1]+len(changes[i-1].Old) {
			return nil, false
		}
		places[i] = best
	}
	for i, c := range slices.Backward(changes) {
		text = slices.Replace(text, places[i], places[i]+len(c.Old), c.New...)
	}
	return text, true
}
