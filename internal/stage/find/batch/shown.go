package batch

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
)

// cutShown cuts a file that is shown otherwise than it is stored by the size of what is shown, and
// returns nothing for any other. Its pieces still count the stored lines and hunks, as coverage does.
func cutShown(t *tree.Tree, file coverage.Pending, limit size) []Piece {
	f, _ := t.File(file.Path)
	if file.Base == "" && !shown.MayDiffer(file.Path, int(f.Size), f.Lines) {
		return nil
	}
	now := shown.Of(file.Path, t.Text(file.Path))
	if file.Base != "" {
		return cutShownChange(t, file, now, limit)
	}
	if !now.Differs() {
		return nil
	}
	var pieces []Piece
	cuts := now.Cuts()
	for _, r := range now.Split(file.Path, limit.lines, limit.bytes, min(50, limit.lines/10)) {
		pieces = append(pieces, Piece{Pending: file, Range: r, Total: f.Lines, Cuts: cuts, size: sizeShown(now, r)})
	}
	return pieces
}

func cutShownChange(t *tree.Tree, file coverage.Pending, now *shown.Text, limit size) (pieces []Piece) {
	before, _ := t.Old(file.Base)
	old := shown.Of(file.BasePath, before)
	if !old.Differs() && !now.Differs() {
		return nil
	}
	cuts := slices.Compact(slices.Sorted(slices.Values(append(old.Cuts(), now.Cuts()...))))
	hunks, text := hunksOf(t, file), source.NewText(t.Text(file.Path))
	shownTo := 0
	for i, h := range hunks {
		var diff size
		var block source.Range
		if change := shown.Change(old, now, h); change != "" {
			diff, block = size{strings.Count(change, "\n") - 1, len(change)}, around(file.Path, text, h)
		}
		more := diff.plus(sizeShown(now, source.Range{Start: max(block.Start, shownTo+1), End: block.End}))
		if last := len(pieces) - 1; last >= 0 && (more == size{} || pieces[last].size.plus(more).within(limit)) {
			pieces[last].Range.End, pieces[last].size = i+1, pieces[last].size.plus(more)
			shownTo = max(shownTo, block.End)
			continue
		}
		alone := diff.plus(sizeShown(now, block))
		pieces = append(pieces, Piece{Pending: file, Range: source.Range{Start: i + 1, End: i + 1}, Total: len(hunks), Cuts: cuts, size: alone})
		shownTo = block.End
	}
	return pieces
}

func sizeShown(t *shown.Text, r source.Range) size {
	rows, bytes := t.Size(r)
	return size{rows, bytes}
}

// visible returns the hunks that change something that is shown.
func visible(file coverage.Pending, before, after []string, hunks []source.Hunk) []source.Hunk {
	now := shown.Of(file.Path, after)
	if !now.Notebook() {
		return hunks
	}
	old := shown.Of(file.BasePath, before)
	return slices.DeleteFunc(slices.Clone(hunks), func(h source.Hunk) bool { return shown.Change(old, now, h) == "" })
}

// Size returns about how many lines and bytes of code the part shows.
func (p Part) Size() (lines, bytes int) {
	s := p.size()
	return s.lines, s.bytes
}
