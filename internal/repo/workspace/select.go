package workspace

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// Selection divides a scope into what is reviewed and what is not. All its lists are sorted.
type Selection struct {
	Targets  []Target
	LeftOut  map[filekind.Reason]int
	Changed  []string // every path in scope: those left out, and both names of a renamed file, too
	TooLarge []string // worth a review, but over MaxSource; not in Targets or LeftOut
	Skipped  []string // pipes, sockets and the like, and folders that cannot be read; counted in LeftOut

	// Named are the files left out that deserve more than a count: in a change all, and otherwise those in doubt.
	Named []Omission

	view             *View
	include, exclude glob.List
}

// An Omission is a file that is left out.
type Omission struct {
	Path     string
	Reason   filekind.Reason
	Doubtful bool // it may be product code
}

// Remedy says what brings back the files that are left out for a reason.
func Remedy(reason filekind.Reason) string {
	switch reason {
	case Excluded:
		return "change `exclude:` in " + configName
	case Ignored, Leftover:
		return "track in git to review"
	case Submodule:
		return "run bugbot there to review"
	case NotCheckedOut:
		return "check out to review"
	case filekind.Secret:
		return "rename, or move the key out, to review"
	case filekind.Binary, filekind.Empty, Symlink, Special, Unreadable, StateFile:
		return "no setting brings these back"
	}
	return "list under `include:` in " + configName + " to review"
}

// Target is a file to review.
type Target struct {
	File
	BasePath, BaseVersion string // "" for a new file, and when the scope is no change
	Deleted               bool   // only Path, BasePath and BaseVersion are set
}

// Excluded reports whether the exclude patterns cover a path.
func (s *Selection) Excluded(path string) bool { return s.exclude.Match(path) }

type selector struct {
	Selection
	err error
}

