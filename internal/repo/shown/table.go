package shown

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	minTableBytes = 32 << 10
	minRecords    = 500
	fewValues     = 20 // a column with no more holds choices, and so each value counts
	rare          = 5  // a record is shown if it has something that fewer records have
)

// tableKind returns what separates the fields of a data file, "json", "jsonl", or "" for any other file.
func tableKind(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".csv":
		return ","
	case ".tsv":
		return "\t"
	case ".json", ".geojson":
		return "json"
	case ".jsonl", ".ndjson":
		return "jsonl"
	}
	return ""
}

type field struct{ column, value string }

// markTables marks the ordinary records of large tables. The rows must still be the file's lines.
func (t *Text) markTables(name string) {
	kind := tableKind(name)
	if kind == "json" {
		if d, ok := parse(t.lines); ok {
			t.markArrays(d, d.Result, 0)
		}
		return
	}
	if kind == "" {
		return
	}
	records := make([][]field, len(t.lines))
	for i, line := range t.lines {
		if kind == "jsonl" {
			records[i] = fieldsOf(gjson.Parse(line))
			continue
		}
		for column, value := range strings.Split(line, kind) {
			records[i] = append(records[i], field{strconv.Itoa(column), value})
		}
	}
	for i, plain := range ordinary(records) {
		if plain {
			t.rows[i].bulk = cutTable
		}
	}
}

// markArrays looks for tables in v. It goes backwards, so that a cut within a line moves nothing that is yet to be cut.
func (t *Text) markArrays(d document, v gjson.Result, depth int) {
	const deepest = 8
	if v.Type != gjson.JSON || len(v.Raw) < minTableBytes || depth > deepest {
		return
	}
	var items []gjson.Result
	var records [][]field
	for _, item := range v.ForEach {
		items = append(items, item)
		if v.IsArray() {
			records = append(records, fieldsOf(item))
		}
	}
	plain := ordinary(records)
	if plain == nil {
		for _, item := range slices.Backward(items) {
			t.markArrays(d, item, depth+1)
		}
		return
	}
	for end := len(items); end > 0; {
		start := end
		for start > 0 && plain[start-1] {
			start--
		}
		if end-start > keepHead+keepTail {
			t.markItems(d, items[start:end])
		}
		end = start - 1
	}
}

// markItems marks a run of ordinary records, or cuts it if it is on one line.
func (t *Text) markItems(d document, items []gjson.Result) {
	first, last := d.lines(items[0]), d.lines(items[len(items)-1])
	if first.Start < last.End {
		for n := first.End + 1; n < last.Start; n++ { // the lines at the ends may hold something else too
			t.rows[n-1].bulk = cutTable
		}
		return
	}
	if len(items) >= minRun {
		r, offset := &t.rows[first.Start-1], d.starts[first.Start-1]
		from, to := items[keepHead].Index-offset, items[len(items)-keepTail].Index-offset
		r.text, r.cuts = r.text[:from]+mark(r.text[from:to])+r.text[to:], append(r.cuts, cutTable)
	}
}

func fieldsOf(v gjson.Result) (fields []field) {
	for key, value := range v.ForEach {
		fields = append(fields, field{key.Str, value.Raw})
	}
	return fields
}

// ordinary reports which records are like many others. It returns nil unless they make a large table
// with figures in it: a table of words alone is more likely rules than data.
func ordinary(records [][]field) []bool {
	if len(records) < minRecords {
		return nil
	}
	values, columns, figures, all := map[field]int{}, map[string]int{}, 0, 0
	classes := map[field]int{}
	for _, record := range records {
		for _, f := range record {
			if values[f]++; values[f] == 1 {
				columns[f.column]++
			}
			classes[class(f)]++
			if all++; strings.ContainsAny(f.value, "0123456789") {
				figures++
			}
		}
	}
	if figures*4 < all {
		return nil
	}
	plain := make([]bool, len(records))
	for i, record := range records {
		plain[i] = !slices.ContainsFunc(record, func(f field) bool {
			return classes[class(f)] < rare || columns[f.column] <= fewValues && values[f] < rare
		})
	}
	return plain
}

// class returns a field with the kind of its value in place of the value.
func class(f field) field {
	switch n, err := strconv.ParseFloat(strings.Trim(f.value, `" `), 64); {
	case f.value == "" || f.value == "null":
		return field{f.column, "empty"}
	case err != nil:
		return field{f.column, "text"}
	case n < 0:
		return field{f.column, "negative"}
	}
	return field{f.column, "number"}
}
