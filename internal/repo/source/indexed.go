package source

import "sync"

// scansBeforeIndex is how often a text is read through before it is indexed, which costs about as much again.
const scansBeforeIndex = 32

// A Text is the lines of a file, with all that has been worked out about them. The first question of each
// kind reads the whole text, and later ones do not. It is safe for concurrent use.
type Text struct {
	Lines []string // must not be changed

	mu       sync.Mutex
	windows  *windows
	nestings map[string]*nesting // by extension
	whole    *squeezed
	code     *squeezed // without comments
	slashes  bool      // "//" after code starts a comment
}

// NewText returns the text of lines.
func NewText(lines []string) *Text { return &Text{Lines: lines} }
