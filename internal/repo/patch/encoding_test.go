package patch

import (
	"strings"
	"testing"
)

func TestKeepBytes(t *testing.T) {
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	const refused = "refused"
	for name, c := range map[string][3]string{
		"Latin-1 edited as bytes":     {"a\ncaf\xe9\n", "b\ncaf\xe9\n", "b\ncaf\xe9\n"},
		"Latin-1 letter corrected":    {"a\ncaf\xe8\n", "a\ncaf\xe9\n", "a\ncaf\xe9\n"},
		"Latin-1 line deleted":        {"a\ncaf\xe9\nb\n", "a\nb\n", "a\nb\n"},
		"Latin-1 read lossily":        {"a\r\ncaf\xe9\r\n", "b\ncaf\uFFFD\n", "b\r\ncaf\xe9\r\n"},
		"lost on the fixed line":      {"a caf\xe9\n", "b caf\uFFFD\n", refused},
		"dropped on the fixed line":   {"a caf\xe9\n", "b caf\n", refused},
		"Latin-1 transcoded":          {"a\nx\ncaf\xe9\n", "b\nx\ncafé\n", refused},
		"Latin-1 as question marks":   {"a\nx\ncaf\xe9\n", "b\nx\ncaf?\n", refused},
		"UTF-8 added to Latin-1":      {"caf\xe9\n", "caf\xe9\nthé\n", refused},
		"Shift-JIS read lossily":      {"a\n#\x93\xfa\x96{\n", "b\n#\uFFFD\uFFFD\uFFFD{\n", "b\n#\x93\xfa\x96{\n"},
		"Shift-JIS transcoded":        {"a\n#\x93\xfa\x96{\n", "b\n#日本\n", refused},
		"one of two alike is deleted": {"\xe8\n\xe9\n", "\uFFFD\n", refused},
		"UTF-8 saved as Latin-1":      {"a\ncafé\n", "b\ncaf\xe9\n", refused},
		"UTF-8 encoded twice":         {"a café\n", "b cafÃ©\n", refused},
		"UTF-8 dropped":               {"a\nx\ncafé\n", "b\nx\ncaf\n", refused},
		"UTF-8 letter corrected":      {"cafè\n", "café\n", "café\n"},
		"U+FFFD added on purpose":     {"é\n", "é\n'\uFFFD'\n", "é\n'\uFFFD'\n"},
		"UTF-16 saved as UTF-8":       {"\xff\xfe" + wide("a\r\nc\r\n"), "b\nc\n", "\xff\xfe" + wide("b\r\nc\r\n")},
		"UTF-16 with other line ends": {"\xff\xfe" + wide("a\r\nc\r\n"), "\xff\xfe" + wide("b\nc\n"), "\xff\xfe" + wide("b\r\nc\r\n")},
		"UTF-16 with no mark":         {wide("a\nc\n"), "b\nc\n", wide("b\nc\n")},
		"UTF-16 read as UTF-8":        {"\xff\xfe" + wide("a\n"), "\uFFFD\uFFFD" + wide("b\n"), refused},
		"UTF-8 saved as UTF-16":       {"a\n", "\xff\xfe" + wide("b\n"), "b\n"},
		"mixed line ends":             {"a\r\nb\nc\n", "x\nb\nc\n", "x\r\nb\nc\n"},
		"carriage returns":            {"a\rb\r", "x\nb\n", "x\rb\r"},
		"a stray carriage return":     {"a\nb\rc\n", "x\nb\nc\n", refused},
		"final newline added":         {"a\nb", "x\nb\n", "x\nb"},
		"final newline dropped":       {"a\r\nb\r\n", "x\nb", "x\r\nb\r\n"},
		"final newline is the fix":    {"a", "a\n", "a\n"},
	} {
		got, err := KeepBytes([]byte(c[0]), []byte(c[1]))
		if err != nil {
			got = []byte(refused)
		}
		if string(got) != c[2] {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c[2])
		}
	}
}
