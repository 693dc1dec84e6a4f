package source

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// forSeeds runs a property on many inputs, the same ones every time.
func forSeeds(t *testing.T, property func(rng *rand.Rand) error) {
	t.Helper()
	for seed := range uint64(500) {
		if err := property(rand.New(rand.NewPCG(seed, 1))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// randomCode draws from few lines, so that they repeat, and from ones that look like quoting.
func randomCode(rng *rand.Rand, n int) []string {
	pool := []string{"", "func f() {", "\tx := g(a...)", "\treturn x // why", "}", "- item", "+ 1", "\t12: \"a\",", "\t...", "\tnaïve = \"é\"", "# note"}
	lines := make([]string, n)
	for i := range lines {
		if lines[i] = pool[rng.IntN(len(pool))]; rng.IntN(4) == 0 {
			lines[i] = fmt.Sprintf("\tv%d()", rng.IntN(50))
		}
	}
	return lines
}

func randomRange(rng *rand.Rand, n int) Range {
	start := 1 + rng.IntN(n)
	return Range{start, start + rng.IntN(n-start+1)}
}

func in(lines []string, r Range) []string { return lines[r.Start-1 : r.End] }

func TestLinesAreTheSameHoweverAFileIsSaved(t *testing.T) {
	for _, data := range []string{
		"a\n\né\n", "a\n\né", "a\r\n\r\né\r\n", "\ufeffa\r\r\n\né",
		"\xff\xfea\x00\r\x00\n\x00\n\x00\xe9\x00", "\xfe\xff\x00a\x00\n\x00\n\x00\xe9",
	} {
		if got := Lines([]byte(data)); !slices.Equal(got, []string{"a", "", "é"}) {
			t.Errorf("Lines(%q) = %q", data, got)
		}
	}
	if got := Lines([]byte("\xfe\xff\x00a\x00")); !slices.Equal(got, []string{"a\ufffd"}) {
		t.Errorf("UTF-16 that ends in half a character gives %q", got)
	}
	if got := Lines([]byte("\ufeff")); got != nil {
		t.Errorf("a byte order mark alone gives %q", got)
	}
}

func TestRanges(t *testing.T) {
	got := Merge([]Range{{9, 9}, {1, 3}, {}, {4, 5}, {2, 2}, {8, 7}, {9, 12}})
	if want := []Range{{1, 5}, {9, 12}}; !slices.Equal(got, want) {
		t.Errorf("Merge = %v, want %v", got, want)
	}
	r := Range{2, 4}
	if r.Len() != 3 || !r.Contains(4) || r.Contains(5) || !r.Overlaps(Range{4, 9}) || r.Overlaps(Range{5, 9}) {
		t.Errorf("%v does not hold exactly lines 2 to 4", r)
	}
	if zero := (Range{}); zero.Len() != 0 || zero.Overlaps(zero) {
		t.Error("the zero range holds a line")
	}
	if got := Numbered([]string{"a", "b", "c"}, Range{2, 9}); got != "2 | b\n3 | c\n" {
		t.Errorf("Numbered = %q", got)
	}
}

func TestFingerprint(t *testing.T) {
	lines := []string{"a := 1", "b()", "other", "  a:=1", "", "\tb( )", "b()", "a := 1"}
	p := Fingerprint(lines, Range{1, 2})
	if p != "2-f20cd4d67caaa2b1" {
		t.Errorf("Fingerprint = %q: saved ones would no longer be found", p)
	}
	if got, ok := Find(lines, p, 5); !ok || got != (Range{4, 6}) || NewText(lines).Count(p) != 2 {
		t.Errorf("Find = %v, %v; Count = %d", got, ok, NewText(lines).Count(p))
	}
	for _, absent := range []string{"", "x", "0-0", "-1-0", "99999999999-1", Fingerprint([]string{"a := 2", "b()"}, Range{1, 2})} {
		if got, ok := Find(lines, absent, 1); ok {
			t.Errorf("Find(%q) = %v", absent, got)
		}
	}
}

func TestFindReturnsTheFingerprintedLines(t *testing.T) {
	forSeeds(t, func(rng *rand.Rand) error {
		lines := randomCode(rng, 1+rng.IntN(30))
		r := randomRange(rng, len(lines))
		p := Fingerprint(lines, r)
		got, ok := Find(lines, p, r.Start)
		if ok != (p != "") || ok && (got.Start < r.Start || got.End > r.End || Fingerprint(lines, got) != p) {
			return fmt.Errorf("Find(Fingerprint(%v)) = %v, %v in %q", r, got, ok, lines)
		}
		return nil
	})
}

func FuzzAnyTextAndRange(f *testing.F) {
	f.Add("", "", 0, 0)
	f.Add("func f() {\n\t`\n}", "1 | ...\n-f(", math.MinInt, math.MaxInt)
	f.Add("\xff\xfea", "\x00…", 5, -5)
	f.Add("}\n/*\n'", "// x", math.MaxInt, math.MaxInt)
	f.Fuzz(func(t *testing.T, text, snippet string, start, end int) {
		// Bytes that are not UTF-8 may look like a second byte order mark.
		if once := Normalize([]byte(text)); utf8.Valid(once) && !bytes.Equal(Normalize(once), once) {
			t.Errorf("normalising %q twice differs from once", text)
		}
		lines, other, r := Lines([]byte(text)), strings.Split(snippet, "\n"), Range{start, end}
		results := append(Split("a.go", lines, r, start, end, start), Block("a.go", lines, r), Block("a.py", lines, r))
		if got, ok := Locate(lines, snippet, r); ok {
			results = append(results, got)
		}
		if got, ok := Find(lines, Fingerprint(lines, r), start); ok {
			results = append(results, got)
		}
		for _, got := range results {
			if got != got.Clamp(len(lines)) {
				t.Errorf("%v is outside %d lines", got, len(lines))
			}
		}
		hs := Diff(lines, other)
		if !slices.Equal(apply(lines, other, hs), other) || (Unified("a", "b", lines, other, hs, end) == "") != (hs == nil) {
			t.Errorf("wrong hunks %v", hs)
		}
	})
}
