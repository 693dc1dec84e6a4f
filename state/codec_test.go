package state

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// everyLevel has an object of each kind, and an unknown member at each @.
var everyLevel = strings.ReplaceAll(`{@, "version": 1, "last_run": {@}, "prepass": {@},
"gates": {@, "findings": {@}, "triggers": {@}, "angles": {@}, "tests": {@}},
"findings": {"a.go:1": {@, "id": "b1", "file": "a.go", "line": 1, "status": "open", "severity": "S2", "confidence": "C2",
  "lint": {@}, "sightings": [{@}], "code": [{@}], "decisions": [{@, "rests_on": [{@}]}], "attempts": [{@, "test": {@}, "runs": [{@}]}]}},
"coverage": {"a.go": [{@}]}, "tests": [{@}], "scopes": {"main": {@}}, "spend": {"find": {@}}, "sessions": [{@}]}`,
	"@", `"later": {"n": 12345678901234567890.10}`)

func TestUnknownMembersSurviveASave(t *testing.T) {
	const value = "12345678901234567890.10"
	path := stateFile(t, everyLevel)
	err := Update(path, func(s *State) error {
		s.SetGates(Gates{Files: 1})
		s.Record(Session{Role: "find"})
		return nil
	})
	if got, want := bytes.Count(must(os.ReadFile(path)), []byte(value)), strings.Count(everyLevel, value); err != nil || got != want {
		t.Errorf("%d of %d survived: %v", got, want, err)
	}
}

func TestBytesDoNotDependOnHowTheFileWasSaved(t *testing.T) {
	want := must(must(Decode("state", []byte(everyLevel))).Encode())
	for _, text := range []string{string(want), "\uFEFF" + everyLevel, "\n" + strings.ReplaceAll(string(want), "\n", "\r\n")} {
		if got := must(must(Decode("state", []byte(text))).Encode()); !bytes.Equal(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestBadFileIsNamedAndLeftUntouched(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(everyLevel, from, to, 1) }
	for _, c := range [][2]string{
		{"", "is damaged: it is empty"},
		{everyLevel[:len(everyLevel)/2], "is damaged: line"},
		{everyLevel + everyLevel, "is damaged"},
		{"\x00\x00\x00", "is damaged"},
		{"null", `no "version"`},
		{`{"version": 1}`, `no "findings"`},
		{`{"version": 1, "findings": []}`, "wrong kind"},
		{`{"version": 1, "findings": {"a:1": null}}`, "lacks an id"},
		{`{"version": 1, "findings": {}, "findings": {}}`, "duplicate"},
		{`{"version": 1, "findings": {}, "coverage": {"a": [null]}}`, "null"},
		{edit(`"open"`, `"Open"`), "unknown status"},
		{edit(`"S2"`, `"S9"`), "unknown rating"},
		{edit(`"line": 1`, `"line": -1`), "negative line"},
		{edit("\n", "\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> other\r\n"), "merge conflict"},
		{edit(`"version": 1`, `"version": 2`), "newer bugbot"},
		{`{"version": 2, "findings": []}`, "newer bugbot"},
	} {
		path := stateFile(t, c[0])
		for _, err := range []error{
			Update(path, func(*State) error { return nil }),
			Amend(path, func(s *State) (*Finding, error) { return add(s, "b.go", 1), nil }),
			NewStore(path, nil).Update(func(*State) {}),
		} {
			if err == nil || !strings.Contains(err.Error(), c[1]) || !strings.Contains(err.Error(), FileName) {
				t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
			}
		}
		if string(must(os.ReadFile(path))) != c[0] {
			t.Errorf("%.40q was rewritten", c[0])
		}
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := stateFile(t, everyLevel)
	if err := os.Truncate(path, MaxSize+1); err != nil {
		t.Fatal(err)
	}
	err := Update(path, func(*State) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") || must(os.Stat(path)).Size() != MaxSize+1 {
		t.Errorf("got %v", err)
	}
}

// FuzzDecode checks that whatever loads can be used and saved, and that a second save changes nothing.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{everyLevel, `{"version":1,"findings":{}}`, "<<<<<<< a\n", "\xff\xfe{\x00", `{"version":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Decode("state", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "state ") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for _, f := range s.Sorted() {
			if s.Lookup(f.ID) != f {
				t.Fatalf("%q is not found by its id", f.ID)
			}
		}
		first := must(s.Encode())
		if second := must(must(Decode("state", first)).Encode()); !bytes.Equal(first, second) {
			t.Fatalf("saved as\n%s\nand then as\n%s", first, second)
		}
	})
}
