package source

import (
	"slices"
	"strings"
)

// Passages are stretches of one text, in which many quotes are looked for. They are not safe for concurrent use.
type Passages struct {
	ranges []Range
	texts  []*Text
	all    Haystack         // each passage squeezed, with its comments and without
	ends   []int            // of each passage in all
	found  map[string]Range // by snippet, for those that took more than a glance
}

// NewPassages returns the passages of lines, which must hold all the ranges.
func NewPassages(lines []string, ranges []Range) *Passages {
	p := &Passages{ranges: ranges, found: map[string]Range{}}
	var all strings.Builder
	for _, r := range ranges {
		t := NewText(lines[r.Start-1 : r.End])
		all.WriteString(t.squeezed().text)
		if code := t.squeezedCode(); code != t.whole {
			all.WriteString(code.text)
		}
		p.texts, p.ends = append(p.texts, t), append(p.ends, all.Len())
	}
	p.all.text = all.String()
	return p
}

// Locate returns the lines on which a quote stands in the first passage that has it; see [Text.Locate].
func (p *Passages) Locate(q *Quote) (Range, bool) {
	if r, known := p.found[q.snippet]; known {
		return r, r != Range{}
	}
	var likely []int
	for _, key := range q.keys() {
		for _, at := range p.all.find(key) {
			i, _ := slices.BinarySearch(p.ends, at+1)
			likely = append(likely, i)
		}
	}
	if len(likely) == 0 {
		return Range{}, false
	}
	slices.Sort(likely)
	var found Range
	for _, i := range slices.Compact(likely) {
		if r, ok := p.texts[i].Locate(q, Range{1, 1}); ok {
			found = Range{p.ranges[i].Start + r.Start - 1, p.ranges[i].Start + r.End - 1}
			break
		}
	}
	p.found[q.snippet] = found
	return found, found != Range{}
}
