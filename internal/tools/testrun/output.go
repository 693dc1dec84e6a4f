package testrun

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/base/redact"
)

const (
	maxLine  = 1 << 20
	keptHead = 16 << 10
	keptTail = 48 << 10
)

// A transcript passes a command's output to a reader line by line, so that no amount of it fills the memory.
type transcript struct {
	mu      sync.Mutex
	reader  reader
	partial []byte
	text    excerpt
}

var colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(data) {
		t.partial = append(t.partial, piece[:min(len(piece), maxLine-len(t.partial))]...)
		if piece[len(piece)-1] == '\n' {
			t.flush()
		}
	}
	return len(data), nil
}

func (t *transcript) flush() {
	if len(t.partial) > 0 {
		t.text.add(t.reader.line(colour.ReplaceAllString(strings.TrimRight(string(t.partial), "\r\n"), "")))
		t.partial = t.partial[:0]
	}
}

// An excerpt keeps the start and the end of a text.
type excerpt struct {
	head, tail []byte
	total      int
}

func (e *excerpt) add(text string) {
	e.total += len(text)
	n := min(len(text), keptHead-len(e.head))
	e.head, e.tail = append(e.head, text[:n]...), append(e.tail, text[n:]...)
	if len(e.tail) > 2*keptTail {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-keptTail:]...)
	}
}

// String cuts between words, so that no part of a secret or a path escapes scrub.
func (e *excerpt) String() string {
	if e.total <= keptHead+keptTail {
		return string(e.head) + string(e.tail)
	}
	head, tail := e.head, e.tail[len(e.tail)-keptTail:]
	head = head[:max(bytes.LastIndexAny(head, " \n"), 0)]
	if i := bytes.IndexAny(tail, " \n"); i >= 0 {
		tail = tail[i+1:]
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, e.total-len(head)-len(tail), tail)
}

// failureList returns a last line that names the failing tests, since a runner's
// own mention of them may be cut out, or turned off by the project's choice of reporter.
func failureList(tests []Test) string {
	const maxNames = 50
	var names []string
	for _, test := range tests {
		if test.Status != Passed && test.Status != Skipped {
			names = append(names, firstLine(redact.Text(test.Name)))
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > maxNames {
		names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return "Failing tests: " + strings.Join(names, ", ") + "\n"
}

// scrub makes text fit to be saved and shown to a model.
func scrub(text, root string) string {
	given, _ := filepath.Abs(root)
	for _, path := range []string{realPath(root), given} {
		if filepath.Dir(path) != path {
			text = strings.NewReplacer("file://"+path, ".", path, ".", filepath.ToSlash(path), ".").Replace(text)
		}
	}
	return strings.ToValidUTF8(redact.Text(text), "\uFFFD")
}

func firstLine(text string) string {
	const maxRunes = 300
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return line
}
