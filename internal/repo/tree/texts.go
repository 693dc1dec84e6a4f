package tree

import (
	"sync"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// A generation of texts is full when it has both so many lines and so many texts.
// The second keeps the versions of one huge file from pushing each other out.
const (
	generationLines = 100_000
	generationTexts = 8
)

// texts keeps the texts that were last asked for, with what has been worked out about them.
type texts struct {
	mu         sync.Mutex
	young, old map[textKey]text
	lines      int // in young
}

// A textKey has the path of a file in the tree, or an earlier version.
type textKey struct{ path, version string }

type text struct {
	*source.Text
	ok bool
}

func (c *texts) get(key textKey, read func() ([]string, bool)) text {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, known := c.young[key]
	if known {
		return t
	}
	if t, known = c.old[key]; !known {
		lines, ok := read()
		t = text{source.NewText(lines), ok}
	}
	if c.young == nil || c.lines >= generationLines && len(c.young) >= generationTexts {
		c.young, c.old, c.lines = map[textKey]text{}, c.young, 0
	}
	c.young[key], c.lines = t, c.lines+len(t.Lines)
	return t
}
