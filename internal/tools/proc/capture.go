package proc

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrTooLong is wrapped by the error of a command that printed more than [Capture] was to keep.
var ErrTooLong = errors.New("output is too long")

const tailBytes = 64 << 10

// Output is what a command printed, and how it ended.
type Output struct {
	Stdout []byte
	Stderr []byte // its last 64 KB
	Exit   int
}

// Capture is [Run] with the output kept in place of c's writers. A command that prints
// more than limit bytes on stdout is stopped at once. With an error, Output holds
// what came before it.
func Capture(ctx context.Context, c Cmd, limit int) (Output, error) {
	stdout, stderr := &headBuffer{limit: limit}, &TailBuffer{}
	c.Stdout, c.Stderr = stdout, stderr
	exit, err := Run(ctx, c)
	return Output{Stdout: stdout.data, Stderr: stderr.Bytes(), Exit: exit}, err
}

type headBuffer struct {
	data  []byte
	limit int
}

func (b *headBuffer) Write(p []byte) (int, error) {
	n := min(len(p), b.limit-len(b.data))
	b.data = append(b.data, p[:n]...)
	if n < len(p) {
		return n, fmt.Errorf("%w: over %d bytes", ErrTooLong, b.limit)
	}
	return n, nil
}

// A TailBuffer is a writer that keeps the last 64 KB written to it.
type TailBuffer struct{ data []byte }

// Write never fails.
func (b *TailBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	if len(b.data) > 2*tailBytes {
		b.data = append(b.data[:0], b.Bytes()...)
	}
	return len(p), nil
}

// Bytes returns what is kept.
func (b *TailBuffer) Bytes() []byte { return b.data[max(0, len(b.data)-tailBytes):] }

// Tail returns the last lines of text, with LF between them and no white space at the end.
func Tail(text string, lines int) string {
	text = strings.TrimRight(text, " \t\r\n")
	start := len(text)
	for ; lines > 0 && start >= 0; lines-- {
		start = strings.LastIndexByte(text[:start], '\n')
	}
	return strings.ReplaceAll(text[min(start+1, len(text)):], "\r\n", "\n")
}
