package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/redact"
)

var (
	// lineNumber matches "12 | ", "12: ", "L12\t", "a.go:12: " and the like, after a diff mark or none.
	lineNumber = regexp.MustCompile(`^([+-]?)[\s>]*(?:L|[Ll]ine |[\w./\\-]+\.\w+:)?\d+(?:\s*[|│:→] ?|[.)]?(?:\s|$))`)
	// gapLine matches a line that only says something is left out.
	gapLine = regexp.MustCompile(`^[\s+-]*(?:(?://|#|/\*|--|<!--)\s*(?:\.{3}|…).*|[\[(]?(?:\.{3,}|…|⋮)[\])]?(?:\s*(?:\([\w ]*\)|(?://|#).*))?|@@ .*)\s*$`)
	// gap matches dots within a line, but not those of "args..." and "...rest".
	gap = regexp.MustCompile(`(^|[^\w)\].])\.{3}([^\w(\[{.]|$)|\.{3}\s*$|…`)
	// masked matches what stands in place of a secret, with the rest of a word that held it.
	masked = regexp.MustCompile(`(?i)\w*` + regexp.QuoteMeta(redact.Mask) + `\w*`)
	// substance matches code that says more than punctuation does.
	substance = regexp.MustCompile(`[\pL\pN]{2}`)
)

// readings returns the lines of snippet as given, and as they would be without
// each thing that quoting may have added. Code can look like any of those
// things, so no reading replaces another.
func readings(snippet string) [][]string {
	all := [][]string{Lines([]byte(snippet))}
	for _, strip := range []func([]string) []string{
		withoutFences,
		withoutNumbers,
		func(lines []string) []string { return diffSide(lines, "+", "-") },
	} {
		for _, lines := range all {
			if stripped := strip(lines); !slices.Equal(stripped, lines) {
				all = append(all, stripped)
			}
		}
	}
	// A deleted file, or a diff that proposes a fix, is quoted by its old side.
	for _, lines := range all {
		if slices.ContainsFunc(lines, func(l string) bool { return strings.HasPrefix(l, "-") }) {
			all = append(all, diffSide(lines, "-", "+"))
		}
	}
	return all
}

func withoutFences(lines []string) []string {
	if len(lines) == 1 {
		return []string{strings.Trim(strings.TrimSpace(lines[0]), "`")}
	}
	return slices.DeleteFunc(slices.Clone(lines), func(l string) bool {
		return strings.HasPrefix(strings.TrimSpace(l), "```")
	})
}

// withoutNumbers strips line numbers if every line has one. A copy may begin
// after the first number, and a removed line of a diff has none.
func withoutNumbers(lines []string) []string {
	out := slices.Clone(lines)
	for i, line := range lines {
		switch m := lineNumber.FindStringSubmatch(line); {
		case m != nil:
			out[i] = m[1] + line[len(m[0]):]
		case i > 0 && strings.TrimSpace(line) != "" && line[0] != '-' && !gapLine.MatchString(line):
			return lines
		}
	}
	return out
}

// diffSide reads lines as a diff and returns the side whose mark is keep.
func diffSide(lines []string, keep, drop string) []string {
	var out []string
	for _, line := range lines {
		header := strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, `\ No newline`)
		if !header && !strings.HasPrefix(line, drop) {
			out = append(out, strings.TrimPrefix(line, keep))
		}
	}
	return out
}

// pieces cuts lines at their gaps and masks, and squeezes each part. It returns nothing
// when only punctuation is left, which would be found in any file.
func pieces(lines []string) []string {
	const cut = "\x00"
	marked := make([]string, len(lines))
	for i, line := range lines {
		if gapLine.MatchString(line) {
			marked[i] = cut
		} else {
			marked[i] = masked.ReplaceAllString(gap.ReplaceAllString(line, "${1}"+cut+"${2}"), cut)
		}
	}
	text := squeeze(marked).text
	if !substance.MatchString(text) {
		return nil
	}
	return strings.FieldsFunc(text, func(c rune) bool { return c == 0 })
}

// withoutComments cuts off the comment that ends each line, unless it marks a
// gap. Without slashes, "//" after code is division.
func withoutComments(lines []string, slashes bool) []string {
	out := slices.Clone(lines)
	for n, line := range lines {
		if !strings.ContainsAny(line, "/#") {
			continue
		}
		for i := 0; i < len(line); i++ {
			rest := line[i:]
			if c := rest[0]; c == '"' || c == '\'' || c == '`' {
				i += max(closingQuote(rest[1:], rest[:1]), 0)
				continue
			}
			if i > 0 && line[i-1] != ' ' && line[i-1] != '\t' {
				continue
			}
			if strings.HasPrefix(rest, "//") && (slashes || strings.TrimSpace(line[:i]) == "") ||
				strings.HasPrefix(rest, "# ") || rest == "#" ||
				strings.HasPrefix(rest, "/*") && strings.Index(rest, "*/") == len(rest)-2 {
				out[n] = line[:i]
				if gapLine.MatchString(rest) {
					out[n] += " ..."
				}
				break
			}
		}
	}
	return out
}

// closingQuote returns the offset just past the first unescaped quote in text, or -1.
func closingQuote(text, quote string) int {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
		if text[i] == '\\' {
			i++
		}
	}
	return -1
}

func opensPythonBlock(line string) bool {
	line = strings.TrimSpace(line)
	word, _, _ := strings.Cut(line, " ")
	return word == "def" || strings.HasSuffix(line, ":") && (word == "if" || word == "for" || word == "while")
}
