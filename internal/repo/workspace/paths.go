package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
)

// limit restricts v to the paths of a request and names them.
func (r *Repo) limit(v *View, q Request) error {
	dir, err := filepath.Abs(cmp.Or(q.Dir, r.Root))
	if err != nil {
		return err
	}
	dir = paths.Resolve(dir) // ".." starts from the real folder, as it does for the system
	for _, given := range q.Paths {
		name, err := r.findPath(v, dir, given)
		if err != nil {
			return err
		}
		v.Paths = append(v.Paths, name)
	}
	if len(v.Paths) == 0 || slices.Contains(v.Paths, ".") {
		v.Paths = nil
		return nil
	}
	slices.Sort(v.Paths)
	v.Paths = slices.Compact(v.Paths)

	const shown = 5
	var names []string
	for _, name := range v.Paths[:min(len(v.Paths), shown)] {
		if v.Snapshot.holdsFolder(name) {
			name += "/"
		}
		names = append(names, name)
	}
	list := strings.Join(names, ", ")
	if len(v.Paths) > shown {
		list += fmt.Sprintf(" and %d more", len(v.Paths)-shown)
	}
	if v.Base != nil {
		list = v.Name + " in " + list
	}
	v.Name = list
	return nil
}

// findPath returns the root-relative name of a file or folder of v.
func (r *Repo) findPath(v *View, dir, given string) (string, error) {
	full := filepath.Clean(paths.From(dir, given))
	if filepath.Base(full) == "..." && !paths.Exists(full) {
		full = filepath.Dir(full) // as in go test ./...
	}
	name, inside := r.relative(full)
	switch {
	case given == "":
		return "", fault.Causef("a PATH is empty").Remedyf("Name a file or folder in %s.", r.Root)
	case !inside:
		return "", fault.Causef("%s is outside %s", given, r.Root).
			Remedyf("Name a path inside that folder, or run bugbot where the path is.")
	case name == "." || v.Snapshot.holds(name) || v.Base != nil && v.Base.holds(name):
		return name, nil
	}
	for omitted, reason := range v.Snapshot.omitted {
		if paths.Under(name, omitted) {
			return "", fault.Causef("%s is left out (%s)", given, reason).
				Remedyf("Name a file or folder that is part of the project.")
		}
	}
	for _, f := range v.Snapshot.Files {
		spelt := f.Path[:min(len(f.Path), len(name))]
		if !strings.EqualFold(spelt, name) || !paths.Under(f.Path, spelt) {
			continue
		}
		if paths.Exists(full) { // the file system ignores letter case
			return spelt, nil
		}
		return "", fault.Causef("%s matches no file", given).Remedyf("Did you mean %s?", spelt)
	}
	return "", fault.Causef("%s matches no file", given).
		Remedyf("Name a file or folder of the project, relative to the working directory.")
}

func (s *Snapshot) holds(name string) bool {
	_, ok := s.index(name)
	return ok || s.holdsFolder(name)
}

func (s *Snapshot) holdsFolder(name string) bool {
	i, _ := s.index(name + "/")
	return i < len(s.Files) && paths.Under(s.Files[i].Path, name)
}
