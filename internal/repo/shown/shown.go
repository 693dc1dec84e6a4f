// Package shown turns a file into what a reviewer reads: a notebook into its cells, and bulky data
// into a sample. Whatever is cut leaves a mark or a name.
//
// Every row keeps the number of its line in the file, so findings, versions and coverage
// go on meaning the file as it is stored.
package shown

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// What may be cut, as it is named to the model and in the plan.
const (
	cutOutputs = "stored outputs and editor state"
	cutEncoded = "encoded data"
	cutNumbers = "long lists of numbers"
	cutTable   = "most rows of a large table"
)

const (
	// minRun is the fewest lines of data that are folded. It is more than an excerpt has,
	// so a small edit to a table, and a row that a finding cites, are shown.
	minRun             = 200
	keepHead, keepTail = 10, 3
)

// A Text is a file as it is shown.
type Text struct {
	lines    []string
	rows     []row // in the order of the file; nil if it is shown as it is
	notebook bool
	outputs  bool // it is a notebook, and something of it has no row
}

// A row is one line on show.
type row struct {
	at     source.Range // the lines of the file that hold it
	text   string
	whole  string   // text before anything was cut from it
	cuts   []string // what was
	bulk   string   // what it is called if a long run of its like is folded
	cell   int      // counted from 1
	header bool     // it opens its cell
}

func (r row) String() string {
	if r.header {
		return fmt.Sprintf("# %%%% cell %d (%s)", r.cell, r.text)
	}
	return r.text
}

// MayDiffer reports whether a file may be shown otherwise than it is stored. It spares a plan the reading of most files.
func MayDiffer(path string, bytes, lines int) bool {
	return IsNotebook(path) || bytes > 100<<10 || bytes > 4<<10+60*lines || bytes >= minTableBytes && tableKind(path) != ""
}

// Of returns how a file is shown. A notebook that cannot be parsed is shown as any other text.
func Of(path string, lines []string) *Text {
	t := &Text{lines: lines}
	bytes := len(lines)
	for _, line := range lines {
		bytes += len(line)
	}
	if !MayDiffer(path, bytes, len(lines)) {
		return t
	}
	if !IsNotebook(path) || !t.readNotebook() {
		t.rows = plainRows(lines, source.Range{Start: 1, End: len(lines)})
		if bytes >= minTableBytes {
			t.markTables(path)
		}
	}
	for i := range t.rows {
		t.rows[i].cutData()
	}
	if !t.notebook && len(t.Cuts()) == 0 {
		t.rows = nil
	}
	return t
}

// Differs reports whether the file is shown otherwise than it is stored.
func (t *Text) Differs() bool { return t.notebook || t.rows != nil }

// Notebook reports whether the file is shown as cells.
func (t *Text) Notebook() bool { return t.notebook }

// Cuts names the kinds of thing that are left out when the whole file is shown.
func (t *Text) Cuts() (cuts []string) {
	if t.outputs {
		cuts = append(cuts, cutOutputs)
	}
	for _, r := range fold(t.rows) {
		cuts = append(cuts, r.cuts...)
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

func plainRows(lines []string, r source.Range) (rows []row) {
	for n := max(1, r.Start); n <= min(r.End, len(lines)); n++ {
		rows = append(rows, row{at: source.Range{Start: n, End: n}, text: lines[n-1], whole: lines[n-1]})
	}
	return rows
}

// span returns the indexes of the rows that stand on the lines r.
func (t *Text) span(r source.Range) (from, to int) {
	from = sort.Search(len(t.rows), func(i int) bool { return t.rows[i].at.End >= r.Start })
	to = sort.Search(len(t.rows), func(i int) bool { return t.rows[i].at.Start > r.End })
	return from, max(from, to)
}

func (t *Text) within(r source.Range) []row {
	if !t.Differs() {
		return plainRows(t.lines, r)
	}
	from, to := t.span(r)
	return t.rows[from:to]
}

// fold puts a mark in place of the middle of each long run of data.
func fold(rows []row) (out []row) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].bulk == rows[0].bulk {
			n++
		}
		run := rows[:n]
		rows = rows[n:]
		if run[0].bulk == "" || n < minRun {
			out = append(out, run...)
			continue
		}
		gone := run[keepHead : n-keepTail]
		at := source.Range{Start: gone[0].at.Start, End: gone[len(gone)-1].at.End}
		mark := row{at: at, cuts: []string{run[0].bulk}, cell: gone[0].cell}
		mark.text = fmt.Sprintf("[not shown: %s of data like those above, up to line %d]", text.Count(len(gone), "line"), at.End)
		out = append(append(append(out, run[:keepHead]...), mark), run[n-keepTail:]...)
	}
	return out
}

// Numbered renders what is shown of the lines r, each row as "12 | code\n".
func (t *Text) Numbered(r source.Range) string {
	if !t.Differs() {
		return source.Numbered(t.lines, r)
	}
	var b strings.Builder
	for i, row := range fold(t.within(r)) {
		if i == 0 && row.cell > 0 && !row.header {
			fmt.Fprintf(&b, "# %%%% within cell %d\n", row.cell)
		}
		fmt.Fprintf(&b, "%d | %s\n", row.at.Start, row)
	}
	return b.String()
}

// Size returns how many rows and bytes are shown of the lines r.
func (t *Text) Size(r source.Range) (rows, bytes int) {
	for _, row := range fold(t.within(r)) {
		rows, bytes = rows+1, bytes+len(row.text)+1
	}
	return rows, bytes
}

// Split covers all lines of the file with ranges that show about so many rows and bytes at most.
// The rows of one line stay together.
func (t *Text) Split(path string, maxRows, maxBytes, overlap int) []source.Range {
	rows := fold(t.rows)
	var out []source.Range
	done := 0
	for _, r := range source.Split(path, texts(rows), source.Range{Start: 1, End: len(rows)}, maxRows, maxBytes, overlap) {
		lines := source.Range{Start: min(done+1, rows[r.Start-1].at.Start), End: rows[r.End-1].at.End}
		if lines.End > done {
			out, done = append(out, lines), lines.End
		}
	}
	if len(out) == 0 {
		return []source.Range{{Start: 1, End: len(t.lines)}}
	}
	out[len(out)-1].End = len(t.lines)
	return out
}

func texts(rows []row) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = r.String()
	}
	return out
}
