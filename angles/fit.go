package angles

import (
	"iter"
	"strings"
	"sync"
)

// Fit says, by angle name, how strongly some code calls for an angle: from 0,
// no sign, to 1. A nil Fit is valid and leaves the angles in their usual order.
type Fit map[string]float64

// A fit of 1 takes both variety and density, so that neither one much-used
// name nor the sheer size of a batch passes for a strong sign.
const (
	fullVariety = 5    // different hints
	fullDensity = 0.04 // hints a line
	fewestLines = 200  // shorter code is measured as if it were this long
)

// hinted gives for each hint the places in the table of the angles that list it.
var hinted = sync.OnceValue(func() map[string][]int {
	index := map[string][]int{}
	for i, e := range table {
		for hint := range strings.FieldsSeq(e.hints) {
			index[hint] = append(index[hint], i)
		}
	}
	return index
})

// FitOf measures the fit of the built-in angles to files, each given as its lines.
func FitOf(files ...[]string) Fit {
	index, seen, lines := hinted(), map[string]int{}, 0
	for _, file := range files {
		lines += len(file)
		for word := range words(file) {
			if index[string(word)] != nil {
				seen[string(word)]++
			}
		}
	}
	variety, hits := make([]float64, len(table)), make([]float64, len(table))
	for hint, n := range seen {
		for _, i := range index[hint] {
			variety[i]++
			hits[i] += float64(n)
		}
	}
	fit := Fit{}
	for i, e := range table {
		if hits[i] > 0 {
			density := hits[i] / float64(max(lines, fewestLines))
			fit[e.name] = min(variety[i]/fullVariety, 1) * min(density/fullDensity, 1)
		}
	}
	return fit
}

// words yields the runs of ASCII letters in lower case, cutting camelCase apart.
// Each is valid only until the next.
func words(lines []string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var word []byte
		for _, line := range lines {
			for i := 0; i < len(line); {
				word = word[:0]
				// In "SQLQuery" the last capital starts the next word.
				for ; isUpper(line, i) && (len(word) == 0 || !isLower(line, i+1)); i++ {
					word = append(word, line[i]-'A'+'a')
				}
				for ; isLower(line, i); i++ {
					word = append(word, line[i])
				}
				if len(word) == 0 {
					i++
				} else if !yield(word) {
					return
				}
			}
		}
	}
}

func isUpper(s string, i int) bool { return i < len(s) && 'A' <= s[i] && s[i] <= 'Z' }
func isLower(s string, i int) bool { return i < len(s) && 'a' <= s[i] && s[i] <= 'z' }

// ranks returns, by name, how much each built-in angle is worth running.
func (f Fit) ranks() map[string]float64 {
	rank := make(map[string]float64, len(table))
	for _, e := range table {
		rank[e.name] = e.weight + f[e.name]
	}
	return rank
}
