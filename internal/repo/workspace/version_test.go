package workspace

import (
	"testing"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// State files store these values, so they must never change.
func TestVersionsAndFingerprintsKeepTheirValues(t *testing.T) {
	const version, fingerprint = "aefc4624dbf2ede7", "2-321601e87591b7a8"
	for _, c := range []struct{ name, data, version, fingerprint string }{
		{"plain", "a\né\n", version, fingerprint},
		{"CRLF", "a\r\né\r\n", version, fingerprint},
		{"BOM", "\ufeffa\né\n", version, fingerprint},
		{"doubled BOM", "\ufeff\ufeffa\r\né\n", version, fingerprint},
		{"UTF-16 LE", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\n\x00", version, fingerprint},
		{"UTF-16 BE", "\xfe\xff\x00a\x00\n\x00\xe9\x00\n", version, fingerprint},
		{"UTF-16 with a doubled BOM", "\xff\xfe\xff\xfea\x00\n\x00\xe9\x00\n\x00", version, fingerprint},
		{"Latin-1", "a\n\xe9\n", "ccc3587b3049fd3a", "2-d34d374f7591b105"},
		{"Latin-1 after a BOM", "\ufeffa\n\xe9\n", "ccc3587b3049fd3a", "2-d34d374f7591b105"},
	} {
		w := tree{t, t.TempDir()}
		w.write("a.py", c.data)
		s := w.snapshot()
		f, _ := s.File("a.py")
		lines, err := s.Lines("a.py")
		ok(t, err)
		got := source.Fingerprint(lines, source.Range{Start: 1, End: 2})
		if f.Version != c.version || got != c.fingerprint {
			t.Errorf("%s: version %s, fingerprint %s", c.name, f.Version, got)
		}
	}
}
