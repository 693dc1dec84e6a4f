package track

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// predates reports whether f's file is in a version from before f was found, without f's lines:
// an edit was taken back, or another branch checked out.
func (m *mover) predates(f *state.Finding) bool {
	if f.Print == "" || slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Version == f.Version }) {
		return false
	}
	earlier := slices.ContainsFunc(m.state.Coverage[f.File], func(r *state.Review) bool {
		return r.Version == f.Version && r.Run < f.Run || r.Base == f.Version && r.Run <= f.Run
	})
	return earlier && !m.at(f, f.File) && !m.fixStands(f) && !m.resembles(f)
}

// fixStands reports whether the test of a proven fix is in the tree. If so, that fix is what restored the earlier text.
func (m *mover) fixStands(f *state.Finding) bool {
	return slices.ContainsFunc(f.Attempts, func(a state.Attempt) bool {
		return a.Outcome == state.Verified && !a.Undone && a.Test != nil &&
			!slices.ContainsFunc(a.Test.Files, func(file string) bool { return m.tree.Version(file) == "" })
	})
}

// resembles reports whether the code at f's place is so like the buggy code that the bug may be older than
// its report: comments aside, all of the snippet is there, or most of it and no judge has blamed a change.
func (m *mover) resembles(f *state.Finding) bool {
	lines := m.tree.Text(f.File)
	here := statements(slice(lines, source.Block(f.File, lines, Lines(f))))
	quoted, found := statements(strings.Split(f.Snippet, "\n")), 0
	for _, q := range quoted {
		if slices.Contains(here, q) {
			found++
		}
	}
	d := f.Ruling()
	blamed := d != nil && d.Call == state.CallReal && d.Base != ""
	return found > 0 && (found == len(quoted) || 2*found > len(quoted) && !blamed) || d != nil && d.Call == state.CallPreexisting
}

var comment = regexp.MustCompile(`(^|\s)(#|//|/\*|-- ).*`)

// statements returns lines without their comments and white space, less those too short to tell anything.
func statements(lines []string) (code []string) {
	for _, line := range lines {
		line = strings.Join(strings.Fields(comment.ReplaceAllString(line, "")), "")
		if len(line) > 3 {
			code = append(code, line)
		}
	}
	return code
}
