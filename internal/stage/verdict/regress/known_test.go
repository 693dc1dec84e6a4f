package regress

import (
	"strings"
	"testing"
)

func TestListed(t *testing.T) {
	failed := []string{"m/a.TestX", "m/a.TestX/one", "m/a.TestX/two", "m/a.TestXY", "t/test_b.py::test_db[1]"}
	for entries, want := range map[string]string{
		"TestX":               "m/a.TestX m/a.TestX/one m/a.TestX/two",
		"TestX/one":           "m/a.TestX/one",
		"TestX/one TestX/two": "m/a.TestX m/a.TestX/one m/a.TestX/two",
		"test_db*":            "t/test_b.py::test_db[1]",
		"estX m t test_db":    "",
	} {
		if got := strings.Join(Suite{KnownFailing: strings.Fields(entries)}.Listed(failed), " "); got != want {
			t.Errorf("%s covers %q, want %q", entries, got, want)
		}
	}
}
