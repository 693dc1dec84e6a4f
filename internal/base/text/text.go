// Package text shapes text for storing and for reading: counts, lists, and what models and tools have said.
package text

import (
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bugbot/bugbot/internal/base/redact"
)

const (
	maxStored = 4000
	maxLine   = 300
)

// Stored makes outside text fit for the state file: no secrets, paths under dir
// made relative, and a bounded length. A transcript keeps the whole of it.
func Stored(text, dir string) string {
	return Clip(Scrubbed(text, dir), maxStored)
}

// Scrubbed is Stored with no bound on the length.
func Scrubbed(text, dir string) string {
	if dir != "" {
		text = strings.NewReplacer(dir+string(filepath.Separator), "", filepath.ToSlash(dir)+"/", "", dir, ".").Replace(text)
	}
	return strings.ToValidUTF8(redact.Text(strings.ReplaceAll(text, "\r\n", "\n")), "\uFFFD")
}

// Line returns text as one short line.
func Line(text string) string { return Clip(strings.Join(strings.Fields(text), " "), maxLine) }

// FirstLine returns text up to its first line break.
func FirstLine(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return first
}

// Clip cuts text to about so many bytes, and shows that it was cut.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// Number writes n with commas between the thousands.
func Number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// List joins the first few items on one line, and counts the rest.
func List[S ~string](items []S, few int) string {
	shown := make([]string, min(few, len(items)))
	for i := range shown {
		shown[i] = lineBreaks.Replace(string(items[i]))
	}
	if rest := len(items) - len(shown); rest > 0 {
		return strings.Join(shown, ", ") + " and " + Number(rest) + " more"
	}
	return strings.Join(shown, ", ")
}

// Decode returns data without its byte order mark, and as UTF-8 if that mark says UTF-16.
// All other bytes stay as they are, valid or not, since a file's version is a hash of this text.
func Decode(data []byte) []byte { return AppendDecoded(nil, data) }

// AppendDecoded appends the result of [Decode] to buf, which must not overlap data.
func AppendDecoded(buf, data []byte) []byte {
	buf, _, _ = transform.Append(unicode.BOMOverride(transform.Nop), buf, data) // bad UTF-16 is replaced, never refused
	return buf
}
