package answer

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

const space = " \t\r\n"

// nextObject returns where the first JSON object in text starts, or len(text).
// A brace counts only before a quoted name or the end, which passes over most code.
func nextObject(text string) int {
	for i := range len(text) {
		if text[i] != '{' {
			continue
		}
		if rest := strings.TrimLeft(text[i+1:], space); rest == "" || rest[0] == '"' {
			return i
		}
	}
	return len(text)
}

var escape = regexp.MustCompile(`^\\(["\\/bfnrt]|u[[:xdigit:]]{4})`)

// takeObject reads the object that text starts with, up to its closing brace or
// the end of text. It returns it without trailing commas and with the control
// characters and lone backslashes in its strings escaped, and how many bytes of text it took.
func takeObject(text string) (raw string, size int, closed bool) {
	var out []byte
	depth, quoted, escaped := 0, false, false
	for i := range len(text) {
		c := text[i]
		switch {
		case escaped:
			escaped = false
		case quoted && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		case quoted && strings.HasPrefix(text[i:], `\'`): // as in other languages
			continue
		case quoted && c == '\\' && !escape.MatchString(text[i:min(len(text), i+6)]):
			out = append(out, c)
		case c == '"':
			quoted = !quoted
		case quoted:
			escaped = c == '\\'
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			out = bytes.TrimSuffix(bytes.TrimRight(out, space), []byte(","))
			depth--
			if depth == 0 {
				return string(append(out, c)), i + 1, true
			}
		}
		out = append(out, c)
	}
	return string(out), len(text), false
}

// opensMember reports whether text has key where a member's name would stand,
// however it is quoted. Such text may be an answer, even if it is not JSON.
func opensMember(text, key string) bool {
	const quotes = `"'\“”‘’`
	text = strings.ToLower(text)
	for {
		before, after, found := strings.Cut(text, key)
		if !found {
			return false
		}
		text = after
		unquoted := strings.TrimLeft(after, quotes)
		if !strings.HasPrefix(strings.TrimLeft(unquoted, space), ":") {
			continue
		}
		if len(unquoted) < len(after) || strings.HasSuffix(strings.TrimRight(before, space), "{") {
			return true
		}
	}
}

var (
	outline  = regexp.MustCompile(`^\{(\s*"\w+"\s*:\s*\[\s*(\.\.\.|…)\s*\]\s*,?)+\s*\}$`)
	sentence = regexp.MustCompile("^[`\"']? ?[,;a-z]")
)

// isOutline reports whether raw only sketches an answer, as {"findings": [...]} does.
func isOutline(raw string) bool { return len(raw) < 100 && outline.MatchString(raw) }

// continuesSentence reports whether after reads as the rest of a sentence.
func continuesSentence(after string) bool { return sentence.MatchString(after[:min(len(after), 4)]) }
