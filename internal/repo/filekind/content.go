package filekind

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isBinary lets text hold NULs, as in a string literal. What tells data from text is the other bytes around them.
func isBinary(text []byte, program bool) bool {
	nuls := bytes.Count(text, []byte{0})
	if nuls == 0 {
		return !program && bytes.HasPrefix(text, []byte("%PDF-"))
	}
	odd := 0
	for _, c := range string(text) {
		if c == utf8.RuneError || c > 0 && c < ' ' && c != '\x1b' && !unicode.IsSpace(c) {
			odd++
		}
	}
	if program {
		return nuls == len(text) || nuls > max(1, len(text)/500) && odd > len(text)/10
	}
	return odd > len(text)/500 || nuls > len(text)/10 || !bytes.Contains(text, []byte("\n"))
}

// testSign matches a line that declares a test or brings in a framework for tests.
var testSign = regexp.MustCompile(`(?m)^\s*(?:(?:async )?def test|func Test|(?:RSpec\.)?(?:describe|it|test)(?:\.\w+)?[( ]\s*['"A-Z\x60]|` +
	`TEST\w*\(|@(?:\w*Test|test)\b|#\[(?:\w+::)?test|\[(?:Fact|Theory|Test\w*)\b|class .*TestCase\b|` +
	`(?:import|from|using|use|require|const|#include)\b.*(?i:\b(?:pytest|unittest|junit|testng|xunit|nunit|phpunit|xctest|gtest|` +
	`vitest|jest|mocha|chai|minitest|testing|node:test|playwright)\b))`)

// HoldsTests reports whether the start of a file shows it to be a test, whatever it is called.
func HoldsTests(text []byte) bool { return testSign.Match(text[:min(len(text), HeadSize)]) }

// Doubtful reports whether a file that Of left out for this reason may be the product's own code all the same.
func Doubtful(file string, head []byte, reason Reason) bool {
	if reason != Test && reason != Binary {
		return false
	}
	n := parse(file)
	if reason == Binary {
		return codeExts[n.ext] || bytes.HasPrefix(head, []byte("#!"))
	}
	return !n.isSurelyTest() && len(bytes.TrimSpace(head)) > 0 && !HoldsTests(head)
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
