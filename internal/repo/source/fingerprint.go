package source

import (
	"fmt"
	"iter"
	"slices"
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

// Find returns the lines with the given fingerprint that start nearest to line
// near. The range starts and ends on a line that is not blank.
func Find(lines []string, fingerprint string, near int) (Range, bool) {
	at := Range{near, near}.Clamp(len(lines))
	var best Range
	nearest := -1
	for r := range copies(lines, fingerprint) {
		// The fingerprinted range may have begun on the blank lines above.
		start := Range{r.Start, r.Start}
		for start.Start > 1 && strings.TrimSpace(lines[start.Start-2]) == "" {
			start.Start--
		}
		if d := start.distance(at); nearest < 0 || d < nearest {
			best, nearest = r, d
		}
	}
	return best, nearest >= 0
}

// Count returns how many places in lines have the given fingerprint.
func Count(lines []string, fingerprint string) int {
	return len(slices.Collect(copies(lines, fingerprint)))
}

// copies slides a window of the fingerprint's size over the lines.
func copies(lines []string, fingerprint string) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		count, digits, _ := strings.Cut(fingerprint, "-")
		size, sizeErr := strconv.Atoi(count)
		want, sumErr := strconv.ParseUint(digits, 16, 64)
		if sizeErr != nil || sumErr != nil || size < 1 {
			return
		}
		hashed := hashLines(lines)
		sum, leaving := uint64(0), uint64(1)
		for i, l := range hashed {
			sum = sum*windowBase + l.hash
			if i < size {
				leaving *= windowBase
			} else {
				sum -= leaving * hashed[i-size].hash
			}
			if i >= size-1 && sum == want && !yield(Range{hashed[i-size+1].number, l.number}) {
				return
			}
		}
	}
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
