package filekind

import (
	"bytes"
	"regexp"
	"strings"
)

// isBinary lets a program hold the odd NUL, as in a string literal.
func isBinary(text []byte, program bool) bool {
	nuls := bytes.Count(text, []byte{0})
	if program {
		return nuls > len(text)/500 && (nuls > 1 || !bytes.HasSuffix(text, []byte("\n")))
	}
	return nuls > 0 || bytes.HasPrefix(text, []byte("%PDF-"))
}

// generatedMark matches a comment that says so of its own file, not one that speaks of generating.
var generatedMark = regexp.MustCompile(`^(?:` +
	`(?:(?:this )?(?:code|file) (?:is |was |has been )?)?(?:auto-?|automatically |machine[ -])?` +
	`(?:@generated\b|generated(?:[.,;:!]| (?:by|from|with|using|code|file|automatically|-+) ?).*\bdo not (?:edit|modify)\b)|` +
	`do not (?:edit|modify)\W+(?:this file (?:is|was) )?(?:auto-?|automatically )?generated\b|` +
	`auto-generated ?/?>)`)

// saysGenerated looks for a generator's mark in the comments above the first line of code.
func saysGenerated(text []byte) bool {
	closer := "" // of the block comment that is open
	for raw := range bytes.Lines(text) {
		line := strings.TrimSpace(string(raw))
		switch {
		case closer != "" || line == "":
		case strings.HasPrefix(line, "/*"):
			closer = "*/"
		case strings.HasPrefix(line, "<!--"):
			closer = "-->"
		case strings.HasPrefix(line, "//"), strings.HasPrefix(line, "--"), strings.HasPrefix(line, "<?"), line[0] == '#', line[0] == ';':
		default:
			return false
		}
		if strings.Contains(line, closer) {
			closer = ""
		}
		line = strings.ToLower(strings.TrimLeft(line, "/*#;<!- \t"))
		if strings.Contains(line, "generated") && generatedMark.MatchString(line) {
			return true
		}
	}
	return false
}

// privateKey matches the first line of a key and the start of its body, also inside a JSON string.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: .*)*[A-Za-z0-9+/]{4}`)

func holdsPrivateKey(text []byte) bool {
	return bytes.HasPrefix(text, []byte("PuTTY-User-Key-File-")) ||
		bytes.Contains(text, []byte("PRIVATE KEY")) && privateKey.Match(text)
}
