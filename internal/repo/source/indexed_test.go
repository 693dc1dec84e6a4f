package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestATextAnswersAlikeOnceItIsIndexed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, 400)
	for i := range lines {
		if random.IntN(5) > 0 {
			lines[i] = fmt.Sprintf("%stotal = load(%d) # %d", strings.Repeat(" ", random.IntN(3)), random.IntN(9), random.IntN(2))
		}
	}
	ranges := []Range{{1, 100}, {120, 121}, {200, 400}}
	text, passages := NewText(lines), NewPassages(lines, ranges)
	for range 1000 {
		start, near := 1+random.IntN(len(lines)-3), random.IntN(len(lines))
		r := Range{start, start + random.IntN(3)}
		sum, snippet := Fingerprint(lines, r), strings.Join(lines[r.Start-1:r.End], "\n")
		same := func(what string, got, want any) {
			if got != want {
				t.Fatalf("%s of %v near %d: %v, want %v", what, r, near, got, want)
			}
		}
		same("Find", fmt.Sprint(text.Find(sum, near)), fmt.Sprint(Find(lines, sum, near)))
		same("Count", text.Count(sum), NewText(lines).Count(sum))
		same("Block", text.Block("a.py", r), Block("a.py", lines, r))
		same("Locate", fmt.Sprint(text.Locate(NewQuote(snippet), Range{near, near})), fmt.Sprint(Locate(lines, snippet, Range{near, near})))
		var want Range
		for _, p := range ranges {
			if in, ok := Locate(lines[p.Start-1:p.End], snippet, Range{1, 1}); ok {
				want = Range{p.Start + in.Start - 1, p.Start + in.End - 1}
				break
			}
		}
		got, _ := passages.Locate(NewQuote(snippet))
		same("the passage", got, want)
	}
}