// Select picks the files to review. Patterns are written as in .gitignore. Include brings back files that are
// left out for their kind, except secrets and binary files; exclude leaves out more, and wins.
// A file that is worth a review but cannot be read is an error.
func (v *View) Select(include, exclude []string) (*Selection, error) {
	s := &selector{Selection: Selection{view: v}}
	s.LeftOut = map[filekind.Reason]int{}
	var err error
	if s.include, err = glob.Compile(include); err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	if s.exclude, err = glob.Compile(exclude); err != nil {
		return nil, fmt.Errorf("exclude: %w", err)
	}
	if v.Base == nil {
		s.whole()
	} else {
		s.change()
	}
	for name, reason := range v.Snapshot.omitted {
		if s.inScope(name) && (v.Base == nil || reason == Unreadable || reason == Leftover && v.Live) && v.Snapshot.submoduleOf(name) == "" {
			s.leaveOut(name, reason, false)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	slices.Sort(s.Changed)
	slices.Sort(s.Skipped)
	slices.SortFunc(s.Named, func(a, b Omission) int { return cmp.Compare(a.Path, b.Path) })
	return &s.Selection, nil
}

func (s *Selection) inScope(name string) bool {
	return s.view.Paths == nil || paths.Under(name, s.view.Paths...)
}

func (s *selector) leaveOut(name string, reason filekind.Reason, doubtful bool) {
	if reason == Special || reason == Unreadable {
		if s.Excluded(name) || s.Excluded(name+"/") {
			reason = Excluded
		} else {
			s.Skipped = append(s.Skipped, name)
		}
	}
	s.LeftOut[reason]++
	if doubtful = doubtful && !s.Excluded(name) && !s.Excluded(name+"/"); doubtful || s.view.Base != nil {
		s.Named = append(s.Named, Omission{name, reason, doubtful})
	}
}

// Reason returns why the file at a path is left out, in scope or not, or "". A path that holds no file goes by its name.
func (s *Selection) Reason(name string) filekind.Reason {
	snapshot := s.view.Snapshot
	f, ok := snapshot.File(name)
	if ok {
		return s.reason(f)
	}
	if _, sparse := snapshot.sparse[name]; sparse {
		return NotCheckedOut
	}
	if dir := parentIn(name, snapshot.omitted); snapshot.omitted[dir] == Unreadable || snapshot.omitted[dir] == NotCheckedOut {
		return snapshot.omitted[dir]
	}
	if filekind.IsLeftover(name) {
		return Leftover
	}
	return s.reason(File{Path: name, Reason: filekind.Of(name, []byte("text"))})
}

// Holds reports whether a path lies in the scope's folders, and no pattern excludes it.
func (s *Selection) Holds(name string) bool { return s.inScope(name) && !s.Excluded(name) }

// reason returns why f is left out, or "".
func (s *Selection) reason(f File) filekind.Reason {
	switch {
	case f.secret || f.binary || slices.Contains([]filekind.Reason{filekind.Secret, filekind.Empty, Symlink, Special, Submodule}, f.Reason):
		return f.Reason
	case f.Reason != "" && f.Reason != Unreadable && !s.include.Match(f.Path) &&
		(!slices.Contains(s.view.Paths, f.Path) || f.Reason != filekind.Test && f.Reason != filekind.Prose):
		return f.Reason
	case s.Excluded(f.Path):
		return Excluded
	}
	return ""
}

// add files t under the targets or under a reason.
func (s *selector) add(t Target, reason filekind.Reason) {
	switch {
	case reason != "":
		// Code that is not the project's own still runs, so a change to it is in doubt.
		runs := slices.Contains([]filekind.Reason{filekind.Generated, filekind.Vendored, Symlink}, reason)
		s.leaveOut(t.Path, reason, t.doubt || s.view.Base != nil && (runs || t.BaseVersion != "" && !t.Deleted))
	case t.mode == 0 && !t.Deleted:
		s.err = cmp.Or(s.err, fault.Causef("%s cannot be read: permission denied", t.Path).
			Remedyf("Make it readable, or list it under exclude in %s.", configName))
	case t.Size > MaxSource:
		s.TooLarge = append(s.TooLarge, t.Path)
	default:
		s.Targets = append(s.Targets, t)
	}
}

func (s *selector) whole() {
	for _, f := range s.view.Snapshot.Files {
		if s.inScope(f.Path) {
			s.Changed = append(s.Changed, f.Path)
			reason := s.reason(f)
			if reason == filekind.Generated && s.view.Trusted != nil {
				if old, ok := s.view.Trusted.File(f.Path); ok && s.reviewable(&old) {
					reason = ""
				}
			}
			s.add(Target{File: f}, reason)
		}
	}
	for name := range s.view.Snapshot.sparse {
		if s.inScope(name) {
			s.leaveOut(name, NotCheckedOut, false)
		}
	}
}

// reviewable reports whether f, on either side of a change, is text that would be reviewed.
func (s *selector) reviewable(f *File) bool {
	return f != nil && f.mode != 0 && f.Size <= MaxSource && s.reason(*f) == ""
}

func (s *selector) change() {
	type sides struct{ now, old *File }
	var changes []sides
	var added, deleted []File
	s.view.eachChange(func(now, old *File) {
		if s.inScope(cmp.Or(now, old).Path) {
			changes = append(changes, sides{now, old})
			if old == nil && s.reviewable(now) {
				added = append(added, *now)
			}
		}
		if now == nil && s.reviewable(old) {
			deleted = append(deleted, *old)
		}
	})
	origins := s.view.renames(added, deleted)
	moved := map[string]bool{}
	for _, old := range origins {
		moved[old.Path] = true
	}
	for _, c := range changes {
		name := cmp.Or(c.now, c.old).Path
		s.Changed = append(s.Changed, name)
		if old, ok := origins[name]; ok {
			c.old = &old
		}
		if !moved[name] {
			s.addChange(c.now, c.old)
		}
	}
	for _, dir := range s.view.movedSubmodules() {
		if s.inScope(dir) {
			s.Changed = append(s.Changed, dir)
			s.leaveOut(dir, Submodule, true)
		}
	}
}

func (s *selector) addChange(now, old *File) {
	if now == nil && old.Size > MaxSource && s.reason(*old) == "" {
		s.TooLarge = append(s.TooLarge, old.Path)
		return
	}
	if now == nil {
		s.add(Target{File: File{Path: old.Path, doubt: old.doubt}, BasePath: old.Path, BaseVersion: old.Version, Deleted: true}, s.reason(*old))
		return
	}
	t, reason := Target{File: *now}, s.reason(*now)
	if s.reviewable(old) {
		t.BasePath, t.BaseVersion = old.Path, old.Version
		if reason == filekind.Empty || reason == filekind.Generated {
			reason = "" // a change cannot escape review by emptying a file or calling it generated
		}
	}
	s.add(t, reason)
}

// maxCompared bounds the files read to find edited renames. Past it they count as deleted and new, and are reviewed whole.
const maxCompared = 2000

// renames returns, by new path, the deleted file that an added one came from.
func (v *View) renames(added, deleted []File) map[string]File {
	origins, taken := map[string]File{}, map[string]bool{}
	join := func(to string, old File) {
		if _, done := origins[to]; !done && !taken[old.Path] && filekind.Role(to) == filekind.Role(old.Path) {
			origins[to], taken[old.Path] = old, true
		}
	}
	// Among files with the same text, one that kept its name is the likelier origin.
	for _, key := range []func(File) string{
		func(f File) string { return f.Version + "/" + path.Base(f.Path) },
		func(f File) string { return f.Version + filekind.Role(f.Path) },
	} {
		queues := map[string][]File{}
		for _, old := range deleted {
			queues[key(old)] = append(queues[key(old)], old)
		}
		for _, now := range added {
			if queue := queues[key(now)]; len(queue) > 0 {
				join(now.Path, queue[0])
				queues[key(now)] = queue[1:]
			}
		}
		added = slices.DeleteFunc(added, func(f File) bool { return origins[f.Path].Path != "" })
		deleted = slices.DeleteFunc(deleted, func(f File) bool { return taken[f.Path] })
	}
	if len(added) > 0 && len(deleted) > 0 && len(added)+len(deleted) <= maxCompared {
		for _, r := range source.Renames(pathsOf(deleted), pathsOf(added), v.Base.linesOrNone, v.Snapshot.linesOrNone) {
			old, _ := v.Base.File(r.From)
			join(r.To, old)
		}
	}
	return origins
}

func (s *Snapshot) linesOrNone(name string) []string {
	lines, _ := s.Lines(name)
	return lines
}
