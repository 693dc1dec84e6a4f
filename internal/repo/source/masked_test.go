package source

import "testing"

func TestLocateSeesThroughAMaskedSecret(t *testing.T) {
	lines := []string{
		`url = "postgres://app:hunter2@db/main"`,
		`header = "key_0123456789_live"`,
		`pem = """-----BEGIN PRIVATE KEY-----`, `AAAA`, `BBBB`, `-----END PRIVATE KEY-----"""`,
	}
	for snippet, want := range map[string]Range{
		`url = "postgres://app:[redacted]@db/main"`:                           {1, 1},
		`1 | url = "[REDACTED]"`:                                              {1, 1},
		`header = "key_[redacted]_live"`:                                      {2, 2},
		`pem = """-----BEGIN PRIVATE KEY-----[redacted]-----END PRIVATE KEY-`: {3, 6},
		`token = "[redacted]"`:                                                {},
		`"[redacted]"`:                                                        {},
	} {
		if got, _ := Locate(lines, snippet, Range{1, 1}); got != want {
			t.Errorf("%s: found at %v, want %v", snippet, got, want)
		}
	}
}
