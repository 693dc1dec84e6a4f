package source

import "math"

// Split covers r with pieces of at most maxLines lines and maxBytes bytes, line
// ends included; a limit of 0 is no limit. A line that alone passes maxBytes is
// a piece of its own. Pieces end between blocks where they can, and each repeats
// up to overlap lines of the one before, but never more than half of it.
func Split(path string, lines []string, r Range, maxLines, maxBytes, overlap int) []Range {
	if len(lines) == 0 {
		return nil
	}
	r = r.Clamp(len(lines))
	if maxLines <= 0 {
		maxLines = math.MaxInt
	}
	if maxBytes <= 0 {
		maxBytes = math.MaxInt
	}
	var o *outline
	var out []Range
	for next, repeat := r.Start, 0; next <= r.End; {
		piece, size := Range{next, next}, len(lines[next-1])+1
		take := func(n int) bool {
			fits := piece.Len() < maxLines && size+len(lines[n-1]) < maxBytes
			if fits {
				size += len(lines[n-1]) + 1
			}
			return fits
		}
		for piece.Start > next-repeat && take(piece.Start-1) {
			piece.Start--
		}
		for piece.End < r.End && take(piece.End+1) {
			piece.End++
		}
		if piece.End < r.End {
			if o == nil {
				o = newOutline(path, lines)
			}
			piece.End = o.edge(Range{(next + piece.End + 1) / 2, piece.End})
		}
		out = append(out, piece)
		next, repeat = piece.End+1, min(overlap, piece.Len()/2)
	}
	return out
}

// edge returns the best line in r to cut after: the last one that is followed by
// the start of a statement with the least indentation.
func (o *outline) edge(r Range) int {
	best, least := r.End, math.MaxInt
	for n := r.End; n >= r.Start; n-- {
		starts := !o.inner[n+1] && (o.isNote(n+1) || o.isCode(n+1) && !o.continues(n+1))
		if !starts || o.isNote(n) {
			continue
		}
		depth := 2 * o.indent(n+1)
		if o.text(n) != "" {
			depth++ // a blank line makes the better edge
		}
		if depth < least {
			best, least = n, depth
		}
	}
	return best
}
