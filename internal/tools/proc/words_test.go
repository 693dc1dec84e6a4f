package proc

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	tests := map[string][]string{
		" a\tb\r\n":       {"a", "b"},
		`a 'b c'"d e" ''`: {"a", "b cd e", ""},
		`$HOME *.go | é`:  {"$HOME", "*.go", "|", "é"},
		``:                nil,
	}
	if backslashEscapes {
		tests[`a\ b "\"\d" '\'`] = []string{"a b", `"\d`, `\`}
		tests["a \\\n b"] = []string{"a", "b"}
	}
	for line, want := range tests {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	if words, err := Split(`a "b`); err == nil {
		t.Errorf("an open quote gave %q", words)
	}
}

func FuzzSplitUndoesJoin(f *testing.F) {
	f.Add("", `it's "a" \ b`)
	f.Add("a\n", "\xff$(x)")
	f.Fuzz(func(t *testing.T, a, b string) {
		argv, _ := Split(a)
		argv = append(argv, a, b)
		if got, err := Split(Join(argv)); err != nil || !slices.Equal(got, argv) {
			t.Errorf("%q came back as %q, %v", argv, got, err)
		}
	})
}

func TestTail(t *testing.T) {
	for lines, want := range []string{"", "c", "b\nc", "a\nb\nc", "a\nb\nc"} {
		if got := Tail("a\r\nb\r\nc\r\n\n", lines); got != want {
			t.Errorf("last %d lines = %q, want %q", lines, got, want)
		}
	}
}
