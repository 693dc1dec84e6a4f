package glob

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		patterns, file string
		want           bool
	}{
		{"docs", "a/docs/b.md", true},
		{"docs/", "docs", false},
		{"./docs", "a/docs/b.md", false},
		{"/docs", "docs/b.md", true},
		{"*.pb.go", "api/x.pb.go", true},
		{"api/*.go", "api/v1/x.go", false},
		{"api/**", "api/v1/x.go", true},
		{"api/**", "api", false},
		{"**/gen/*.{go,py}", "a/gen/x.py", true},
		{"gen !gen/keep.go", "gen/keep.go", false},
		{".", "a/b", true},
	} {
		list, err := Compile(strings.Fields(c.patterns))
		if err != nil || list.Match(c.file) != c.want {
			t.Errorf("%q on %q: want %v (error %v)", c.patterns, c.file, c.want, err)
		}
	}
}

func TestIgnorerFollowsGit(t *testing.T) {
	files := map[string][]string{
		".gitignore":     {"# note", "", "*.log  ", "out/", "!out/keep", "{a,b}", `\#hash`, "!keep.tmp"},
		"sub/.gitignore": {"!x.log", "/top"},
	}
	g := NewIgnorer(Parse([]string{"*.tmp"}), func(file string) []string { return files[file] })
	for name, want := range map[string]bool{
		"a.log": true, "sub/x.log": false, "out/keep": true, "out": false, "a": false, "{a,b}": true, "#hash": true,
		"# note": false, "sub/top": true, "sub/d/top": false, "x.tmp": true, "keep.tmp": false,
	} {
		if g.Ignored(name, false) != want {
			t.Errorf("%q: want ignored = %v", name, want)
		}
	}
}
