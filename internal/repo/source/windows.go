package source

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// windows finds runs of lines by the sum that a fingerprint gives them.
type windows struct {
	lines  []hashedLine
	sums   []uint64 // sums[i] is that of the first i lines
	powers []uint64 // of windowBase

	scans  map[int]int     // by size
	sorted map[int][]int32 // by size: where each window starts, in the order of their sums and then of the text
}

func newWindows(text []string) *windows {
	lines := hashLines(text)
	w := &windows{
		lines: lines, sums: make([]uint64, len(lines)+1), powers: make([]uint64, len(lines)+1),
		scans: map[int]int{}, sorted: map[int][]int32{},
	}
	w.powers[0] = 1
	for i, l := range lines {
		w.sums[i+1], w.powers[i+1] = w.sums[i]*windowBase+l.hash, w.powers[i]*windowBase
	}
	return w
}

func (w *windows) sum(start int32, size int) uint64 {
	return w.sums[int(start)+size] - w.sums[start]*w.powers[size]
}

// all yields the start and the sum of each window of a size.
func (w *windows) all(size int) iter.Seq2[int32, uint64] {
	return func(yield func(int32, uint64) bool) {
		for start := int32(0); int(start) <= len(w.lines)-size; start++ {
			if !yield(start, w.sum(start, size)) {
				return
			}
		}
	}
}

// find returns the starts of the windows with a size and a sum, in order. The caller must not change them.
func (w *windows) find(size int, want uint64) (starts []int32) {
	if w.scans[size] < scansBeforeIndex {
		w.scans[size]++
		for start, sum := range w.all(size) {
			if sum == want {
				starts = append(starts, start)
			}
		}
		return starts
	}
	starts, known := w.sorted[size]
	if !known {
		for start := range w.all(size) {
			starts = append(starts, start)
		}
		slices.SortFunc(starts, func(a, b int32) int { return cmp.Or(cmp.Compare(w.sum(a, size), w.sum(b, size)), cmp.Compare(a, b)) })
		w.sorted[size] = starts
	}
	starts = starts[sort.Search(len(starts), func(i int) bool { return w.sum(starts[i], size) >= want }):]
	return starts[:sort.Search(len(starts), func(i int) bool { return w.sum(starts[i], size) > want })]
}
