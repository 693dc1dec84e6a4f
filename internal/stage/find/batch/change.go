package batch

import (
	"fmt"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
)

const (
	// Longer hunks are cut to this many lines, so that any change fits into parts.
	// Stored coverage counts these hunks: a new value needs a migration.
	hunkLines   = 200
	diffContext = 3
)

// hunksOf returns the units of a change. There is always one, even if only a final newline differs.
func hunksOf(t *tree.Tree, pending coverage.Pending) []source.Hunk {
	whole, _ := t.Diff(pending.Base, pending.Path)
	var hunks []source.Hunk
	for _, h := range whole {
		for h.OldLines > 0 || h.NewLines > 0 {
			part := h
			part.OldLines, part.NewLines = min(h.OldLines, hunkLines), min(h.NewLines, hunkLines)
			hunks = append(hunks, part)
			h.OldStart, h.OldLines = h.OldStart+part.OldLines, h.OldLines-part.OldLines
			h.NewStart, h.NewLines = h.NewStart+part.NewLines, h.NewLines-part.NewLines
		}
	}
	if len(hunks) == 0 {
		last := len(t.Text(pending.Path))
		return []source.Hunk{{OldStart: max(1, last), OldLines: min(1, last), NewStart: max(1, last), NewLines: min(1, last)}}
	}
	return hunks
}

// around returns the functions that enclose a hunk in the new text.
func around(path string, text *source.Text, h source.Hunk) source.Range {
	r := source.Range{Start: h.NewStart, End: h.NewStart + h.NewLines - 1}
	if h.NewLines == 0 {
		r = source.Range{Start: max(1, h.NewStart-1), End: min(len(text.Lines), h.NewStart)}
	}
	return text.Block(path, r)
}

func cutChange(t *tree.Tree, pending coverage.Pending, limit size) []Piece {
	hunks, lines := hunksOf(t, pending), t.Text(pending.Path)
	old, _ := t.Old(pending.Base)
	text := source.NewText(lines)
	var pieces []Piece
	shownTo := 0 // the last line of source in the piece being filled
	for i, h := range hunks {
		block := around(pending.Path, text, h)
		diff := measure(old, h.OldStart, h.OldStart+h.OldLines-1).plus(measure(lines, h.NewStart, h.NewStart+h.NewLines-1))
		more := diff.plus(measure(lines, max(block.Start, shownTo+1), block.End))
		if last := len(pieces) - 1; last >= 0 && pieces[last].size.plus(more).within(limit) {
			pieces[last].Range.End, pieces[last].size = i+1, pieces[last].size.plus(more)
			shownTo = max(shownTo, block.End)
			continue
		}
		alone := diff.plus(measure(lines, block.Start, block.End))
		pieces = append(pieces, Piece{Pending: pending, Range: source.Range{Start: i + 1, End: i + 1}, Total: len(hunks), size: alone})
		shownTo = block.End
	}
	return pieces
}

func measure(lines []string, first, last int) (s size) {
	for i := max(1, first); i <= min(last, len(lines)); i++ {
		s = s.plus(size{1, len(lines[i-1]) + 1})
	}
	return s
}

// Show returns a piece as a prompt shows it.
func (p Piece) Show(t *tree.Tree) (prompt.File, error) {
	pending := p.Pending
	file := prompt.File{Path: pending.Path, Deleted: pending.Version == ""}
	if !file.Deleted {
		var err error
		if file.Lines, err = t.Lines(pending.Path); err != nil {
			return file, fmt.Errorf("read %s: %w", pending.Path, err)
		}
	}
	if pending.Base == "" {
		file.Shown = []source.Range{p.Range}
		return file, nil
	}
	old, ok := t.Old(pending.Base)
	if !ok {
		return file, fmt.Errorf("the version of %s that the change starts from cannot be read", pending.Path)
	}
	hunks := hunksOf(t, pending)[p.Range.Start-1 : p.Range.End]
	file.Diff = shown.Unified(pending.BasePath, pending.Path, old, file.Lines, hunks, diffContext)
	if len(file.Lines) > 0 {
		text := source.NewText(file.Lines)
		for _, h := range visible(pending, old, file.Lines, hunks) {
			file.Shown = append(file.Shown, around(pending.Path, text, h))
		}
		file.Shown = source.Merge(file.Shown)
	}
	return file, nil
}
