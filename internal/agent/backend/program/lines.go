package program

import (
	"bytes"
	"errors"

	"github.com/bugbot/bugbot/internal/base/text"
)

// ErrLongLine is the error of [Lines.Write] for a line past the limit.
var ErrLongLine = errors.New("a line of output is too long")

// Lines is a writer that hands on its input a line at a time, as it arrives.
type Lines struct {
	Max    int               // the longest line, in bytes
	Handle func(line []byte) // gets each line that is not blank, trimmed; it must not keep it

	partial []byte
}

// Write fails as soon as a line outgrows Max, without waiting for its end.
func (l *Lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		line, ended := bytes.CutSuffix(part, []byte("\n"))
		if len(l.partial)+len(line) > l.Max {
			l.partial = nil
			return 0, ErrLongLine
		}
		l.partial = append(l.partial, line...)
		if ended {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no line end.
func (l *Lines) Flush() {
	if line := bytes.TrimSpace(text.Decode(l.partial)); len(line) > 0 {
		l.Handle(line)
	}
	l.partial = l.partial[:0]
}
