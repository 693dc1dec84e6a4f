package shown

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// The keys that are left out. Any other is shown, since a tag or a kernel decides what runs.
var (
	results     = []string{"outputs", "attachments"}
	bookkeeping = []string{"id", "execution_count", "nbformat", "nbformat_minor"}
	editorState = []string{"widgets", "execution", "ExecuteTime", "executionInfo", "outputId", "collapsed", "scrolled"}
)

// IsNotebook reports whether a file is a Jupyter notebook.
func IsNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// A document is parsed JSON whose values know their lines.
type document struct {
	gjson.Result
	starts []int // the offset of each line
}

func parse(lines []string) (document, bool) {
	all := strings.Join(lines, "\n")
	raw := strings.TrimLeft(all, " \t\r\n")
	if !gjson.Valid(raw) {
		return document{}, false
	}
	d, at := document{Result: gjson.Parse(raw)}, len(raw)-len(all)
	for _, line := range lines {
		d.starts, at = append(d.starts, at), at+len(line)+1
	}
	return d, true
}

func (d document) line(offset int) int {
	n, _ := slices.BinarySearch(d.starts, offset+1)
	return n
}

func (d document) lines(v gjson.Result) source.Range {
	return source.Range{Start: d.line(v.Index), End: d.line(v.Index + len(v.Raw) - 1)}
}

// readNotebook makes rows of a notebook's cells and settings, and reports whether it is one.
func (t *Text) readNotebook() bool {
	d, ok := parse(t.lines)
	if !ok || !d.Get("cells").IsArray() {
		return false
	}
	t.notebook = true
	for key, value := range d.ForEach {
		if key.Str != "cells" || !value.IsArray() {
			t.addSetting(d, 0, key.Str, value)
			continue
		}
		n := 0
		for _, cell := range value.ForEach {
			n++
			t.addCell(d, n, cell)
		}
	}
	return true
}

func (t *Text) addCell(d document, n int, cell gjson.Result) {
	if !cell.IsObject() {
		t.addSetting(d, n, "cell", cell)
		return
	}
	start, kind := d.line(cell.Index), cell.Get("cell_type")
	first := len(t.rows)
	name := strings.Join(strings.Fields(kind.String()), " ")
	t.rows = append(t.rows, row{at: source.Range{Start: start, End: start}, text: name, whole: name, cell: n, header: true})
	for key, value := range cell.ForEach {
		switch {
		case key.Str == "cell_type" && len(t.rows) == first+1:
			t.rows[first].at = d.lines(value) // so that a change of kind shows in a diff
		case key.Str == "source" && (value.IsArray() || value.Type == gjson.String):
			t.addSource(d, n, value)
		default:
			t.addSetting(d, n, key.Str, value)
		}
	}
}

// addSource adds a cell's text. It is one string or a list of them, which need not end where lines do.
func (t *Text) addSource(d document, cell int, value gjson.Result) {
	open := false
	for _, part := range value.ForEach {
		at := d.lines(part)
		for line := range strings.Lines(part.String()) {
			if !open {
				t.rows = append(t.rows, row{at: at, cell: cell})
			}
			last := &t.rows[len(t.rows)-1]
			last.text += strings.TrimRight(line, "\r\n")
			last.whole, last.at.End, open = last.text, at.End, !strings.HasSuffix(line, "\n")
		}
	}
}

func (t *Text) addSetting(d document, cell int, name string, value gjson.Result) {
	inMetadata, isMetadata := strings.CutPrefix(name, "metadata.")
	switch {
	case slices.Contains(bookkeeping, name):
	case slices.Contains(results, name) || isMetadata && slices.Contains(editorState, inMetadata):
		t.outputs = t.outputs || strings.Trim(value.Raw, "[]{} \n") != ""
	case name == "metadata" && value.IsObject():
		for key, inner := range value.ForEach {
			t.addSetting(d, cell, "metadata."+key.Str, inner)
		}
	default:
		line := "# " + strings.Join(strings.Fields(name), " ") + ": " + value.Get("@ugly").Raw
		t.rows = append(t.rows, row{at: d.lines(value), text: line, whole: line, cell: cell})
	}
}
