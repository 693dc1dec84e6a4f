package text

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// logCommand matches what CI systems obey anywhere in a line.
var logCommand = regexp.MustCompile(`##(\[|vso\[|teamcity\[)`)

// Safe returns text that stays on its line and does nothing there. Control
// characters, and those that reorder or hide text, are spelled out.
func Safe(text string) string {
	if strings.Contains(text, "##") {
		text = logCommand.ReplaceAllString(text, `#\#$1`)
	}
	if !strings.ContainsFunc(text, IsUnsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case r != unicode.ReplacementChar && IsUnsafe(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// IsUnsafe reports whether [Safe] would not leave r as it is.
func IsUnsafe(r rune) bool {
	if r < 0x7f {
		return r < ' '
	}
	return unicode.IsControl(r) || r == unicode.ReplacementChar || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
