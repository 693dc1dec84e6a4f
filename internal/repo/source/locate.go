package source

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxGap is the most lines that one "..." in a snippet may stand for.
const maxGap = 300

// Locate is [Text.Locate] for a text that is asked once.
func Locate(lines []string, snippet string, cited Range) (Range, bool) {
	return NewText(lines).Locate(NewQuote(snippet), cited)
}

// Locate returns the lines on which a quote stands: the copy within cited, or
// else the one nearest to it. It overlooks what quoting does to code: white
// space, line breaks, line numbers, diff marks, code fences, "..." for a part
// left out, a mask for a secret, and comments added or dropped. The code itself
// must all be there, in order.
func (t *Text) Locate(q *Quote, cited Range) (Range, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	cited = cited.Clamp(len(t.Lines))
	var best Range
	try := func(text *squeezed, forms [][]string) (done bool) {
		for _, pieces := range forms {
			if r, ok := text.nearest(pieces, cited); ok && (best == Range{} || r.distance(cited) < best.distance(cited)) {
				best = r
			}
			if best.Overlaps(cited) {
				return true
			}
		}
		return false
	}
	if !try(t.squeezed(), q.exact) && !try(t.squeezed(), q.gapped()) {
		code := t.squeezedCode()
		try(code, q.bare(t.slashes))
	}
	return best, best != Range{}
}

func (t *Text) squeezed() *squeezed {
	if t.whole == nil {
		t.whole = squeeze(t.Lines)
	}
	return t.whole
}

func (t *Text) squeezedCode() *squeezed {
	if t.code == nil {
		t.slashes = !slices.ContainsFunc(t.Lines, opensPythonBlock)
		t.code = t.squeezed()
		if lines := withoutComments(t.Lines, t.slashes); !slices.Equal(lines, t.Lines) {
			t.code = squeeze(lines)
		}
	}
	return t.code
}

// squeezed is a text without its white space.
type squeezed struct {
	Haystack
	starts []int  // the offset in text of each line
	spaced []bool // whether white space stood before each byte
}

func squeeze(lines []string) *squeezed {
	s := &squeezed{starts: make([]int, len(lines))}
	var text []byte
	for i, line := range lines {
		s.starts[i] = len(text)
		spaced := true
		for _, c := range line {
			if unicode.IsSpace(c) || c == '\ufeff' {
				spaced = true
				continue
			}
			for text = utf8.AppendRune(text, c); len(s.spaced) < len(text); spaced = false {
				s.spaced = append(s.spaced, spaced)
			}
		}
	}
	s.text = string(text)
	return s
}

// line returns the number of the line that holds the byte at offset.
func (s *squeezed) line(offset int) int {
	n, _ := slices.BinarySearch(s.starts, offset+1)
	return n
}

// offsets returns every place where piece stands without cutting a word in two.
func (s *squeezed) offsets(piece string) []int {
	cuts := func(at int) bool {
		return at > 0 && at < len(s.text) && !s.spaced[at] && isWord(s.text[at-1]) && isWord(s.text[at])
	}
	return slices.DeleteFunc(s.find(piece), func(at int) bool { return cuts(at) || cuts(at+len(piece)) })
}

// nearest returns the best place where the pieces stand in order: the nearest to
// cited, then the one reaching least outside it, then the first.
func (s *squeezed) nearest(pieces []string, cited Range) (Range, bool) {
	if len(pieces) == 0 {
		return Range{}, false
	}
	type span struct{ from, to int }
	var spans []span
	for _, at := range s.offsets(pieces[0]) {
		spans = append(spans, span{at, at + len(pieces[0])})
	}
	for _, piece := range pieces[1:] {
		if len(spans) == 0 {
			break
		}
		offsets := s.offsets(piece)
		longer := spans[:0]
		for _, sp := range spans {
			i, _ := slices.BinarySearch(offsets, sp.to)
			if i < len(offsets) && s.line(offsets[i])-s.line(sp.to-1)-1 <= maxGap {
				longer = append(longer, span{sp.from, offsets[i] + len(piece)})
			}
		}
		spans = longer
	}
	outside := func(r Range) int { return max(cited.Start-r.Start, 0) + max(r.End-cited.End, 0) }
	var best Range
	for i, sp := range spans {
		r := Range{s.line(sp.from), s.line(sp.to - 1)}
		nearer := best.distance(cited) - r.distance(cited)
		if i == 0 || nearer > 0 || nearer == 0 && outside(r) < outside(best) {
			best = r
		}
	}
	return best, len(spans) > 0
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
