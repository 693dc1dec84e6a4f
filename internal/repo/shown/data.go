package shown

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
)

const (
	minEncoded = 1000 // bytes; longer than any key or digest
	minNumbers = 4000
	minWrapped = 60 // bytes in a line of wrapped base64
	sample     = 60 // bytes kept at each end of what is cut from a line
)

// cutData cuts encoded data and lists of numbers out of a row. The code around them stays.
func (r *row) cutData() {
	if bare := strings.Trim(r.text, " \t\"',+\\"); r.bulk == "" && len(bare) >= minWrapped && len(bare) < minEncoded &&
		!strings.ContainsFunc(strings.TrimRight(bare, "="), func(c rune) bool { return c > 127 || !inBase64(byte(c)) || c == '_' || c == '-' }) {
		r.bulk = cutEncoded
	}
	r.cutRuns(cutEncoded, minEncoded, inBase64, looksEncoded)
	r.cutRuns(cutNumbers, minNumbers, inNumbers, func(run string) bool { return strings.Count(run, ",") >= minRun })
}

func (r *row) cutRuns(what string, least int, in func(byte) bool, is func(string) bool) {
	if len(r.text) < least {
		return
	}
	var b strings.Builder
	written := 0
	for start, end := 0, 0; start < len(r.text); start = end + 1 {
		end = start
		for end < len(r.text) && in(r.text[end]) {
			end++
		}
		if end-start >= least && is(r.text[start:end]) {
			b.WriteString(r.text[written:start+sample] + mark(r.text[start+sample:end-sample]))
			written, r.cuts = end-sample, append(r.cuts, what)
		}
	}
	r.text = b.String() + r.text[written:]
}

// mark stands for a part of a line. Its checksum tells two such parts apart.
func mark(cut string) string {
	return fmt.Sprintf("[not shown: %s of data, checksum %08x]", text.Count(len(cut), "byte"), crc32.ChecksumIEEE([]byte(cut)))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inBase64(c byte) bool {
	return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '+' || c == '/' || c == '-' || c == '_'
}

func inNumbers(c byte) bool { return isDigit(c) || strings.IndexByte(",.-eE[] ", c) >= 0 }

// looksEncoded tells base64 and hex from a long sum or path, which has more signs and fewer kinds of letter.
func looksEncoded(run string) bool {
	var seen [256]bool
	kinds, signs := 0, 0
	for _, c := range []byte(run) {
		if !seen[c] {
			seen[c], kinds = true, kinds+1
		}
		if c == '+' || c == '/' || c == '-' || c == '_' {
			signs++
		}
	}
	return signs == 0 || kinds >= 56 && signs < len(run)/8
}
