package track

import (
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

const (
	// distinctive is how many characters a stretch of code needs before its reappearance counts as evidence.
	distinctive = 30
	maxContext  = 6
)

// indented lists the kinds of file in which indentation changes what a line does.
var indented = []string{".py", ".pyi", ".yaml", ".yml", ".hs", ".fs", ".nim", ".coffee", ".elm", ".scala", ".gd", ".bzl"}

// Marks returns a mark for the function around each place, without repeats.
func (k *Tracker) Marks(places ...Place) []state.Mark {
	var marks []state.Mark
	for _, p := range places {
		lines := k.Tree.Text(p.File)
		if len(lines) == 0 {
			continue
		}
		m := mark(p.File, k.Tree.Version(p.File), lines, k.block(p))
		if m.Print != "" && !slices.ContainsFunc(marks, func(o state.Mark) bool { return sameCode(m, o) }) {
			marks = append(marks, m)
		}
	}
	return marks
}

// block returns the lines of the function around a place.
func (k *Tracker) block(p Place) source.Range { return k.Tree.Source(p.File).Block(p.File, p.Range) }

// function returns the text of the function around f.
func (k *Tracker) function(f *state.Finding) []string {
	return slice(k.Tree.Text(f.File), k.block(Place{f.File, Lines(f)}))
}

func sameCode(a, b state.Mark) bool { return a.File == b.File && a.Print == b.Print }

func mark(file, version string, lines []string, r source.Range) state.Mark {
	return state.Mark{File: file, Line: r.Start, Version: version, Print: source.Fingerprint(lines, r), Indent: indentOf(file, lines, r)}
}

func indentOf(file string, lines []string, r source.Range) string {
	if !slices.Contains(indented, strings.ToLower(path.Ext(file))) {
		return ""
	}
	h := fnv.New32a()
	for _, line := range slice(lines, r) {
		if code := strings.TrimLeft(line, " \t"); code != "" {
			fmt.Fprintln(h, len(line)-len(code))
		}
	}
	return fmt.Sprintf("%08x", h.Sum32())
}

func slice(lines []string, r source.Range) []string {
	end := max(0, min(r.End, len(lines)))
	return lines[min(max(r.Start-1, 0), end):end]
}

// stands reports whether the marked code is somewhere in a text.
func stands(m state.Mark, text *source.Text) bool {
	r, ok := text.Find(m.Print, m.Line)
	return ok && (m.Indent == "" || m.Indent == indentOf(m.File, text.Lines, r))
}

func present(t *tree.Tree, m state.Mark) bool {
	return t.Version(m.File) == m.Version || stands(m, t.Source(m.File))
}

// Intact reports whether all the marked code is in the tree.
func (k *Tracker) Intact(marks []state.Mark) bool {
	return !slices.ContainsFunc(marks, func(m state.Mark) bool { return !present(k.Tree, m) })
}

// stretch returns the marked lines in the version that they were marked in.
func (k *Tracker) stretch(m state.Mark) (source.Range, bool) {
	switch k.Tree.Version(m.File) {
	case "":
		return source.Range{}, false
	case m.Version:
		return k.Tree.Source(m.File).Find(m.Print, m.Line)
	}
	old, _ := k.Tree.OldSource(m.Version)
	return old.Find(m.Print, m.Line)
}

// removed marks what edits have taken out of the functions in which f was last seen.
func (k *Tracker) removed(f *state.Finding) []state.Mark {
	var marks []state.Mark
	for _, m := range f.Code {
		if block, ok := k.stretch(m); ok && !present(k.Tree, m) {
			hunks, _ := k.Tree.Diff(m.Version, m.File)
			old, _ := k.Tree.Old(m.Version)
			marks = append(marks, k.replaced(m.File, old, hunks, block)...)
		}
	}
	return marks
}

// editedFrom marks all that has been edited away from an earlier text of a file.
func (k *Tracker) editedFrom(file string, old []string) []state.Mark {
	return k.replaced(file, old, source.Diff(old, k.Tree.Text(file)), source.Range{Start: 1, End: len(old)})
}

// replaced marks what has been edited away from some lines of an earlier version of a file.
// Each mark takes in neighbouring lines until it is distinctive and absent now, so
// that undoing a pure insertion brings one back too.
func (k *Tracker) replaced(file string, old []string, hunks []source.Hunk, within source.Range) []state.Mark {
	now := k.Tree.Source(file)
	var marks []state.Mark
	first := sort.Search(len(hunks), func(i int) bool { return hunks[i].OldStart+hunks[i].OldLines >= within.Start })
	for _, h := range hunks[first:] {
		r := source.Range{Start: h.OldStart, End: h.OldStart + h.OldLines - 1}
		if r.Start-1 > within.End {
			break
		}
		for context := 0; context <= maxContext; context++ {
			wide := source.Range{Start: max(1, r.Start-context), End: min(len(old), r.End+context)}
			size := len(strings.Join(strings.Fields(strings.Join(slice(old, wide), " ")), ""))
			if size == 0 || size < distinctive && context < maxContext {
				continue
			}
			if m := mark(file, k.Tree.Version(file), old, wide); !stands(m, now) {
				marks = append(marks, m)
				break
			}
		}
	}
	return marks
}

// returned reports whether an edit has brought back any of the removed code, or some earlier
// form of the code in which the bug was seen, which need not match what the fix took out.
func (k *Tracker) returned(f *state.Finding, d *state.Decision) bool {
	if !removal(d) || len(d.Removed) == 0 && (len(d.RestsOn) > 0 || d.By == state.ByLinter) {
		return false
	}
	edited := false
	for _, m := range append([]state.Mark{{File: f.File, Version: d.Version}}, d.Removed...) {
		version := k.Tree.Version(m.File)
		if version == m.Version || version == "" {
			continue
		}
		edited = true
		if stands(m, k.Tree.Source(m.File)) || slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Version == version }) {
			return true
		}
	}
	missing := func(m state.Mark) bool {
		return !present(k.Tree, m) && (!slices.Contains(f.Former, m.File) || !stands(m, k.Tree.Source(f.File)))
	}
	return edited && slices.ContainsFunc(buggyCode(f), func(marks []state.Mark) bool {
		return len(marks) > 0 && !slices.ContainsFunc(marks, missing)
	})
}

// buggyCode returns each form of the code in which f was last reported or was ever confirmed.
func buggyCode(f *state.Finding) [][]state.Mark {
	forms := [][]state.Mark{f.Code}
	for i := range f.Decisions {
		if d := &f.Decisions[i]; d.Binding() && !d.Overruled && confirms(d) {
			forms = append(forms, d.RestsOn)
		}
	}
	return forms
}
