package shown

import "github.com/bugbot/bugbot/internal/repo/source"

// Locate is [source.Locate] for a snippet that quotes the file either as it is shown or as it is stored.
func Locate(path string, lines []string, snippet string, cited source.Range) (source.Range, bool) {
	stored, found := source.Locate(lines, snippet, cited)
	if found && !IsNotebook(path) {
		return stored, true
	}
	if rows := Of(path, lines).quoted(snippet, cited); len(rows) > 0 {
		return source.Range{Start: rows[0].at.Start, End: rows[len(rows)-1].at.End}, true
	}
	return stored, found
}

// quoted returns the rows that hold the copy of snippet nearest to the lines cited.
func (t *Text) quoted(snippet string, cited source.Range) []row {
	if len(t.rows) == 0 {
		return nil
	}
	from, to := t.span(cited)
	r, found := source.Locate(texts(t.rows), snippet, source.Range{Start: from + 1, End: to})
	if !found {
		return nil
	}
	return t.rows[r.Start-1 : r.End]
}

// Cell returns the cell, counted from 1, that the lines r of a notebook are in, or 0.
// Where they hold several, as in a notebook saved on one line, snippet decides.
func Cell(path string, lines []string, snippet string, r source.Range) int {
	if !IsNotebook(path) {
		return 0
	}
	t := Of(path, lines)
	if rows := t.quoted(snippet, r); len(rows) > 0 && r.Overlaps(source.Range{Start: rows[0].at.Start, End: rows[len(rows)-1].at.End}) {
		return rows[0].cell
	}
	if rows := t.within(r); len(rows) > 0 && rows[0].cell == rows[len(rows)-1].cell {
		return rows[0].cell
	}
	return 0
}

// Code returns the code on the lines r of a notebook. Any other file has none.
func Code(path string, lines []string, r source.Range) []string {
	if !IsNotebook(path) {
		return nil
	}
	return texts(Of(path, lines).within(r))
}
