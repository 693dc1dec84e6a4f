package source

import (
	"cmp"
	"slices"
)

// A Range is the lines from Start to End. The zero Range holds no line.
type Range struct{ Start, End int }

// Len returns the number of lines in r.
func (r Range) Len() int {
	if r.End < max(r.Start, 1) {
		return 0
	}
	return r.End - max(r.Start, 1) + 1
}

// Overlaps reports whether r and o share a line.
func (r Range) Overlaps(o Range) bool {
	return Range{max(r.Start, o.Start), min(r.End, o.End)}.Len() > 0
}

// Contains reports whether line is in r.
func (r Range) Contains(line int) bool { return r.Overlaps(Range{line, line}) }

// Clamp returns the range nearest to r that lies in a text of n lines. It holds
// at least one line: line 1, when the text is empty.
func (r Range) Clamp(n int) Range {
	start := max(min(r.Start, n), 1)
	return Range{start, max(min(r.End, n), start)}
}

// distance is how many lines apart r and o are; 0 when they overlap.
func (r Range) distance(o Range) int { return max(r.Start-o.End, o.Start-r.End, 0) }

// Merge returns the lines of rs as sorted ranges that neither overlap nor touch.
func Merge(rs []Range) []Range {
	var out []Range
	for _, r := range slices.SortedFunc(slices.Values(rs), func(a, b Range) int { return cmp.Compare(a.Start, b.Start) }) {
		switch last := len(out) - 1; {
		case r.Len() == 0:
		case last >= 0 && max(r.Start, 1)-1 <= out[last].End:
			out[last].End = max(out[last].End, r.End)
		default:
			out = append(out, Range{max(r.Start, 1), r.End})
		}
	}
	return out
}
