// Package glob matches slash-separated paths against patterns written as in a .gitignore file.
package glob

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bugbot/bugbot/internal/base/fault"
)

type rule struct {
	pattern  string
	negated  bool
	folders  bool // matches folders only
	anchored bool // matches the whole path, not only its last name
}

// List is a sequence of patterns, of which the last that matches decides.
type List []rule

// Compile reads patterns from settings. Beyond .gitignore's syntax it takes {a,b} and a leading "./".
func Compile(patterns []string) (List, error) {
	var list List
	for _, p := range patterns {
		line := strings.TrimSpace(p)
		if line == "." || line == "./" {
			line = "*"
		} else if strings.HasPrefix(line, "./") {
			line = line[1:]
		}
		r, ok := parse(line)
		if !ok {
			return nil, fault.Causef("%q is not a valid pattern", p).
				Remedyf("Write it as in .gitignore, such as docs/, *.pb.go or api/**/gen.go.")
		}
		list = append(list, r)
	}
	return list, nil
}

var literalBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// Parse reads the lines of an ignore file. Like git, it skips those it cannot read.
func Parse(lines []string) List {
	var list List
	for _, line := range lines {
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		if r, ok := parse(literalBraces.Replace(trimmed)); ok && line[0] != '#' {
			list = append(list, r)
		}
	}
	return list
}

func parse(line string) (r rule, ok bool) {
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.folders = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.pattern = strings.TrimPrefix(line, "/")
	if strings.HasSuffix(r.pattern, "/**") {
		r.pattern += "/*" // what is inside the folder, not the folder
	}
	return r, r.pattern != "" && doublestar.ValidatePattern(r.pattern)
}

// decide judges name alone, without regard to the folders above it.
func (l List) decide(name string, folder bool) (matched, decided bool) {
	for i := len(l) - 1; i >= 0; i-- {
		r, subject := l[i], name
		if !r.anchored {
			subject = path.Base(name)
		}
		if (folder || !r.folders) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.negated, true
		}
	}
	return false, false
}

// Match reports whether the list covers a file, itself or through a folder above it.
// The deepest match decides, so "!" can take one file back out of a folder.
func (l List) Match(file string) bool {
	for name := file; len(l) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if matched, decided := l.decide(name, name != file); decided {
			return matched
		}
	}
	return false
}

// Ignorer applies the .gitignore files of a tree. It is not safe for concurrent use.
type Ignorer struct {
	base  List
	read  func(file string) []string
	lists map[string]List
}

// NewIgnorer returns an Ignorer that calls read once for each .gitignore it needs. The base rules rank lowest.
func NewIgnorer(base List, read func(file string) []string) *Ignorer {
	return &Ignorer{base: base, read: read, lists: map[string]List{}}
}

// Ignored reports whether name, or a folder above it, is ignored.
func (g *Ignorer) Ignored(name string, folder bool) bool {
	if parent := path.Dir(name); parent != "." && g.Ignored(parent, true) {
		return true
	}
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		list, ok := g.lists[dir]
		if !ok {
			list = Parse(g.read(path.Join(dir, ".gitignore")))
			g.lists[dir] = list
		}
		if matched, decided := list.decide(strings.TrimPrefix(name, dir+"/"), folder); decided {
			return matched
		}
	}
	matched, _ := g.base.decide(name, folder)
	return matched
}
