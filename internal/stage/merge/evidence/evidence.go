// Package evidence checks what a model says about code against the code: that
// the file it names exists, and that the snippet it quotes stands there.
package evidence

import (
	"math"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// A Checker checks claims about one tree. It is safe for concurrent use if its
// read function is.
type Checker struct {
	byBase map[string][]string // paths by their last element, in lower case
	read   func(path string) ([]string, error)
	last   atomic.Pointer[fileText] // reports tend to come file by file
}

type fileText struct {
	path string
	*source.Text
}

func (c *Checker) text(file string, lines []string) *source.Text {
	last := c.last.Load()
	if last == nil || last.path != file {
		last = &fileText{file, source.NewText(lines)}
		c.last.Store(last)
	}
	return last.Text
}

// New returns a Checker for the tree that holds paths. It calls read, which
// returns a file's lines, only for those paths.
func New(paths []string, read func(path string) ([]string, error)) *Checker {
	c := &Checker{byBase: make(map[string][]string, len(paths)), read: read}
	for _, p := range paths {
		c.byBase[baseKey(p)] = append(c.byBase[baseKey(p)], p)
	}
	return c
}

func baseKey(p string) string { return strings.ToLower(path.Base(p)) }

// A Placement says where a report belongs and how good its evidence is.
type Placement struct {
	File  string       // "" when the report fits no file
	Range source.Range // the cited lines, or the nearest copy of a snippet that stands outside them
	Code  source.Range // where the snippet stands; Range when it was not found

	Found    bool // the snippet stands in File
	Invented bool // a snippet was given and is nowhere in File
	Complete bool // Found, and the report has a line and a scenario
}

// Place finds the code that r is about. The session worked in copyDir, on the
// files assigned. A report whose path names no single file goes to the one
// assigned file that holds its snippet; a path that leaves the tree fits none.
// A snippet in a file that cannot be read is neither Found nor Invented.
func (c *Checker) Place(r answer.Report, copyDir string, assigned []string) Placement {
	file, outside := c.resolve(r.File, copyDir, assigned)
	if file != "" {
		return c.placeIn(file, r)
	}
	if outside || strings.TrimSpace(r.Snippet) == "" {
		return Placement{}
	}
	var only Placement
	for _, file := range assigned {
		if file == only.File || !c.has(file) {
			continue
		}
		if p := c.placeIn(file, r); p.Found {
			if only.Found {
				return Placement{}
			}
			only = p
		}
	}
	return only
}

func (c *Checker) has(file string) bool { return slices.Contains(c.byBase[baseKey(file)], file) }

func (c *Checker) placeIn(file string, r answer.Report) Placement {
	cited := source.Range{Start: r.Line, End: r.EndLine}
	if r.Line < 1 {
		_, cited = cutLines(r.File)
	}
	hasLine := cited.Start >= 1
	cited = cited.Clamp(math.MaxInt32)
	lines, err := c.read(file)
	if err != nil {
		return Placement{File: file, Range: cited, Code: cited}
	}
	p := Placement{File: file, Range: cited.Clamp(len(lines)), Code: cited.Clamp(len(lines))}
	if strings.TrimSpace(r.Snippet) == "" {
		return p
	}
	code, found := c.text(file, lines).Locate(source.NewQuote(r.Snippet), cited)
	if !found || shown.IsNotebook(file) {
		code, found = shown.Locate(file, lines, r.Snippet, cited)
	}
	if !found {
		p.Invented = true
		return p
	}
	if !hasLine || !code.Overlaps(cited) {
		p.Range = code
	}
	p.Code, p.Found, p.Complete = code, true, hasLine && strings.TrimSpace(r.Scenario) != ""
	return p
}
