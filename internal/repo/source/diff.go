package source

import (
	"slices"
	"sort"
)

// maxEdits bounds one exact search, whose time and memory grow with its square.
const maxEdits = 1000

// Diff returns the changes that turn before into after, in order. Lines compare
// exactly, indentation included. The result is minimal unless more than a
// thousand edits concern lines that both texts have; then it is close to it.
func Diff(before, after []string) []Hunk {
	head, tail := 0, 0
	shorter := min(len(before), len(after))
	for head < shorter && before[head] == after[head] {
		head++
	}
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	before, after = before[head:len(before)-tail], after[head:len(after)-tail]

	ids := make(map[string]int, len(before))
	a, b := tokens(before, ids), tokens(after, ids)
	a, b = shared(a, b, len(ids)), shared(b, a, len(ids))
	kept := append(common(a, b), pair{len(before), len(after)})

	var hunks []Hunk
	var next pair
	for _, p := range kept {
		if p != next {
			hunks = append(hunks, Hunk{head + next.a + 1, p.a - next.a, head + next.b + 1, p.b - next.b})
		}
		next = pair{p.a + 1, p.b + 1}
	}
	return hunks
}

// A token is a line: equal lines have equal ids.
type token struct{ id, index int }

// A pair holds the positions of one line in two texts.
type pair struct{ a, b int }

func tokens(lines []string, ids map[string]int) []token {
	out := make([]token, len(lines))
	for i, line := range lines {
		id, ok := ids[line]
		if !ok {
			id = len(ids)
			ids[line] = id
		}
		out[i] = token{id, i}
	}
	return out
}

// shared returns the tokens of a that b has too. The rest cannot be kept, and
// leaving them out makes unrelated texts cheap to compare.
func shared(a, b []token, ids int) []token {
	inB := make([]bool, ids)
	for _, t := range b {
		inB[t.id] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(t token) bool { return !inB[t.id] })
}

// common returns the lines to keep. When one search cannot cross the texts, they
// are cut at their unique lines and each stretch is searched on its own.
func common(a, b []token) []pair {
	kept, reached := search(a, b)
	if reached == (pair{len(a), len(b)}) {
		return kept
	}
	kept = nil
	var from pair
	for _, p := range anchors(a, b) {
		kept = append(kept, walk(a[from.a:p.a], b[from.b:p.b])...)
		kept = append(kept, pair{a[p.a].index, b[p.b].index})
		from = pair{p.a + 1, p.b + 1}
	}
	return append(kept, walk(a[from.a:], b[from.b:])...)
}

// walk searches again from wherever the last search stopped.
func walk(a, b []token) []pair {
	var kept []pair
	for len(a) > 0 && len(b) > 0 {
		more, reached := search(a, b)
		kept = append(kept, more...)
		a, b = a[reached.a:], b[reached.b:]
	}
	return kept
}

// search is Myers' algorithm. It returns the lines kept on the path that gets
// furthest with maxEdits edits, and the positions that path reached.
func search(a, b []token) (kept []pair, reached pair) {
	// rows[d][i] is how far into a a path gets with i deletions and d-i
	// insertions, or -1 when there is no such path.
	var rows [][]int32
	enter := func(d, i int) (x, from int) {
		if d == 0 {
			return 0, 0
		}
		x = -1
		if i < d && int(rows[d-1][i])-(2*i-d) <= len(b) {
			x, from = int(rows[d-1][i]), i
		}
		if i > 0 {
			if left := int(rows[d-1][i-1]); left >= max(x, 0) && left < len(a) {
				x, from = left+1, i-1
			}
		}
		return x, from
	}
	var bestD, bestI int
	for d := 0; d <= maxEdits && (d == 0 || reached != pair{len(a), len(b)}); d++ {
		rows = append(rows, make([]int32, d+1))
		for i := range d + 1 {
			x, _ := enter(d, i)
			if x >= 0 {
				y := x - (2*i - d)
				for x < len(a) && y < len(b) && a[x].id == b[y].id {
					x, y = x+1, y+1
				}
				if x+y > reached.a+reached.b {
					reached, bestD, bestI = pair{x, y}, d, i
				}
			}
			rows[d][i] = int32(x)
		}
	}
	for d, i := bestD, bestI; d >= 0; d-- {
		start, from := enter(d, i)
		for x := int(rows[d][i]) - 1; x >= start; x-- {
			kept = append(kept, pair{a[x].index, b[x-(2*i-d)].index})
		}
		i = from
	}
	slices.Reverse(kept)
	return kept, reached
}

// anchors returns the longest series of lines that stand once in a, once in b,
// and in the same order in both.
func anchors(a, b []token) []pair {
	inA, inB := unique(a), unique(b)
	type link struct {
		pair
		previous *link
	}
	var ends []*link // ends[n] closes the best series of n+1 lines
	for i, t := range a {
		j, ok := inB[t.id]
		if !ok || j < 0 || inA[t.id] < 0 {
			continue
		}
		l := &link{pair: pair{i, j}}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].b > j })
		if n > 0 {
			l.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = l
	}
	series := make([]pair, len(ends))
	if n := len(ends) - 1; n >= 0 {
		for l := ends[n]; l != nil; l, n = l.previous, n-1 {
			series[n] = l.pair
		}
	}
	return series
}

// unique maps each id to its position, or to -1 when it stands more than once.
func unique(ts []token) map[int]int {
	at := make(map[int]int, len(ts))
	for i, t := range ts {
		if _, seen := at[t.id]; seen {
			i = -1
		}
		at[t.id] = i
	}
	return at
}
