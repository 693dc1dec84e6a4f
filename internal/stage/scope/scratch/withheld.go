package scratch

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// readByLibraries matches the variables that tests can need without naming them.
var readByLibraries = regexp.MustCompile(`^(PG|MYSQL_|REDIS|MONGO)`)

// Withheld returns the variables and files that commands are denied here, and that may explain a failure or a
// skipped test: those that its output or the project's code names. A variable is written as $NAME.
func (p *Place) Withheld(output string) (named []string) {
	sought := map[string]string{} // by the word to look for
	for _, name := range redact.Withheld(proc.Environ(), p.PassEnv...) {
		if sought[name] = "$" + name; readByLibraries.MatchString(name) {
			output += " " + name
		}
	}
	for _, file := range p.site.lacks() {
		// A name such as "out" or "gh" is in any code, and says nothing.
		if word := path.Base(filepath.ToSlash(file)); strings.Contains(word, ".") && !toolOutput.Match(word) || strings.Contains(output, word+"/") {
			sought[word] = text.Scrubbed(file, p.Repo.Root)
		}
	}
	search := func(data []byte) {
		for word, name := range sought {
			if bytes.Contains(data, []byte(word)) {
				named = append(named, name)
				delete(sought, word)
			}
		}
	}
	search([]byte(output))
	for _, f := range p.Snapshot.Files {
		if len(sought) > 0 && f.Size <= workspace.MaxSource && (f.Reason == "" || filekind.IsTest(f.Path)) {
			data, _ := p.Snapshot.Bytes(f.Path)
			search(data)
		}
	}
	slices.Sort(named)
	return named
}

// Remedy names what was withheld from the tests, and says how to give it to them. It is "" if nothing was.
func Remedy(withheld []string) string {
	var ways []string
	if slices.ContainsFunc(withheld, IsVariable) {
		ways = append(ways, "--pass-env NAME gives them a variable")
	}
	if slices.ContainsFunc(withheld, func(name string) bool { return !IsVariable(name) }) {
		ways = append(ways, "`link:` in .bugbot.yaml gives them a file of the project")
	}
	if len(ways) == 0 {
		return ""
	}
	return "Withheld from the tests: " + text.List(withheld, 5) + "; " + strings.Join(ways, ", and ") + "."
}

// IsVariable reports whether something that [Place.Withheld] returned is a variable.
func IsVariable(name string) bool { return strings.HasPrefix(name, "$") }
