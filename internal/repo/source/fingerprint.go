package source

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode"
)

// Fingerprints are saved in state files, so these numbers must never change.
const (
	lineSeed   = 0xcbf29ce484222325
	linePrime  = 0x100000001b3
	windowBase = 0x9e3779b97f4a7c15
)

// Fingerprint returns a short fingerprint of the lines in r, blind to white space and
// blank lines. It is "" when they are all blank, and that is found nowhere.
func Fingerprint(lines []string, r Range) string {
	if len(lines) == 0 {
		return ""
	}
	r = r.Clamp(len(lines))
	var sum uint64
	hashed := hashLines(lines[r.Start-1 : r.End])
	if len(hashed) == 0 {
		return ""
	}
	for _, l := range hashed {
		sum = sum*windowBase + l.hash
	}
	return fmt.Sprintf("%d-%016x", len(hashed), sum)
}

// Find is [Text.Find] for a text that is asked once.
func Find(lines []string, fingerprint string, near int) (Range, bool) {
	return NewText(lines).Find(fingerprint, near)
}

// Find returns the lines with the given fingerprint that start nearest to line
// near. The range starts and ends on a line that is not blank.
func (t *Text) Find(fingerprint string, near int) (Range, bool) {
	w, size, starts := t.copies(fingerprint)
	at := Range{near, near}.Clamp(len(t.Lines))
	next := sort.Search(len(starts), func(i int) bool { return w.lines[starts[i]].number >= at.Start })
	var best Range
	nearest := -1
	for _, i := range starts[max(next-1, 0):min(next+1, len(starts))] {
		// The fingerprinted range may have begun on the blank lines above.
		start := Range{1, w.lines[i].number}
		if i > 0 {
			start.Start = w.lines[i-1].number + 1
		}
		if d := start.distance(at); nearest < 0 || d < nearest {
			best, nearest = Range{start.End, w.lines[int(i)+size-1].number}, d
		}
	}
	return best, nearest >= 0
}

// FindAll returns every place that has the given fingerprint, in order.
func (t *Text) FindAll(fingerprint string) (all []Range) {
	w, size, starts := t.copies(fingerprint)
	for _, i := range starts {
		all = append(all, Range{w.lines[i].number, w.lines[int(i)+size-1].number})
	}
	return all
}

// Count returns how many places have the given fingerprint.
func (t *Text) Count(fingerprint string) int {
	_, _, starts := t.copies(fingerprint)
	return len(starts)
}

// copies returns where the windows with a fingerprint start, in order.
func (t *Text) copies(fingerprint string) (w *windows, size int, starts []int32) {
	size, sum, ok := parseFingerprint(fingerprint)
	if !ok {
		return nil, 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	w = t.hashed()
	return w, size, w.find(size, sum)
}

func (t *Text) hashed() *windows {
	if t.windows == nil {
		t.windows = newWindows(t.Lines)
	}
	return t.windows
}

func parseFingerprint(fingerprint string) (size int, sum uint64, ok bool) {
	count, digits, _ := strings.Cut(fingerprint, "-")
	size, sizeErr := strconv.Atoi(count)
	sum, sumErr := strconv.ParseUint(digits, 16, 64)
	return size, sum, sizeErr == nil && sumErr == nil && size > 0
}

// Fingerprints is a set of them, by size and sum, to be looked for all at once.
type Fingerprints map[int]map[uint64]string

// Add puts a fingerprint into the set.
func (set Fingerprints) Add(fingerprint string) {
	if size, sum, ok := parseFingerprint(fingerprint); ok {
		if set[size] == nil {
			set[size] = map[uint64]string{}
		}
		set[size][sum] = fingerprint
	}
}

// Holds returns those of a set of fingerprints that stand in the text.
func (t *Text) Holds(set Fingerprints) map[string]bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	w, held := t.hashed(), map[string]bool{}
	for size, sums := range set {
		for _, sum := range w.all(size) {
			if fingerprint, ok := sums[sum]; ok {
				held[fingerprint] = true
			}
		}
	}
	return held
}

type hashedLine struct {
	number int
	hash   uint64
}

// hashLines hashes every line that is not blank, leaving out its white space.
func hashLines(lines []string) []hashedLine {
	out := make([]hashedLine, 0, len(lines))
	for i, line := range lines {
		hash, blank := uint64(lineSeed), true
		for at, c := range line {
			if c == unicode.ReplacementChar {
				c = -rune(line[at]) // keeps the letters of other encodings apart
			}
			if !unicode.IsSpace(c) {
				hash, blank = (hash^uint64(c))*linePrime, false
			}
		}
		if !blank {
			out = append(out, hashedLine{i + 1, hash ^ hash>>32})
		}
	}
	return out
}
