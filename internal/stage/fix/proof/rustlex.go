package proof

import (
	"regexp"
	"slices"
	"strings"
)

// rustWord matches the next token, or the start of a raw string or a block comment. A lifetime is a quote and a word.
var rustWord = regexp.MustCompile(`^(?s:[bc]?r#*"|[bc]?"(?:[^"\\]|\\.)*"|b?'(?:[^'\\]|\\.[^']*)'|//[^\n]*|/\*|[\pL\pN_]+|.)`)

// rustCode is a series of Rust tokens. A doc comment is one, since it is an attribute and may hold a test.
type rustCode []string

func lexRust(text string) (code rustCode, comments []string) {
	for {
		if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
			return code, comments
		}
		word := rustWord.FindString(text)
		switch open := strings.TrimLeft(word, "bc"); {
		case word == "/*":
			word = text[:commentEnd(text)]
		case strings.HasPrefix(open, "r") && strings.HasSuffix(open, `"`):
			_, rest, _ := strings.Cut(text[len(word):], `"`+open[1:len(open)-1])
			word = text[:len(text)-len(rest)]
		}
		text = text[len(word):]
		if (strings.HasPrefix(word, "//") || strings.HasPrefix(word, "/*")) && !isDoc(word) {
			comments = append(comments, word)
		} else {
			code = append(code, word)
		}
	}
}

// commentEnd returns the length of the block comment that text starts with. Such comments nest.
func commentEnd(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func isDoc(word string) bool { return strings.HasPrefix(word, "///") || strings.HasPrefix(word, "/**") }

func (c rustCode) String() string { return strings.Join(c, " ") }

func (c rustCode) has(i int, words ...string) bool {
	return i+len(words) <= len(c) && slices.Equal(c[i:i+len(words)], words)
}

func nesting(word string) int {
	switch word {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// next returns the index after the token at i, or after the brackets that it opens.
func (c rustCode) next(i int) int {
	for depth := 0; i < len(c); i++ {
		if depth += nesting(c[i]); depth <= 0 {
			return i + 1
		}
	}
	return len(c)
}

// attributes returns the index after the attributes at i, and whether they keep what follows out of the product.
func (c rustCode) attributes(i int) (end int, forTests bool) {
	for {
		switch {
		case i < len(c) && isDoc(c[i]):
			i++
		case c.has(i, "#", "["):
			end := c.next(i + 1)
			forTests = forTests || c[i+2:end].marksTest()
			i = end
		default:
			return i, forTests
		}
	}
}

var rustTestMark = regexp.MustCompile(`^(\w+ : : )*(test|rstest|test_case|bench) [(\]]`)

// marksTest reports whether an attribute, from its name on, makes a test or code that only tests can see.
func (c rustCode) marksTest() bool {
	return c.has(0, "cfg", "(") && c[2:].needsTest() || rustTestMark.MatchString(c.String())
}

// needsTest reports whether the condition that c starts with is false in every build but a test's.
func (c rustCode) needsTest() bool {
	if !c.has(0, "all", "(") && !c.has(0, "any", "(") {
		return c.has(0, "test")
	}
	var needs []bool
	for i := 2; i < c.next(1)-1; i = c.next(i) {
		if i == 2 || c[i-1] == "," {
			needs = append(needs, c[i:].needsTest())
		}
	}
	return slices.Contains(needs, true) && (c[0] == "all" || !slices.Contains(needs, false))
}

// keyword returns the index of the word that says what kind of item starts at i.
func (c rustCode) keyword(i int) int {
	i, _ = c.attributes(i)
	for i+1 < len(c) {
		qualifies := slices.Contains([]string{"pub", "async", "unsafe", "extern", "default"}, c[i]) || c[i][0] == '"' ||
			c[i] == "const" && slices.Contains([]string{"fn", "async", "unsafe", "extern"}, c[i+1]) || i > 0 && c.has(i-1, "pub", "(")
		if !qualifies {
			break
		}
		i = c.next(i)
	}
	return i
}

// itemEnd returns the index after the item, statement, field or match arm that starts at i.
func (c rustCode) itemEnd(i int) int {
	if c.has(i, "#", "!", "[") {
		return c.next(i + 2)
	}
	i = c.keyword(i)
	if i == len(c) {
		return i
	}
	toSemicolon := slices.Contains([]string{"use", "let", "const", "static", "type"}, c[i])
	isItem := toSemicolon || slices.Contains([]string{"fn", "impl", "struct", "enum", "union", "trait"}, c[i])
	for angles := 0; i < len(c) && nesting(c[i]) >= 0; i = c.next(i) {
		switch {
		case c[i] == "<" && i > 0 && (c[i-1] == ":" || c[i-1] != strings.ToLower(c[i-1])):
			angles++
		case c[i] == ">" && angles > 0 && c[i-1] != "-":
			angles--
		case c[i] == ";", c[i] == "," && !isItem && angles == 0:
			return i + 1
		case c[i] == "{" && !toSemicolon && !c.has(c.next(i), "else") && !c.has(c.next(i), "=", ">"):
			return c.next(i)
		}
	}
	return i
}
