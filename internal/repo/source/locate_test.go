package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const quotedGo = `func pay(id string, items ...Item) error {
	total := sum(items) // in cents
	if err := charge(id,
		total); err != nil {
		return err
	}
	// Tell the shop.
	notify("http://shop", id)
	log(items)
	return err
}`

func TestLocate(t *testing.T) {
	lines := Lines([]byte(quotedGo))
	for want, snippets := range map[Range][]string{
		{2, 2}: {"total:=sum(items)", "`total := sum(items)`", "```go\ntotal := sum(items)\n```", "pay.go:2: total := sum(items)", "total := sum(items) // BUG: overflows", "-\ttotal := sum(items)"},
		{2, 4}: {"total := sum(items)\r\nif err := charge(id, total); err != nil {"},
		{3, 5}: {"if err := charge(...); err != nil { return err"},
		{3, 6}: {"if err := charge(id, total); err != nil { ... }"},
		{2, 8}: {"total := sum(items)\n...\nnotify(", "total := sum(items)\n\t// ... checks ...\nnotify(", "2 | total := sum(items)\n  …\n8 | notify("},
		{6, 8}: {"}\nnotify(\"http://shop\", id) // <-- here"},
		{8, 9}: {"@@ -8,2 +8,2 @@\n notify(\"http://shop\", id)\n-\told()\n+\tlog(items)", "+8 | notify(\"http://shop\", id)\n+9 | log(items)"},
		{}: {"", " \n", "...", "// made up", "// made up\n}", "total := sum(item)", "otal := sum(items)", "return er", "log(items...)",
			"log(items)\nnotify(", "log(items)\n...\nnotify(", "total := sum(items)\nlog(items)", "total := sum(items)\n...\nrefund(id)",
			"log(items)\n+refund(id)", `notify("http://bank", id)`, "refund(id) // in cents"},
	} {
		for _, snippet := range snippets {
			if got, ok := Locate(lines, snippet, Range{1, 1}); got != want || ok != (want != Range{}) {
				t.Errorf("Locate(%q) = %v, %v; want %v", snippet, got, ok, want)
			}
		}
	}
}

func TestLocatePicksTheNearestCopy(t *testing.T) {
	for cited, want := range map[Range]int{{1, 1}: 5, {9, 9}: 10, {6, 11}: 10, {4, 9}: 5, {500, 600}: 10} {
		if got, _ := Locate(Lines([]byte(quotedGo)), "return err", cited); got != (Range{want, want}) {
			t.Errorf("cited %v: got %v, want line %d", cited, got, want)
		}
	}
}

func TestLocateDoesNotTakeDivisionForAComment(t *testing.T) {
	lines := []string{"def mean(total, n):", "    return total // n"}
	if got, ok := Locate(lines, "return total // count", Range{2, 2}); ok {
		t.Errorf("invented code found at %v", got)
	}
	if _, ok := Locate(lines, "return total // n  # n may be 0", Range{2, 2}); !ok {
		t.Error("an added comment hid real code")
	}
}

func TestLocateFindsAnyExcerpt(t *testing.T) {
	styles := []string{"%[2]s", "    %[2]s  ", "%d | %s", "%4d\t%s", "%d: %s", "%6d→%s", "L%d %s", "+%[2]s", "+%d | %s", "%d | +%s"}
	forSeeds(t, func(rng *rand.Rand) error {
		lines := randomCode(rng, 1+rng.IntN(30))
		r, style := randomRange(rng, len(lines)), styles[rng.IntN(len(styles))]
		var snippet strings.Builder
		for i, line := range in(lines, r) {
			fmt.Fprintf(&snippet, style+"\n", r.Start+i, strings.TrimSpace(line))
		}
		saysSomething := strings.Trim(strings.Join(in(lines, r), ""), ".\t") != ""
		if got, ok := Locate(lines, snippet.String(), r); saysSomething && (!ok || !got.Overlaps(r)) {
			return fmt.Errorf("Locate(%q) = %v, %v; want %v", &snippet, got, ok, r)
		}
		return nil
	})
}
