package workspace

import (
	"path"
	"slices"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// maxCompared bounds the files read to find edited renames. Past it they count as deleted and new, and are reviewed whole.
const maxCompared = 2000

// renames returns, by new path, the deleted file that an added one came from.
func (v *View) renames(added, deleted []File) map[string]File {
	origins, taken := map[string]File{}, map[string]bool{}
	join := func(to string, old File) {
		if _, done := origins[to]; !done && !taken[old.Path] {
			origins[to], taken[old.Path] = old, true
		}
	}
	// Among files with the same text, one that kept its name is the likelier origin.
	for _, key := range []func(File) string{
		func(f File) string { return f.Version + path.Base(f.Path) },
		func(f File) string { return f.Version },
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
