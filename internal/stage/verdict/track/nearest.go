package track

import (
	"cmp"
	"path"
	"slices"
)

// nearest sorts files of the same name first, then those of the same folder.
func nearest(from string, files []string) []string {
	dir, name := path.Split(from)
	distance := func(file string) int {
		switch d, n := path.Split(file); {
		case n == name:
			return 0
		case d == dir:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return files
}

// A fileSet gives the files that are nearest to any one, without a look at them all.
type fileSet struct {
	all           []string
	byName, byDir map[string][]string
}

func newFileSet(files []string) *fileSet {
	s := &fileSet{all: files, byName: map[string][]string{}, byDir: map[string][]string{}}
	for _, file := range files {
		dir, name := path.Split(file)
		s.byName[name], s.byDir[dir] = append(s.byName[name], file), append(s.byDir[dir], file)
	}
	return s
}

// nearest returns the first searchLimit files in the order of [nearest].
func (s *fileSet) nearest(from string) (files []string) {
	dir, name := path.Split(from)
	taken := map[string]bool{}
	for _, group := range [][]string{s.byName[name], s.byDir[dir], s.all} {
		for _, file := range group {
			if len(files) == searchLimit {
				return files
			}
			if !taken[file] {
				taken[file], files = true, append(files, file)
			}
		}
	}
	return files
}
