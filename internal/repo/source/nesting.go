package source

import "path"

// A nesting is an outline that knows which statement holds each line.
type nesting struct {
	*outline
	at         []nested          // by line number
	statements map[int]statement // by header
}

// nested is where one line stands. Its fields are line numbers, or 0 for none.
type nested struct {
	above, below int32 // the nearest lines of code, which may be this one
	header       int32 // for code: the first line of the innermost statement that holds it
	outer        int32 // for a header: that of the statement around it
}

type statement struct {
	Range
	container bool
	declares  bool // it has several lines, or is a function
}

func (t *Text) nesting(file string) *nesting {
	ext := path.Ext(file)
	if t.nestings == nil {
		t.nestings = map[string]*nesting{}
	}
	if t.nestings[ext] == nil {
		t.nestings[ext] = newNesting(newOutline(file, t.Lines))
	}
	return t.nestings[ext]
}

func newNesting(of *outline) *nesting {
	o := &nesting{outline: of, at: make([]nested, len(of.lines)+2), statements: map[int]statement{}}
	type level struct {
		indent int
		header int32
	}
	open := []level{{indent: -1}} // the latest code at each depth
	for n := 1; n <= len(o.lines); n++ {
		if !o.isCode(n) {
			o.at[n].above = o.at[n-1].above
			continue
		}
		indent, line := o.indent(n), int32(n)
		for open[len(open)-1].indent > indent {
			open = open[:len(open)-1]
		}
		last, header := open[len(open)-1], line
		if o.continues(n) {
			header = last.header
		}
		if last.indent == indent {
			open = open[:len(open)-1]
		}
		o.at[n] = nested{above: line, below: line, header: header, outer: open[len(open)-1].header}
		open = append(open, level{indent, header})
	}
	for n := len(o.lines); n >= 1; n-- {
		if o.at[n].below == 0 {
			o.at[n].below = o.at[n+1].below
		}
	}
	return o
}

// headers returns the first lines of the statements that hold the code at line n, innermost first.
func (o *nesting) headers(n int) (found []int) {
	for header := o.at[n].header; header > 0; header = o.at[header].outer {
		found = append(found, int(header))
	}
	return found
}

func (o *nesting) statement(header int) statement {
	s, known := o.statements[header]
	if !known {
		r, text := o.extent(header), o.text(header)
		s = statement{r, container.MatchString(text), r.End > header || function.MatchString(text)}
		o.statements[header] = s
	}
	return s
}

// extent returns the statement that starts at header, with the notes above it.
func (o *nesting) extent(header int) Range {
	r, indent := Range{header, header}, o.indent(header)
	for r.Start > 1 && o.isNote(r.Start-1) {
		r.Start--
	}
	for n := int(o.at[header+1].below); n > 0; n = int(o.at[n+1].below) {
		if i := o.indent(n); i < indent || i == indent && !o.continues(n) {
			break
		}
		r.End = n
	}
	for r.End < len(o.lines) && (o.inner[r.End+1] || o.isNote(r.End+1) && o.indent(r.End+1) > indent) {
		r.End++
	}
	return r
}
