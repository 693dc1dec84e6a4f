// Package source answers questions about the text of a file: where a quoted
// snippet stands, what changed between two versions, where lines went, and
// which function holds a line. It reads no files and parses no language in
// full, so it works on code that does not compile.
//
// Lines count from 1 and ranges include both ends. A range that reaches outside
// the text is clamped into it.
package source

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Normalize returns data without a byte order mark and with LF for CRLF.
// UTF-16 that starts with a byte order mark becomes UTF-8. The result may share
// memory with data, and normalising it again changes nothing.
func Normalize(data []byte) []byte {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		data = fromUTF16(data, binary.BigEndian)
	}
	if rest := bytes.TrimLeft(data, "\ufeff"); len(rest) == 0 || rest[0] < 0xfe {
		data = rest
	}
	if !bytes.Contains(data, []byte("\r\n")) {
		return data
	}
	out := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		if line[len(line)-1] == '\n' {
			out = append(append(out, bytes.TrimRight(line, "\r\n")...), '\n')
		} else {
			out = append(out, line...)
		}
	}
	return out
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// Lines returns the lines of the normalised data, without their line ends.
func Lines(data []byte) []string {
	text := string(Normalize(data))
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Numbered renders the lines in r, each as "12 | code\n".
func Numbered(lines []string, r Range) string {
	if len(lines) == 0 {
		return ""
	}
	r = r.Clamp(len(lines))
	var b strings.Builder
	for n := r.Start; n <= r.End; n++ {
		b.WriteString(strconv.Itoa(n))
		b.WriteString(" | ")
		b.WriteString(lines[n-1])
		b.WriteByte('\n')
	}
	return b.String()
}
