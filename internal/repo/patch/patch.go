// Package patch holds exact changes to files, and puts them into the user's tree whole or not at all.
package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// Content is a file at one moment.
type Content struct {
	Exists bool   `json:"exists"`
	Data   []byte `json:"data,omitempty"`
}

// Equal reports whether two contents are the same, byte for byte.
func (c Content) Equal(o Content) bool { return c.Exists == o.Exists && bytes.Equal(c.Data, o.Data) }

// A File is the change to one file.
type File struct {
	Path       string  `json:"path"`
	Old        Content `json:"old"`
	New        Content `json:"new"`
	Executable bool    `json:"executable,omitempty"` // for a file that is created; any other keeps its mode

	// Mode is set in the record of a patch that is being applied, so that a deleted file comes back as it was.
	Mode fs.FileMode `json:"mode,omitempty"`
}

// A Patch changes some files, each once. It is sorted by path.
type Patch []File

// Paths returns the paths that the patch changes.
func (p Patch) Paths() []string {
	paths := make([]string, len(p))
	for i, f := range p {
		paths[i] = f.Path
	}
	return paths
}

// Lookup returns the change to a file.
func (p Patch) Lookup(path string) (File, bool) {
	i, ok := slices.BinarySearchFunc(p, path, func(f File, path string) int { return cmp.Compare(f.Path, path) })
	if !ok {
		return File{}, false
	}
	return p[i], true
}

// Reverse returns the patch that takes p back.
func (p Patch) Reverse() Patch {
	r := slices.Clone(p)
	for i := range r {
		r[i].Old, r[i].New = r[i].New, r[i].Old
	}
	return r
}

// Then returns the patch that does p and then q.
func (p Patch) Then(q Patch) Patch {
	all := slices.DeleteFunc(slices.Clone(p), func(f File) bool { _, later := q.Lookup(f.Path); return later })
	for _, f := range q {
		if first, ok := p.Lookup(f.Path); ok {
			f.Old, f.Executable = first.Old, f.Executable || first.Executable
		}
		if !f.Old.Equal(f.New) {
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return all
}

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Write makes the files under dir what the patch makes them, whatever they were. It is for bugbot's own copies.
func (p Patch) Write(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range p {
		if f.New.Exists {
			err = cmp.Or(root.MkdirAll(path.Dir(f.Path), 0o755), root.WriteFile(f.Path, f.New.Data, f.mode()))
		} else if failed := root.Remove(f.Path); !errors.Is(failed, fs.ErrNotExist) {
			err = failed
		}
		if err != nil {
			return fmt.Errorf("patch a copy: %w", err)
		}
	}
	return nil
}

// Diff returns the patch in the form that `git apply` reads, but only names a binary file.
func (p Patch) Diff() string { return p.diff(false) }

func (p Patch) diff(withBinary bool) string {
	var b strings.Builder
	for _, f := range p {
		from, to := quoted("a/"+f.Path), quoted("b/"+f.Path)
		fmt.Fprintf(&b, "diff --git %s %s\n", from, to)
		switch {
		case !f.Old.Exists:
			fmt.Fprintf(&b, "new file mode 100%o\n", f.mode())
			from = "/dev/null"
		case !f.New.Exists:
			fmt.Fprintf(&b, "deleted file mode 100%o\n", f.mode())
			to = "/dev/null"
		}
		if !withBinary && (binary(f.Old.Data) || binary(f.New.Data)) {
			fmt.Fprintf(&b, "Binary files %s and %s differ\n", from, to)
			continue
		}
		b.WriteString(source.GitDiff(label(from), label(to), string(f.Old.Data), string(f.New.Data)))
	}
	return b.String()
}

// label ends a name that holds a space with a tab, as git does.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quoted spells a path as git does.
func quoted(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f || r == '"' || r == '\\' }) {
		return name
	}
	var b strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c >= 0x7f || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
