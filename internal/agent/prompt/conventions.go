package prompt

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// MaxConvention is how many bytes of one convention file are quoted.
const MaxConvention = 32 << 10

var conventionNames = []string{"agents.md", "claude.md", "bugbot.md"}

// A Convention is a file in which a project tells reviewers how it works.
type Convention struct {
	Path, Text string
	Cut        bool // it is longer than MaxConvention
}

// Conventions are all the convention files of a tree, outermost first.
type Conventions []Convention

// ReadConventions finds the convention files of a snapshot.
func ReadConventions(s *workspace.Snapshot) Conventions {
	var all Conventions
	for _, f := range s.Files {
		if !slices.Contains(conventionNames, strings.ToLower(path.Base(f.Path))) {
			continue
		}
		lines, err := s.Lines(f.Path)
		c := Convention{Path: f.Path, Text: strings.TrimSpace(strings.Join(lines, "\n"))}
		if err != nil || c.Text == "" {
			continue
		}
		if len(c.Text) > MaxConvention {
			c.Cut = true
			c.Text = strings.ToValidUTF8(c.Text[:MaxConvention], "") + fmt.Sprintf("\n[%d more bytes are not shown]", len(c.Text)-MaxConvention)
		}
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b Convention) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	return all
}

// For returns the conventions in the folders of these files and above them. A text is given once.
func (all Conventions) For(files []string) []Convention {
	var some []Convention
	for _, c := range all {
		dir, _ := path.Split(c.Path)
		if slices.ContainsFunc(files, func(f string) bool { return strings.HasPrefix(f, dir) }) &&
			!slices.ContainsFunc(some, func(o Convention) bool { return o.Text == c.Text }) {
			some = append(some, c)
		}
	}
	return some
}
