package source

import (
	"cmp"
	"hash/maphash"
	"path"
	"slices"
	"strings"
)

// A Rename is a file that may have moved, with edits, from one path to another.
type Rename struct {
	From, To   string
	similarity float64
}

// Renames returns the pairs of a deleted and an added file that have the same extension and share more than half
// of their distinct lines, the closest first. It reads each file once, with before or after.
func Renames(deleted, added []string, before, after func(path string) []string) []Rename {
	seed := maphash.MakeSeed()
	filesByLine, sizes := map[uint64][]int32{}, make([]int, len(deleted))
	for i, from := range deleted {
		lines := distinctLines(seed, before(from))
		sizes[i] = len(lines)
		for _, line := range lines {
			filesByLine[line] = append(filesByLine[line], int32(i))
		}
	}
	var found []Rename
	for _, to := range added {
		lines, counts := distinctLines(seed, after(to)), make([]int, len(deleted))
		for _, line := range lines {
			for _, i := range filesByLine[line] {
				counts[i]++
			}
		}
		for i, from := range deleted {
			similarity := float64(counts[i]) / float64(max(len(lines), sizes[i], 1))
			if similarity > 0.5 && path.Ext(from) == path.Ext(to) {
				found = append(found, Rename{from, to, similarity})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Rename) int { return cmp.Compare(b.similarity, a.similarity) })
	return found
}

// distinctLines returns a hash of each distinct line that is more than punctuation.
func distinctLines(seed maphash.Seed, lines []string) []uint64 {
	var hashes []uint64
	for _, line := range lines {
		if code := strings.TrimSpace(line); len(code) > 2 {
			hashes = append(hashes, maphash.String(seed, code))
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
