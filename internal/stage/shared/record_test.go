package shared

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bugbot/bugbot/state"
)

func example(w words) *record {
	return &record{Version: version, File: w, Title: w, Reason: w, Severity: state.S2, Claims: []claim{{w, w, w}}, Print: "1-0123456789abcdef"}
}

func TestTextComesBackAsItWasInAnyEncoding(t *testing.T) {
	for _, w := range []words{"plain", "null", "12", "a: b # c", "- [x", " lead", "\tone\n  two\n", "x\n---\nversion: 9", "a\r\nb", "\x1b[31m\u2028é", "*a &b !!c", "<<"} {
		want := example(w)
		data, err := want.encode("b123abc")
		if err != nil {
			t.Fatal(err)
		}
		crlf := strings.ReplaceAll(string(data), "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, form := range []string{string(data), crlf, "\ufeff" + crlf, wide} {
			if got, err := decode(want.path, "", []byte(form)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q came back as %+v, %v", w, got, err)
			}
		}
	}
}

func TestAnOddIDNamesNoOtherFolder(t *testing.T) {
	r := example("a")
	if _, err := r.encode("../../x"); err != nil || !strings.HasPrefix(r.path, ".bugbot/dismissed/finding-") {
		t.Errorf("the path is %q, %v", r.path, err)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2", 9)
	if got := masked("the key " + key + " is a dummy"); strings.Contains(string(got), key) {
		t.Errorf("got %q", got)
	}
}

func TestDamageIsExplained(t *testing.T) {
	for data, want := range map[string]string{
		"":                       `x.yaml is damaged: it has no valid "version"`,
		"version: 1\nfile: a.sh": `it has no valid "reason"`,
		"version: 1\nline: [1]":  "damaged: line 2: the value is of the wrong kind",
		"a: [":                   "damaged: line 1",
	} {
		if _, err := decode("x.yaml", "", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", data, err, want)
		}
	}
}
