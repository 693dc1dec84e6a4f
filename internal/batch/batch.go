// Package batch packs the files that need a review into prompts of a size that a reviewer reads well.
//
// It is only packaging: every line that needs a review is on some page, and
// coverage is recorded for files, never for batches.
package batch

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/coverage"
	"github.com/bugbot/bugbot/internal/source"
	"github.com/bugbot/bugbot/internal/tree"
)

const (
	// DefaultLines is the size of a page. In a trial, one reviewer found 32 bugs in 1,800
	// lines given alone, and two others 26 and 28 when given them among 6,400.
	DefaultLines = 2000

	bytesPerLine = 100 // bounds a page of very long lines
)

// A Batch is neighbouring files that have had the same angles, or one file that takes several pages.
type Batch struct {
	Needs []coverage.Need
	Pages []Page
}

// A Page is what one session is shown.
type Page []Piece

// A Piece is a file, or a part of one.
type Piece struct {
	Need  coverage.Need
	Part  source.Range // lines of the file; for a change, hunks
	Total int          // lines or hunks in all
	size  size
}

type size struct{ lines, bytes int }

func (a size) plus(b size) size       { return size{a.lines + b.lines, a.bytes + b.bytes} }
func (a size) within(limit size) bool { return a.lines <= limit.lines && a.bytes <= limit.bytes }

// Pack packs needs into batches whose pages hold about so many lines.
func Pack(t *tree.Tree, needs []coverage.Need, lines int) []Batch {
	limit := size{lines, lines * bytesPerLine}
	needs = slices.Clone(needs)
	slices.SortStableFunc(needs, func(a, b coverage.Need) int {
		dirA, nameA := path.Split(a.Path)
		dirB, nameB := path.Split(b.Path)
		return cmp.Or(cmp.Compare(dirA, dirB), cmp.Compare(nameA, nameB))
	})

	var batches []Batch
	filling := map[string]int{} // the batch that takes more files, by what they have had
	for _, n := range needs {
		pieces := cut(t, n, limit)
		if len(pieces) > 1 {
			b := Batch{Needs: []coverage.Need{n}}
			for _, p := range pieces {
				b.Pages = append(b.Pages, Page{p})
			}
			batches = append(batches, b)
			continue
		}
		kind := kind(n)
		i, ok := filling[kind]
		if !ok || !batches[i].takes(pieces[0], limit) {
			i, filling[kind] = len(batches), len(batches)
			batches = append(batches, Batch{Pages: []Page{nil}})
		}
		batches[i].Needs = append(batches[i].Needs, n)
		batches[i].Pages[0] = append(batches[i].Pages[0], pieces[0])
	}
	return foldRemnants(batches, limit)
}

// foldRemnants lets a batch run a tenth over its size rather than spend all the angles on a few lines after it.
func foldRemnants(batches []Batch, limit size) (folded []Batch) {
	stretched := size{limit.lines * 11 / 10, limit.bytes * 11 / 10}
	for _, b := range batches {
		if n := len(folded); n > 0 {
			last := &folded[n-1]
			if len(last.Pages)+len(b.Pages) == 2 && kind(last.Needs[0]) == kind(b.Needs[0]) &&
				b.Lines() <= limit.lines/10 && last.Pages[0].size().plus(b.Pages[0].size()).within(stretched) {
				last.Needs, last.Pages[0] = append(last.Needs, b.Needs...), append(last.Pages[0], b.Pages[0]...)
				continue
			}
		}
		folded = append(folded, b)
	}
	return folded
}

// kind is the same for files that are due the same angles.
func kind(n coverage.Need) string { return fmt.Sprint(n.Recheck > 0, n.Fruitful, n.Used) }

// takes reports whether a piece fits. A batch that is nearly full does not start on a new folder.
func (b Batch) takes(p Piece, limit size) bool {
	filled := b.Pages[0].size()
	newFolder := path.Dir(b.Needs[len(b.Needs)-1].Path) != path.Dir(p.Need.Path)
	return filled.plus(p.size).within(limit) && (!newFolder || filled.lines < limit.lines*9/10)
}

func cut(t *tree.Tree, n coverage.Need, limit size) []Piece {
	if n.Base != "" {
		return cutChange(t, n, limit)
	}
	f, _ := t.File(n.Path)
	whole := Piece{Need: n, Part: source.Range{Start: 1, End: max(1, f.Lines)}, Total: f.Lines, size: size{f.Lines, int(f.Size)}}
	if whole.size.within(limit) {
		return []Piece{whole}
	}
	// Parts of equal size, so that no session is spent on a few last lines.
	overlap := min(50, limit.lines/10)
	parts := (f.Lines + limit.lines - 2*overlap - 1) / (limit.lines - 2*overlap)
	even := min(limit.lines, f.Lines/parts+limit.lines/5)
	var pieces []Piece
	for _, r := range source.Split(n.Path, t.Text(n.Path), whole.Part, even, limit.bytes, overlap) {
		pieces = append(pieces, Piece{Need: n, Part: r, Total: f.Lines, size: size{r.Len(), 0}})
	}
	if len(pieces) == 0 {
		return []Piece{whole} // it cannot be read, which showing it will report
	}
	return pieces
}

func (p Page) size() (total size) {
	for _, piece := range p {
		total = total.plus(piece.size)
	}
	return total
}

// Files returns the paths on the page, in order.
func (p Page) Files() []string {
	files := make([]string, len(p))
	for i, piece := range p {
		files[i] = piece.Need.Path
	}
	return files
}

// Subject names the page in a few words.
func (p Page) Subject() string {
	first := p[0]
	switch {
	case len(p) > 1:
		dir := path.Dir(first.Need.Path) + "/"
		for dir != "./" && slices.ContainsFunc(p, func(o Piece) bool { return !strings.HasPrefix(o.Need.Path, dir) }) {
			dir = path.Dir(path.Dir(dir)) + "/"
		}
		if dir == "./" {
			largest := slices.MaxFunc(p, func(a, b Piece) int { return a.size.lines - b.size.lines })
			return fmt.Sprintf("%s and %d more", largest.Need.Path, len(p)-1)
		}
		return fmt.Sprintf("%d files in %s", len(p), dir)
	case first.Whole():
		return first.Need.Path
	case first.Need.Base != "":
		return fmt.Sprintf("%s, hunks %d-%d", first.Need.Path, first.Part.Start, first.Part.End)
	}
	return fmt.Sprintf("%s:%d-%d", first.Need.Path, first.Part.Start, first.Part.End)
}

// Whole reports whether the piece is all that its file needs shown.
func (p Piece) Whole() bool { return p.Part.Start <= 1 && p.Part.End >= p.Total }

// Lines returns how many lines the batch shows to each angle.
func (b Batch) Lines() (lines int) {
	for _, p := range b.Pages {
		lines += p.size().lines
	}
	return lines
}
