package source

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
)

// A Hunk replaces OldLines lines from OldStart with NewLines lines from
// NewStart. It holds no context. On a side with no lines, the start is the line
// before which the change falls.
type Hunk struct{ OldStart, OldLines, NewStart, NewLines int }

func (h Hunk) oldEnd() int { return h.OldStart + h.OldLines }
func (h Hunk) newEnd() int { return h.NewStart + h.NewLines }

// Changed returns how many lines hs change. A replaced line counts once.
func Changed(hs []Hunk) int {
	n := 0
	for _, h := range hs {
		n += max(h.OldLines, h.NewLines)
	}
	return n
}

// Follow returns where the old lines r are after the changes hs, and whether one
// of them changed or a line was added between them. Replaced lines lead to their
// replacement; lines that are all deleted lead to the line above the gap.
func Follow(hs []Hunk, r Range) (moved Range, touched bool) {
	r = r.Clamp(math.MaxInt32)
	moved = r
	above := sort.Search(len(hs), func(i int) bool { return hs[i].oldEnd() > r.Start })
	for _, h := range hs[max(above-1, 0):] { // the last hunk above r tells the shift of them all
		if h.OldStart > r.End {
			break
		}
		shift := h.newEnd() - h.oldEnd()
		touched = touched || h.oldEnd() > r.Start
		switch {
		case h.oldEnd() <= r.Start:
			moved.Start = r.Start + shift
		case h.OldStart <= r.Start:
			moved.Start = h.NewStart + min(r.Start-h.OldStart, max(h.NewLines-1, 0))
		}
		if h.oldEnd() <= r.End+1 {
			moved.End = r.End + shift
		} else {
			moved.End = h.NewStart + min(r.End-h.OldStart, h.NewLines-1)
		}
	}
	return moved.Clamp(moved.End), touched
}

// Unified renders hs as a unified diff with context lines around each change.
// An empty path stands for a file that does not exist on that side.
func Unified(oldPath, newPath string, before, after []string, hs []Hunk, context int) string {
	return unified(diffName("a/", oldPath), diffName("b/", newPath), before, after, hs, context, false)
}

// GitDiff returns the unified diff of two texts as git writes it, line ends included, under the given labels.
func GitDiff(from, to, before, after string) string {
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	return unified(from, to, old, now, Diff(old, now), 3, true)
}

// unified writes the diff. With asGit, the lines include their line ends, and a count of 1 is left out.
func unified(oldLabel, newLabel string, before, after []string, hs []Hunk, context int, asGit bool) string {
	if len(hs) == 0 {
		return ""
	}
	context = min(max(context, 0), len(before))
	var b strings.Builder
	write := func(mark byte, lines []string, from, to int) {
		for n := max(from, 1); n < to && n <= len(lines); n++ {
			b.WriteByte(mark)
			b.WriteString(lines[n-1])
			if !asGit {
				b.WriteByte('\n')
			} else if !strings.HasSuffix(lines[n-1], "\n") {
				b.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	fmt.Fprintf(&b, "--- %s\n+++ %s\n", oldLabel, newLabel)
	for len(hs) > 0 {
		n := 1
		for n < len(hs) && hs[n].OldStart-hs[n-1].oldEnd() <= 2*context {
			n++
		}
		first, last := hs[0], hs[n-1]
		above := max(min(context, first.OldStart-1), 0)
		below := max(min(context, len(before)+1-last.oldEnd()), 0)
		fmt.Fprintf(&b, "@@ -%s +%s @@\n",
			diffSpan(first.OldStart-above, last.oldEnd()+below, asGit), diffSpan(first.NewStart-above, last.newEnd()+below, asGit))
		at := first.OldStart - above
		for _, h := range hs[:n] {
			write(' ', before, at, h.OldStart)
			write('-', before, h.OldStart, h.oldEnd())
			write('+', after, h.NewStart, h.newEnd())
			at = h.oldEnd()
		}
		write(' ', before, at, at+below)
		hs = hs[n:]
	}
	return b.String()
}

func diffName(side, path string) string {
	switch {
	case path == "":
		return "/dev/null"
	case strings.ContainsFunc(path, unicode.IsControl):
		return strconv.Quote(side + path)
	}
	return side + path
}

// diffSpan follows the format's rule that an empty side names the line above it.
func diffSpan(from, to int, asGit bool) string {
	if asGit && to-from == 1 {
		return strconv.Itoa(from)
	}
	if from == to {
		return fmt.Sprintf("%d,0", from-1)
	}
	return fmt.Sprintf("%d,%d", from, to-from)
}
