package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// A ConflictError says that a file is no longer as a patch needs it.
type ConflictError struct{ Path string }

func (e *ConflictError) Error() string { return fmt.Sprintf("%s has changed", e.Path) }

// Rebase returns the same edits, made to the files as read gives them. It fails
// with a [*ConflictError] if any of the lines that the patch changes is different there.
func (p Patch) Rebase(read func(path string) (Content, error)) (Patch, error) {
	var rebased Patch
	for _, f := range p {
		now, err := read(f.Path)
		if err != nil {
			return nil, err
		}
		if !now.Equal(f.Old) {
			merged, ok := merge(f.Old, f.New, now)
			if !ok {
				return nil, &ConflictError{f.Path}
			}
			f.Old, f.New = now, merged
		}
		rebased = append(rebased, f)
	}
	return rebased, nil
}

// merge makes in theirs the edits that turn base into ours. The kind of line end plays no part, and that of theirs is kept.
func merge(base, ours, theirs Content) (Content, bool) {
	baseLines, ourLines, theirLines := withLF(base.Data), withLF(ours.Data), withLF(theirs.Data)
	if !base.Exists || !ours.Exists || !theirs.Exists {
		return ours, base.Exists && theirs.Exists && slices.Equal(baseLines, theirLines)
	}
	if binary(base.Data) || binary(ours.Data) || binary(theirs.Data) {
		return Content{}, false
	}
	theirHunks, from, into := source.Diff(baseLines, theirLines), split(ours.Data), split(theirs.Data)
	var merged []string
	shift, done := 0, 0 // a line's index in theirs is that in base plus shift
	for _, h := range source.Diff(baseLines, ourLines) {
		for ; len(theirHunks) > 0; theirHunks = theirHunks[1:] {
			t := theirHunks[0]
			if collide(h, t) {
				return Content{}, false
			}
			if t.OldStart+t.OldLines > h.OldStart {
				break
			}
			shift += t.NewLines - t.OldLines
		}
		start := h.OldStart - 1 + shift
		merged = append(append(merged, into[done:start]...), from[h.NewStart-1:][:h.NewLines]...)
		done = start + h.OldLines
	}
	merged = append(merged, into[done:]...)
	for i, line := range merged[:max(0, len(merged)-1)] {
		if !strings.HasSuffix(line, "\n") {
			merged[i] += "\n"
		}
	}
	return Content{true, KeepEndings(theirs.Data, []byte(strings.Join(merged, "")))}, true
}

func binary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// collide reports whether two edits share a line, or one inserts where the other leaves no sure place for it.
func collide(a, b source.Hunk) bool {
	if a.OldLines == 0 && b.OldLines == 0 {
		return a.OldStart == b.OldStart
	}
	return a.OldStart < b.OldStart+b.OldLines && b.OldStart < a.OldStart+a.OldLines
}

const bom = "\xef\xbb\xbf"

// split returns the lines of a text with their ends, and without a byte-order mark.
func split(data []byte) []string {
	return slices.Collect(strings.Lines(strings.TrimPrefix(string(data), bom)))
}

func withLF(data []byte) []string { return split(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) }

func bare(data []byte) []string {
	lines := split(data)
	for i, line := range lines {
		lines[i] = chomp(line)
	}
	return lines
}

func chomp(line string) string {
	if text, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(text, "\r")
	}
	return line
}

// KeepEndings returns an edited text with the line ends and the byte-order mark of
// the original: lines that stay or are rewritten end as they did, and new ones as most do.
func KeepEndings(original, edited []byte) []byte {
	if binary(original) || binary(edited) || len(original) == 0 {
		return edited
	}
	usual := "\n"
	model := original
	if bytes.IndexByte(original, '\n') < 0 {
		model = edited
	}
	if 2*bytes.Count(model, []byte("\r\n")) > bytes.Count(model, []byte("\n")) {
		usual = "\r\n"
	}
	old, lines := split(original), split(edited)
	var out []byte
	if bytes.HasPrefix(original, []byte(bom)) {
		out = []byte(bom)
	}
	hunks, shift := source.Diff(bare(original), bare(edited)), 0 // a line's old index is its new one plus shift
	for i, line := range lines {
		for len(hunks) > 0 && i+1 >= hunks[0].NewStart+hunks[0].NewLines {
			shift, hunks = shift+hunks[0].OldLines-hunks[0].NewLines, hunks[1:]
		}
		switch changed := len(hunks) > 0 && i+1 >= hunks[0].NewStart; {
		case !strings.HasSuffix(line, "\n"):
		case changed && i+1-hunks[0].NewStart < hunks[0].OldLines && strings.HasSuffix(old[i+shift], "\n"):
			line = chomp(line) + old[i+shift][len(chomp(old[i+shift])):]
		case changed || !strings.HasSuffix(old[i+shift], "\n"):
			line = chomp(line) + usual
		default:
			line = old[i+shift]
		}
		out = append(out, line...)
	}
	return out
}
