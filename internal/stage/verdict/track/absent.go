package track

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

// predates reports whether f's file is in a version from before f was found, without f's lines:
// an edit was taken back, or another branch checked out.
func (m *mover) predates(f *state.Finding) bool {
	if f.Print == "" || slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Version == f.Version }) {
		return false
	}
	return m.olderThan(f, f.File) && !m.at(f, f.File) && !m.fixStands(f) && !m.resembles(f)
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
	if quotedAt(f, lines) {
		return true
	}
	here := statements(m.function(f))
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

func uncommented(line string) string {
	if !strings.ContainsAny(line, "#/-") {
		return line
	}
	return comment.ReplaceAllString(line, "")
}

// statements returns lines without their comments and white space, less those too short to tell anything.
func statements(lines []string) (code []string) {
	for _, line := range lines {
		line = strings.Join(strings.Fields(uncommented(line)), "")
		if len(line) > 3 {
			code = append(code, line)
		}
	}
	return code
}

// needsJudge reports whether an open finding whose code has gone from its file must be judged before it stops counting.
// It need not if nothing has been written since that could hold the bug.
func (m *mover) needsJudge(f *state.Finding) bool {
	if f.Status != state.Open || f.Severity < state.S2 || f.LintOnly() {
		return false
	}
	if slices.ContainsFunc(f.Decisions, func(d state.Decision) bool { return m.counts(&d) && removal(&d) && !d.NeedsJudge && m.madeHere(f, &d) }) {
		return false
	}
	if m.UnjudgedFix(f) != nil {
		return true
	}
	edits, known := m.tree.Since(f.Tree)
	if !known {
		return slices.ContainsFunc(m.tree.Files, func(file workspace.File) bool {
			return file.Reason == "" && !m.olderThan(f, file.Path)
		})
	}
	return slices.ContainsFunc(edits, func(e tree.Edit) bool { return !m.olderThan(f, e.Path) && len(m.written(f, e).ranges) > 0 })
}

// olderThan reports whether a file is in a version that was known before f was found.
func (m *mover) olderThan(f *state.Finding, file string) bool {
	version := m.tree.Version(file)
	return slices.ContainsFunc(m.state.Coverage[file], func(r *state.Review) bool {
		return r.Version == version && r.Run < f.Run || r.Base == version && r.Run <= f.Run
	})
}

// bareCode returns lines without their comments and white space.
func bareCode(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.Join(strings.Fields(uncommented(line)), ""))
	}
	return b.String()
}

// Lost reports whether f is open and its code may be anywhere: its file is gone, or has lost the code,
// and no judge has said since that the bug went with it.
func (k *Tracker) Lost(f *state.Finding) bool {
	if gone := k.Tree.Version(f.File) == ""; gone || !f.Live() || k.Base == "" || f.Severity < state.S2 || f.LintOnly() {
		return gone && f.Live()
	}
	d := f.Ruling()
	if !f.Changed && (d == nil || d.Call != state.CallReal || d.Base != k.Base) {
		return false
	}
	return !k.quoted(f)
}
