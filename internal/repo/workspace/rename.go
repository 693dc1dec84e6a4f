package workspace

import (
	"cmp"
	"hash/maphash"
	"path"
	"slices"
	"strings"
)

const (
	minSimilarity = 0.5
	// maxCompared bounds the files read to find edited renames. Past it they count as deleted and new, and are reviewed whole.
	maxCompared = 2000
)

// renames returns, by new path, the deleted file that an added one came from.
func (v *View) renames(added, deleted []File) map[string]File {
	origins, taken := map[string]File{}, map[string]bool{}
	join := func(now, old File) {
		if _, done := origins[now.Path]; !done && !taken[old.Path] {
			origins[now.Path], taken[old.Path] = old, true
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
				join(now, queue[0])
				queues[key(now)] = queue[1:]
			}
		}
		added = slices.DeleteFunc(added, func(f File) bool { return origins[f.Path].Path != "" })
		deleted = slices.DeleteFunc(deleted, func(f File) bool { return taken[f.Path] })
	}
	if len(added) > 0 && len(deleted) > 0 && len(added)+len(deleted) <= maxCompared {
		for _, c := range v.similar(added, deleted) {
			join(added[c.now], deleted[c.old])
		}
	}
	return origins
}

type candidate struct {
	now, old   int
	similarity float64
}

// similar returns the pairs of files that share most of their distinct lines, the closest first.
func (v *View) similar(added, deleted []File) []candidate {
	seed := maphash.MakeSeed()
	holders, sizes := map[uint64][]int32{}, make([]int, len(deleted))
	for i, old := range deleted {
		lines := v.Base.lineHashes(seed, old.Path)
		sizes[i] = len(lines)
		for _, line := range lines {
			holders[line] = append(holders[line], int32(i))
		}
	}
	var found []candidate
	for i, now := range added {
		lines, shared := v.Snapshot.lineHashes(seed, now.Path), make([]int, len(deleted))
		for _, line := range lines {
			for _, j := range holders[line] {
				shared[j]++
			}
		}
		for j, count := range shared {
			similarity := float64(count) / float64(max(len(lines), sizes[j], 1))
			if similarity > minSimilarity && path.Ext(now.Path) == path.Ext(deleted[j].Path) {
				found = append(found, candidate{i, j, similarity})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.similarity, a.similarity) })
	return found
}

// lineHashes returns a hash of each distinct line that is more than punctuation. A file that cannot be read has none.
func (s *Snapshot) lineHashes(seed maphash.Seed, name string) []uint64 {
	lines, _ := s.Lines(name)
	var hashes []uint64
	for _, line := range lines {
		if line = strings.TrimSpace(line); len(line) > 2 {
			hashes = append(hashes, maphash.String(seed, line))
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
