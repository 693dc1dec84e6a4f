package source

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A Quote is a snippet made ready to be looked for. Each of its forms is pieces that must stand in order.
type Quote struct {
	snippet string
	exact   [][]string
	gapped  func() [][]string // cut at its gaps and masks
	slashed func() [][]string // also without comments, where "//" starts one
	divided func() [][]string // and where it is division
	keys    func() []string   // wherever the quote stands, one of these does
}

// NewQuote returns the quote of a snippet.
func NewQuote(snippet string) *Quote {
	var quoted [][]string
	if strings.Trim(snippet, ".… \t\r\n") != "" { // dots alone quote nothing, though the code may have some
		quoted = readings(snippet)
	}
	forms := func(form func(lines []string) []string) func() [][]string {
		return sync.OnceValue(func() (all [][]string) {
			for _, lines := range quoted {
				all = append(all, form(lines))
			}
			return all
		})
	}
	q := &Quote{
		snippet: snippet,
		exact:   forms(func(lines []string) []string { return []string{squeeze(lines).text} })(),
		gapped:  forms(pieces),
		slashed: forms(func(lines []string) []string { return pieces(withoutComments(lines, true)) }),
		divided: forms(func(lines []string) []string { return pieces(withoutComments(lines, false)) }),
	}
	q.keys = sync.OnceValue(func() (keys []string) {
		for _, form := range slices.Concat(q.exact, q.gapped(), q.slashed(), q.divided()) {
			if len(form) > 0 {
				keys = append(keys, slices.MaxFunc(form, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
			}
		}
		slices.Sort(keys)
		return slices.Compact(keys)
	})
	return q
}

func (q *Quote) bare(slashes bool) [][]string {
	if slashes {
		return q.slashed()
	}
	return q.divided()
}
