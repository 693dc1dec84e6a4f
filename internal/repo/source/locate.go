package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxGap is the most lines that one "..." in a snippet may stand for.
const maxGap = 300

// Locate returns the lines on which snippet stands: the copy within cited, or
// else the one nearest to it. It overlooks what quoting does to code: white
// space, line breaks, line numbers, diff marks, code fences, "..." for a part
// left out, a mask for a secret, and comments added or dropped. The code itself
// must all be there, in order.
func Locate(lines []string, snippet string, cited Range) (Range, bool) {
	if strings.Trim(snippet, ".… \t\r\n") == "" {
		return Range{}, false // dots alone quote nothing, though the code may have some
	}
	cited = cited.Clamp(len(lines))
	var best Range
	try := func(text *squeezed, pieces []string) (done bool) {
		if r, ok := text.nearest(pieces, cited); ok && (best == Range{} || r.distance(cited) < best.distance(cited)) {
			best = r
		}
		return best.Overlaps(cited)
	}
	quoted := readings(snippet)
	whole := squeeze(lines)
	for _, q := range quoted {
		if try(whole, []string{squeeze(q).text}) {
			return best, true
		}
	}
	for _, q := range quoted {
		if try(whole, pieces(q)) {
			return best, true
		}
	}
	slashes := !slices.ContainsFunc(lines, opensPythonBlock)
	code := squeeze(withoutComments(lines, slashes))
	for _, q := range quoted {
		if try(code, pieces(withoutComments(q, slashes))) {
			break
		}
	}
	return best, best != Range{}
}

// squeezed is a text without its white space.
type squeezed struct {
	text   string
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
	var found []int
	for at := 0; piece != ""; at++ {
		i := strings.Index(s.text[at:], piece)
		if i < 0 {
			break
		}
		at += i
		if !cuts(at) && !cuts(at+len(piece)) {
			found = append(found, at)
		}
	}
	return found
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
