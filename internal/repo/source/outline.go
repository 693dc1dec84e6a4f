package source

import (
	"path"
	"strings"
)

// An outline reads the structure of a text from its indentation, which survives
// syntax errors and means the same in nearly every language.
type outline struct {
	lines  []string
	syntax syntax
	inner  []bool // by line number: the line begins inside a string or comment
}

// A syntax is the little that an outline must know of a language.
type syntax struct {
	comment string      // starts a comment that ends with the line
	spans   [][2]string // open and close what may run over several lines
	raw     bool        // a backslash escapes nothing in those spans
	labels  bool        // "name:" may stand left of the code around it
}

func syntaxOf(file string) syntax {
	comment, ticks, triple := [2]string{"/*", "*/"}, [2]string{"`", "`"}, [2]string{`"""`, `"""`}
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return syntax{comment: "//", spans: [][2]string{comment, ticks}, raw: true, labels: true}
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return syntax{comment: "//", spans: [][2]string{comment, ticks}}
	case ".rs":
		return syntax{comment: "//", spans: [][2]string{comment, {`r#"`, `"#`}}, raw: true}
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm":
		return syntax{comment: "//", spans: [][2]string{comment, {`R"(`, `)"`}}, raw: true, labels: true}
	case ".java", ".kt", ".kts", ".scala", ".groovy", ".cs", ".swift", ".dart", ".php":
		return syntax{comment: "//", spans: [][2]string{comment, triple}}
	}
	return syntax{comment: "#", spans: [][2]string{triple, {"'''", "'''"}}}
}

func newOutline(file string, lines []string) *outline {
	o := &outline{lines: lines, syntax: syntaxOf(file), inner: make([]bool, len(lines)+2)}
	closer, opened := "", 0
	for i, line := range lines {
		o.inner[i+1] = closer != ""
		if closer == "" {
			opened = i + 1
		}
		closer = o.syntax.scan(line, closer)
	}
	if closer != "" {
		clear(o.inner[opened:]) // never closed: a typing error must not hide the rest
	}
	return o
}

// scan takes the closer awaited at the start of line, and returns the one awaited at its end.
func (s syntax) scan(line, closer string) string {
	opens := false
	for _, span := range s.spans {
		opens = opens || strings.Contains(line, span[0])
	}
	for line != "" && (opens || closer != "") {
		skip := 1
		if closer != "" {
			skip = s.closing(line, closer)
			if skip < 0 {
				break
			}
			closer = ""
		} else if span, ok := s.opening(line); ok {
			skip, closer = len(span[0]), span[1]
		} else if strings.HasPrefix(line, s.comment) {
			break
		} else if line[0] == '"' || line[0] == '\'' {
			skip += max(closingQuote(line[1:], line[:1]), 0)
		}
		line = line[skip:]
	}
	return closer
}

func (s syntax) opening(text string) ([2]string, bool) {
	for _, span := range s.spans {
		if strings.HasPrefix(text, span[0]) {
			return span, true
		}
	}
	return [2]string{}, false
}

func (s syntax) closing(text, closer string) int {
	if !s.raw && closer != "*/" {
		return closingQuote(text, closer)
	}
	if i := strings.Index(text, closer); i >= 0 {
		return i + len(closer)
	}
	return -1
}

func (o *outline) text(n int) string { return strings.TrimSpace(o.lines[n-1]) }

func (o *outline) indent(n int) int {
	line := o.lines[n-1]
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(margin) + 3*strings.Count(margin, "\t")
}

// isCode reports whether the indentation of line n says something about structure.
func (o *outline) isCode(n int) bool {
	text := o.text(n)
	if text == "" || o.inner[n] || o.isNote(n) {
		return false
	}
	return !o.syntax.labels || !strings.HasSuffix(text, ":") || strings.ContainsAny(text, " (")
}

// isNote reports whether line n is a comment, an attribute or a directive.
func (o *outline) isNote(n int) bool {
	text := o.text(n)
	switch {
	case text == "":
		return false
	case o.inner[n]:
		return text[0] == '*'
	case text[0] == '@', text[0] == '#' && o.syntax.comment != "#":
		return !strings.HasSuffix(text, "{")
	}
	return strings.HasPrefix(text, o.syntax.comment) || strings.HasPrefix(text, "/*")
}

// continues reports whether line n carries on or closes a statement that began
// further up at the same indentation.
func (o *outline) continues(n int) bool {
	text := o.text(n)
	word := 0
	for word < len(text) && isWord(text[word]) {
		word++
	}
	switch text[:word] {
	case "":
		return strings.IndexByte("{})]>", text[0]) >= 0
	case "end", "fi", "done", "esac":
		return word == len(text)
	case "else", "elif", "elsif", "except", "catch", "finally", "rescue", "ensure", "where":
		return true
	}
	return false
}
