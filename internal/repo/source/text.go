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
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/base/text"
)

// Normalize returns data as [text.Decode] reads it, with LF for CRLF.
func Normalize(data []byte) []byte { return fold(text.Decode(data)) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Borrow is [Normalize] into a reused buffer, for code that reads every file of a tree.
// The result is valid until release is called.
func Borrow(data []byte) (normalized []byte, release func()) {
	buf := buffers.Get().(*[]byte)
	*buf = text.AppendDecoded(slices.Grow((*buf)[:0], len(data)), data)
	return fold(*buf), func() { buffers.Put(buf) }
}

// fold turns CRLF into LF, in place. It drops repeats of the byte order mark too, as stored versions were hashed without them.
func fold(data []byte) []byte {
	data = bytes.TrimLeft(data, "\ufeff")
	if !bytes.Contains(data, []byte("\r\n")) {
		return data
	}
	out := data[:0]
	for line := range bytes.Lines(data) {
		if line[len(line)-1] == '\n' {
			out = append(append(out, bytes.TrimRight(line, "\r\n")...), '\n')
		} else {
			out = append(out, line...)
		}
	}
	return out
}

// Lines returns the lines of the normalised data, without their line ends.
func Lines(data []byte) []string {
	normalized, release := Borrow(data)
	defer release()
	if len(normalized) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(normalized), "\n"), "\n")
}

// Numbered renders the lines in r, each as "12 | code\n".
func Numbered(lines []string, r Range) string {
	if len(lines) == 0 {
		return ""
	}
	r = r.Clamp(len(lines))
	var b strings.Builder
	for n := r.Start; n <= r.End; n++ {
		fmt.Fprintf(&b, "%d | %s\n", n, lines[n-1])
	}
	return b.String()
}
