// Package batch packs the files that need a review into prompts of a size that a reviewer reads well.
//
// It is only packaging: every line that needs a review is in some part, and
// coverage is recorded for files, never for batches.
package batch

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
)

const (
	// DefaultLines is the size of a part. A reviewer that is shown much more finds fewer of its bugs.
	DefaultLines = 2000

	bytesPerLine = 100 // bounds a part of very long lines
)

// A Batch is neighbouring files that have had the same angles, or one file that takes several parts.
type Batch struct {
	Pending []coverage.Pending
	Parts   []Part
}

// A Part is what one session is shown.
type Part []Piece

// A Piece is a file, or a part of one.
type Piece struct {
	Pending coverage.Pending
	Range   source.Range // lines of the file; for a change, hunks
	Total   int          // lines or hunks in all
	Cuts    []string     // what is left out of the file
	size    size
}

type size struct{ lines, bytes int }

func (a size) plus(b size) size       { return size{a.lines + b.lines, a.bytes + b.bytes} }
func (a size) within(limit size) bool { return a.lines <= limit.lines && a.bytes <= limit.bytes }

// Pack packs pending files into batches whose parts have about so many lines.
func Pack(t *tree.Tree, pending []coverage.Pending, lines int) []Batch {
	limit := size{lines, lines * bytesPerLine}
	pending = slices.Clone(pending)
	slices.SortStableFunc(pending, func(a, b coverage.Pending) int {
		dirA, nameA := path.Split(a.Path)
		dirB, nameB := path.Split(b.Path)
		return cmp.Or(cmp.Compare(dirA, dirB), cmp.Compare(nameA, nameB))
	})

	var batches []Batch
	filling := map[string]int{} // the batch that takes more files, by what they have had
	for _, file := range pending {
		pieces := cut(t, file, limit)
		if len(pieces) > 1 {
			b := Batch{Pending: []coverage.Pending{file}}
			for _, p := range pieces {
				b.Parts = append(b.Parts, Part{p})
			}
			batches = append(batches, b)
			continue
		}
		kind := kind(file)
		i, ok := filling[kind]
		if !ok || !batches[i].takes(pieces[0], limit) {
			i, filling[kind] = len(batches), len(batches)
			batches = append(batches, Batch{Parts: []Part{nil}})
		}
		batches[i].Pending = append(batches[i].Pending, file)
		batches[i].Parts[0] = append(batches[i].Parts[0], pieces[0])
	}
	batches = foldRemnants(batches, limit)
	for _, b := range batches {
		if slices.ContainsFunc(b.Pending, func(p coverage.Pending) bool { return !slices.Contains(p.Used, angles.OpenSweep) }) {
			for i, p := range b.Pending {
				b.Pending[i].Used = unswept(p.Used)
			}
		}
	}
	return batches
}

// foldRemnants lets a batch run a tenth over its size rather than spend all the angles on a few lines after it.
func foldRemnants(batches []Batch, limit size) (folded []Batch) {
	stretched := size{limit.lines * 11 / 10, limit.bytes * 11 / 10}
	for _, b := range batches {
		if n := len(folded); n > 0 {
			last := &folded[n-1]
			if len(last.Parts)+len(b.Parts) == 2 && kind(last.Pending[0]) == kind(b.Pending[0]) &&
				b.Lines() <= limit.lines/10 && last.Parts[0].size().plus(b.Parts[0].size()).within(stretched) {
				last.Pending, last.Parts[0] = append(last.Pending, b.Pending...), append(last.Parts[0], b.Parts[0]...)
				continue
			}
		}
		folded = append(folded, b)
	}
	return folded
}

// kind is the same for files that are due the same angles, the sweep apart. A fix voids the sweep of
// one file, and sweeping its neighbours again costs less than taking it through the angles alone.
func kind(p coverage.Pending) string {
	return fmt.Sprint(p.Recheck > 0, p.StillFinding, unswept(p.Used))
}

func unswept(used []string) []string {
	return slices.DeleteFunc(slices.Clone(used), func(name string) bool { return name == angles.OpenSweep })
}

// takes reports whether a piece fits. A batch that is nearly full does not start on a new folder.
func (b Batch) takes(p Piece, limit size) bool {
	filled := b.Parts[0].size()
	newFolder := path.Dir(b.Pending[len(b.Pending)-1].Path) != path.Dir(p.Pending.Path)
	return filled.plus(p.size).within(limit) && (!newFolder || filled.lines < limit.lines*9/10)
}

func cut(t *tree.Tree, file coverage.Pending, limit size) []Piece {
	if pieces := cutShown(t, file, limit); len(pieces) > 0 {
		return pieces
	}
	if file.Base != "" {
		return cutChange(t, file, limit)
	}
	f, _ := t.File(file.Path)
	whole := Piece{Pending: file, Range: source.Range{Start: 1, End: max(1, f.Lines)}, Total: f.Lines, size: size{f.Lines, int(f.Size)}}
	if whole.size.within(limit) {
		return []Piece{whole}
	}
	// Parts of equal size, so that no session is spent on a few last lines.
	overlap := min(50, limit.lines/10)
	parts := (f.Lines + limit.lines - 2*overlap - 1) / (limit.lines - 2*overlap)
	even := min(limit.lines, f.Lines/parts+limit.lines/5)
	var pieces []Piece
	for _, r := range source.Split(file.Path, t.Text(file.Path), whole.Range, even, limit.bytes, overlap) {
		pieces = append(pieces, Piece{Pending: file, Range: r, Total: f.Lines, size: size{r.Len(), int(f.Size) * r.Len() / max(1, f.Lines)}})
	}
	if len(pieces) == 0 {
		return []Piece{whole} // it cannot be read, which showing it will report
	}
	return pieces
}

func (p Part) size() (total size) {
	for _, piece := range p {
		total = total.plus(piece.size)
	}
	return total
}

// Files returns the paths in the part, in order.
func (p Part) Files() []string {
	files := make([]string, len(p))
	for i, piece := range p {
		files[i] = piece.Pending.Path
	}
	return files
}

// Subject names the part in a few words.
func (p Part) Subject() string {
	first := p[0]
	switch {
	case len(p) > 1:
		dir := path.Dir(first.Pending.Path) + "/"
		for dir != "./" && slices.ContainsFunc(p, func(o Piece) bool { return !strings.HasPrefix(o.Pending.Path, dir) }) {
			dir = path.Dir(path.Dir(dir)) + "/"
		}
		if dir == "./" {
			largest := slices.MaxFunc(p, func(a, b Piece) int { return a.size.lines - b.size.lines })
			return fmt.Sprintf("%s and %d more", largest.Pending.Path, len(p)-1)
		}
		return fmt.Sprintf("%d files in %s", len(p), dir)
	case first.Whole():
		return first.Pending.Path
	case first.Pending.Base != "":
		return fmt.Sprintf("%s, hunks %d-%d", first.Pending.Path, first.Range.Start, first.Range.End)
	}
	return fmt.Sprintf("%s:%d-%d", first.Pending.Path, first.Range.Start, first.Range.End)
}

// Whole reports whether the piece is all that its file needs shown.
func (p Piece) Whole() bool { return p.Range.Start <= 1 && p.Range.End >= p.Total }

// Lines returns how many lines the batch shows to each angle.
func (b Batch) Lines() (lines int) {
	for _, p := range b.Parts {
		lines += p.size().lines
	}
	return lines
}
