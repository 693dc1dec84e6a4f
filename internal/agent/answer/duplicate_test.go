package answer

import (
	"slices"
	"testing"
)

func FuzzParseDuplicates(f *testing.F) {
	const one = `{"number": 1, "same": [], "unsure": []}`
	parse := func(text string) (map[int]Likeness, error) { return ParseDuplicates(text, []int{1, 2}, []string{"b1"}) }
	good := "Here:\r\n" + `{"issues": [` + one + `, {"Number": "#2", "same": ["B1"], "unsure": []}]}`
	if got, err := parse(good); err != nil || !slices.Equal(got[2].Same, []string{"b1"}) {
		f.Errorf("got %v, %v", got, err)
	}
	f.Add(good)
	for _, second := range []string{
		"", "," + one, ", 2", `, {"number": 3, "same": [], "unsure": []}`, `, {"number": 2, "unsure": []}`,
		`, {"number": 2, "same": true, "unsure": []}`, `, {"number": 2, "same": ["b2"], "unsure": []}`,
	} {
		bad := `{"issues": [` + one + second + `]}`
		if _, err := parse(bad); err == nil {
			f.Errorf("%s was accepted", bad)
		}
		f.Add(bad)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parse(text); err == nil && len(got) != 2 {
			t.Errorf("%q was accepted as %v", text, got)
		}
	})
}
