package source

import "regexp"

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

// Block returns the functions or declarations that hold r, with the comments
// above them: for a method, the method and not its class. Outside any, it
// returns the lines around r. The result always contains r, and is otherwise
// cut down to 150 lines.
func Block(path string, lines []string, r Range) Range {
	r = r.Clamp(len(lines))
	if len(lines) == 0 || r.Len() >= maxBlock {
		return r
	}
	o := newOutline(path, lines)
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
func (o *outline) block(n int) Range {
	for _, step := range []int{1, -1} {
		if code := o.code(n, step); code > 0 {
			if r := o.declaration(code); r.Contains(n) {
				return r
			}
		}
	}
	return Range{n - margin, n + margin}.Clamp(len(o.lines))
}

// declaration returns the outermost statement around the code at line n that is
// not a container. A field or a lone statement gives its container, if it has one.
func (o *outline) declaration(n int) Range {
	headers := o.headers(n)
	var outer Range
	for i := len(headers) - 1; i >= 0; i-- {
		header := headers[i]
		r, text := o.extent(header), o.text(header)
		if container.MatchString(text) {
			outer = r
			continue
		}
		if r.End > header || function.MatchString(text) {
			return r
		}
	}
	return outer
}
