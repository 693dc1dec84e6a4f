package shown

import (
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// Unified is [source.Unified] for files as they are shown. hunks are those of the stored lines.
func Unified(oldPath, newPath string, before, after []string, hunks []source.Hunk, context int) string {
	old, now := Of(oldPath, before), Of(newPath, after)
	if len(hunks) == 0 || !old.Differs() && !now.Differs() {
		return source.Unified(oldPath, newPath, before, after, hunks, context)
	}
	var b strings.Builder
	for _, h := range hunks {
		b.WriteString(Change(old, now, h))
	}
	if b.Len() == 0 {
		b.WriteString("[not shown: these changes are only to layout, " + cutOutputs + "]\n")
	}
	names, _, _ := strings.Cut(source.Unified(oldPath, newPath, nil, nil, hunks[:1], 0), "\n@@ ")
	return names + "\n" + b.String()
}

// Change renders one hunk of the stored lines. It returns "" if the hunk changes nothing that is shown.
func Change(old, now *Text, h source.Hunk) string {
	was := old.within(source.Range{Start: h.OldStart, End: h.OldStart + h.OldLines - 1})
	is := now.within(source.Range{Start: h.NewStart, End: h.NewStart + h.NewLines - 1})
	edits := source.Diff(wholes(was), wholes(is))
	if len(edits) == 0 && !now.notebook { // only the final newline differs
		edits = []source.Hunk{{OldStart: 1, OldLines: len(was), NewStart: 1, NewLines: len(is)}}
	}
	var b strings.Builder
	write := func(sign string, rows []row) {
		for _, r := range fold(rows) {
			b.WriteString(sign + r.String() + "\n")
		}
	}
	for _, e := range edits {
		removed, added := was[e.OldStart-1:][:e.OldLines], is[e.NewStart-1:][:e.NewLines]
		oldLine, newLine, where := h.OldStart, h.NewStart, ""
		if len(removed) > 0 {
			oldLine, where = removed[0].at.Start, cellName(" was in", removed[0])
		}
		if len(added) > 0 {
			newLine, where = added[0].at.Start, cellName("", added[0])
		}
		fmt.Fprintf(&b, "@@ -%d,%d +%d,%d @@%s\n", oldLine, len(removed), newLine, len(added), where)
		write("-", removed)
		write("+", added)
		for i := range min(len(removed), len(added), keepHead) {
			b.WriteString(firstDifference(removed[i], added[i]))
		}
	}
	return b.String()
}

func cellName(lead string, r row) string {
	if r.cell == 0 {
		return ""
	}
	return fmt.Sprintf("%s cell %d", lead, r.cell)
}

func wholes(rows []row) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = r.whole
	}
	return out
}

// firstDifference shows where two rows part, since that may be in what is cut from them.
func firstDifference(old, now row) string {
	if len(old.cuts) == 0 || len(now.cuts) == 0 {
		return ""
	}
	at := 0
	for at < min(len(old.whole), len(now.whole)) && old.whole[at] == now.whole[at] {
		at++
	}
	near := func(s string) string { return s[max(0, at-sample):min(len(s), at+sample)] }
	return fmt.Sprintf("\\ They first differ at byte %d: %q became %q\n", at+1, near(old.whole), near(now.whole))
}
