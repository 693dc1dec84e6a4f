package source

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func apply(before, after []string, hs []Hunk) []string {
	var out []string
	at := 0
	for _, h := range hs {
		out = append(out, before[at:h.OldStart-1]...)
		out = append(out, after[h.NewStart-1:h.newEnd()-1]...)
		at = h.oldEnd() - 1
	}
	return append(out, before[at:]...)
}

func edits(hs []Hunk) int {
	n := 0
	for _, h := range hs {
		n += h.OldLines + h.NewLines
	}
	return n
}

// fewestEdits is the textbook quadratic answer.
func fewestEdits(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, line := range a {
		next := make([]int, len(b)+1)
		for j := range b {
			if next[j+1] = max(next[j], row[j+1]); line == b[j] {
				next[j+1] = row[j] + 1
			}
		}
		row = next
	}
	return len(a) + len(b) - 2*row[len(b)]
}

func edited(rng *rand.Rand, lines []string, times int) []string {
	lines = slices.Clone(lines)
	for range times {
		at := rng.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+rng.IntN(3), len(lines)), randomCode(rng, rng.IntN(3))...)
	}
	return lines
}

func distinct(prefix string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprint(prefix, i)
	}
	return lines
}

func TestDiffIsRightAndMinimal(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) error {
		before := randomCode(rng, rng.IntN(40))
		after := edited(rng, before, rng.IntN(30))
		if hs := Diff(before, after); !slices.Equal(apply(before, after, hs), after) || edits(hs) != fewestEdits(before, after) {
			return fmt.Errorf("Diff(%q, %q) = %v", before, after, hs)
		}
		return nil
	})
}

func TestLargeDiffsStayNearMinimal(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	code, a, b := randomCode(rng, 3000), distinct("a", 1200), distinct("b", 1800)
	for name, texts := range map[string][2][]string{
		"many edits":  {code, edited(rng, code, 1500)},
		"unrelated":   {code, randomCode(rng, 2500)},
		"moved block": {slices.Concat(a, b), slices.Concat(b, a)},
		"disjoint":    {a, b},
	} {
		hs := Diff(texts[0], texts[1])
		if !slices.Equal(apply(texts[0], texts[1], hs), texts[1]) {
			t.Errorf("%s: the hunks do not give the new text", name)
		}
		if got, least := edits(hs), fewestEdits(texts[0], texts[1]); got > least*11/10 {
			t.Errorf("%s: %d edits where %d do", name, got, least)
		}
	}
}

func TestChangedCountsIndentation(t *testing.T) {
	if got := Changed(Diff([]string{"if x:", "  a", "  b"}, []string{"if x:", "  a", "b", "c"})); got != 2 {
		t.Errorf("Changed = %d, want 2", got)
	}
}

func TestFollow(t *testing.T) {
	for _, tc := range []struct {
		after   string
		want    Range
		touched bool
	}{
		{"a b c d e", Range{2, 4}, false},
		{"a X b c d X e", Range{3, 5}, false},
		{"b c d", Range{1, 3}, false},
		{"a b X c d e", Range{2, 5}, true},
		{"a X Y Z W e", Range{2, 5}, true},
		{"a c e", Range{2, 2}, true},
		{"a", Range{1, 1}, true},
		{"", Range{1, 1}, true},
	} {
		hs := Diff(strings.Fields("a b c d e"), strings.Fields(tc.after))
		if got, touched := Follow(hs, Range{2, 4}); got != tc.want || touched != tc.touched {
			t.Errorf("b c d in %q: got %v, %v; want %v, %v", tc.after, got, touched, tc.want, tc.touched)
		}
	}
}

func TestFollowKeepsUntouchedText(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) error {
		before := randomCode(rng, 1+rng.IntN(30))
		after, r := edited(rng, before, rng.IntN(5)), randomRange(rng, len(before))
		moved, touched := Follow(Diff(before, after), r)
		if moved != moved.Clamp(len(after)) || !touched && !slices.Equal(in(before, r), in(after, moved)) {
			return fmt.Errorf("%v of %q went to %v of %q", r, before, moved, after)
		}
		return nil
	})
}

func TestUnified(t *testing.T) {
	before, after := strings.Fields("a b c d e f g h i"), strings.Fields("A b c e f g h i j")
	want := "--- a/x\n+++ b/y\n@@ -1,5 +1,4 @@\n-a\n+A\n b\n c\n-d\n e\n@@ -9,1 +8,2 @@\n i\n+j\n"
	if got := Unified("x", "y", before, after, Diff(before, after), 1); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	want = "--- /dev/null\n+++ \"b/x\\ny\"\n@@ -0,0 +1,1 @@\n+A\n"
	if got := Unified("", "x\ny", nil, after[:1], Diff(nil, after[:1]), 3); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func BenchmarkDiff(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	code := randomCode(rng, 100_000)
	for name, after := range map[string][]string{
		"edited": edited(rng, code, 200), "shuffled": randomCode(rng, len(code)), "disjoint": distinct("x", len(code)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Diff(code, after)
			}
		})
	}
}
