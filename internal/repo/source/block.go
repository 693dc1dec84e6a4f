package source

import (
	"math"
	"regexp"
)

const (
	maxBlock = 150 // lines, unless the range asked about is longer
	margin   = 10  // lines either side of a line that is in no block
)

const modifiers = `^(?:(?:export|default|declare|public|private|protected|internal|static|final|abstract|sealed|partial|` +
	`open|data|case|companion|inline|unsafe|async|typedef|pub(?:\([\w: ]+\))?|@\w+|template ?<.*>)\s+)*`

var (
	// container matches the header of something that holds functions.
	container = regexp.MustCompile(modifiers + `(?:` +
		`(?:class|interface|trait|impl|mod|module|namespace|object|extension|protocol|record|defmodule)(?:\s+[\w{<]|<|$)|` +
		`(?:struct|enum|extern)\s[^(=]*$|\{$|module\.exports = \{$|[;!]?\((?:async )?(?:function\b|\(\) =>))`)
	// function matches a function that is written on one line.
	function = regexp.MustCompile(modifiers + `(?:func|def|fn|fun|function)\b|\).*\{.*\};?$|=>`)
)

// Block is [Text.Block] for a text that is asked once.
func Block(path string, lines []string, r Range) Range { return NewText(lines).Block(path, r) }

// Block returns the functions or declarations that hold r, with the comments
// above them: for a method, the method and not its class. Outside any, it
// returns the lines around r. The result always contains r, and is otherwise
// cut down to 150 lines.
func (t *Text) Block(path string, r Range) Range {
	r = r.Clamp(len(t.Lines))
	if len(t.Lines) == 0 || r.Len() >= maxBlock {
		return r
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.nesting(path)
	inside := r // blank lines at the edges do not pull in a neighbour
	for inside.Start < inside.End && o.text(inside.Start) == "" {
		inside.Start++
	}
	for inside.Start < inside.End && o.text(inside.End) == "" {
		inside.End--
	}
	first, last := o.block(inside.Start), o.block(inside.End)
	above := r.Start - min(first.Start, last.Start, r.Start)
	below := max(first.End, last.End, r.End) - r.End
	spare := maxBlock - r.Len()
	above = min(above, max(spare/2, spare-below))
	return Range{r.Start - above, r.End + min(below, spare-above)}
}

// block returns the function or declaration that holds line n, or a window around it.
func (o *nesting) block(n int) Range {
	for _, code := range []int32{o.at[n].below, o.at[n].above} {
		if code > 0 {
			if r := o.declaration(int(code)); r.Contains(n) {
				return r
			}
		}
	}
	return Range{n - margin, n + margin}.Clamp(len(o.lines))
}

// declaration returns the outermost statement around the code at line n that is
// not a container. A field or a lone statement gives its container, if it has one.
func (o *nesting) declaration(n int) Range {
	headers := o.headers(n)
	var outer Range
	for i := len(headers) - 1; i >= 0; i-- {
		switch s := o.statement(headers[i]); {
		case s.container:
			outer = s.Range
		case s.declares:
			return s.Range
		}
	}
	return outer
}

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
