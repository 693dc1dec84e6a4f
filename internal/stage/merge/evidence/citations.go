package evidence

import (
	"regexp"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// maxPath is how far before a line number the name of its file may start.
const maxPath = 400

var (
	linesOfFile = regexp.MustCompile(lineSuffix)
	moreLines   = regexp.MustCompile(`^,(\d{1,9})(?:[-–](\d{1,9}))?`)
)

// A Citation is code that a judge's evidence points to.
type Citation struct {
	File  string
	Range source.Range
}

// Citations returns the places that text cites as "file:12", "file:12-14" or
// "file:12,20", each once and in order. A name that fits several files means
// file, the one under judgement. Lines that do not exist are left out.
func (c *Checker) Citations(text, copyDir, file string) []Citation {
	var out []Citation
	seen := map[Citation]bool{}
	from := 0
	for _, at := range linesOfFile.FindAllStringIndex(text, -1) {
		before := text[max(from, at[0]-maxPath):at[0]]
		from = at[1]
		cited, ok := c.fileEnding(before, copyDir, file)
		if !ok {
			continue
		}
		lines, err := c.read(cited)
		if err != nil {
			continue
		}
		m := linesOfFile.FindStringSubmatch(text[at[0]:at[1]])
		for rest := text[at[0]:]; m != nil; m = moreLines.FindStringSubmatch(rest) {
			rest = rest[len(m[0]):]
			r := lineRange(m[1], m[2])
			if citation := (Citation{cited, r.Clamp(len(lines))}); r.Start == citation.Range.Start && !seen[citation] {
				seen[citation] = true
				out = append(out, citation)
			}
		}
	}
	return out
}

// fileEnding returns the file that the end of text names. Names may hold spaces
// and brackets, so the longest one that fits wins.
func (c *Checker) fileEnding(text, copyDir, file string) (string, bool) {
	starts := true
	for i, char := range text {
		if starts {
			if found, ok := c.Resolve(text[i:], copyDir, []string{file}); ok {
				return found, true
			}
		}
		starts = strings.ContainsRune(" \t\n([{<`\"'*,;=—“‘", char)
	}
	return "", false
}
