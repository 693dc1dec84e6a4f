package match

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unicode"
)

// A term is the hash of a word's stem.
type term uint64

var termSeed = maphash.MakeSeed()

// stemLetters is how much of a word is kept, so that "retried" meets "retries".
const stemLetters = 5

var filler = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`
		all also an and any are as at be been being both but by can did do does each every for from
		had has have if in into is it its no not of on only or so such than that the their them then
		there these they this those to was were what when which while who will with would`) {
		words[word] = true
	}
	return words
}()

// terms returns the distinct terms of text, in the order they first appear. Text
// with no word that counts is one term, so that it is at least like itself.
func terms(text string) []term {
	var found []term
	seen := map[term]bool{}
	for _, word := range words(text) {
		word = strings.ToLower(word)
		if filler[word] || len(word) == 1 && word[0] > '9' {
			continue
		}
		if t := term(maphash.String(termSeed, stem(word))); !seen[t] {
			seen[t] = true
			found = append(found, t)
		}
	}
	text = strings.TrimSpace(text)
	if found == nil && text != "" {
		return []term{term(maphash.String(termSeed, strings.ToLower(text)))}
	}
	return found
}

// words splits text at all but letters and digits, and inside camelCase. Each
// Chinese or Japanese ideograph is a word, as those scripts leave no spaces.
func words(text string) []string {
	var found []string
	start, previous := 0, ' '
	for i, r := range text {
		if !inWord(r) || !inWord(previous) || unicode.IsLower(previous) && unicode.IsUpper(r) || ideograph(r) || ideograph(previous) {
			if inWord(previous) {
				found = append(found, text[start:i])
			}
			start = i
		}
		previous = r
	}
	if inWord(previous) {
		found = append(found, text[start:])
	}
	return found
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func ideograph(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }

func stem(word string) string {
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 {
			word = root
			break
		}
	}
	letters := 0
	for i := range word {
		letters++
		if letters > stemLetters {
			return word[:i]
		}
	}
	return word
}

// A vector counts terms. Counts are whole numbers, so that a cosine does not
// depend on the order in which the hashes happen to sort.
type vector struct {
	terms  []term // sorted
	counts []int
	length float64
}

func newVector(lists ...[]term) vector {
	all := slices.Concat(lists...)
	slices.Sort(all)
	var v vector
	for i, t := range all {
		if i == 0 || t != all[i-1] {
			v.terms, v.counts = append(v.terms, t), append(v.counts, 0)
		}
		v.counts[len(v.counts)-1]++
	}
	v.length = math.Sqrt(float64(v.dot(v)))
	return v
}

func (v vector) has(t term) bool {
	_, found := slices.BinarySearch(v.terms, t)
	return found
}

func (v vector) dot(w vector) int {
	sum := 0
	for i, j := 0, 0; i < len(v.terms) && j < len(w.terms); {
		switch {
		case v.terms[i] < w.terms[j]:
			i++
		case v.terms[i] > w.terms[j]:
			j++
		default:
			sum += v.counts[i] * w.counts[j]
			i, j = i+1, j+1
		}
	}
	return sum
}

// cosine is 0 for vectors that share no term and 1 for equal ones.
func (v vector) cosine(w vector) float64 {
	if v.length == 0 || w.length == 0 {
		return 0
	}
	return float64(v.dot(w)) / (v.length * w.length)
}
