package github

import (
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_HOST", "git.example.com")
	for _, c := range []struct{ host, repo, remote, want string }{
		{"", "", "git@github.com:a/b.git", "https://api.github.com/ a/b"},
		{"", "", "ssh://git@ssh.github.com:443/a/b.js", "https://api.github.com/ a/b.js"},
		{"", "c/d", "https://user:word@GitHub.com/a/b/", "https://api.github.com/ c/d"},
		{"", "", "https://git.example.com/a/b", "https://git.example.com/api/v3/ a/b"},
		{"", "", "https://x.ghe.com/a/b", "https://api.x.ghe.com/ a/b"},
		{"http://127.0.0.1:81/", "a/b", "/srv/b.git", "http://127.0.0.1:81/api/v3/ a/b"},
		{"", "", "https://other.example.com/a/b", "not known to be a GitHub"},
		{"", "a/b", `C:\a\b`, "no git remote"},
		{"", "", "", "no git remote"},
		{"http://git.example.com", "a/b", "", "unencrypted"},
		{"https://git.example.com/a", "a/b", "", "bare URL"},
		{"github.com", "a/..", "", "OWNER/NAME"},
	} {
		target, err := Locate(c.host, c.repo, c.remote)
		got := target.API + " " + target.Owner + "/" + target.Name
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestGraphURL(t *testing.T) {
	for server, want := range map[string]string{
		"https://github.com":      "https://api.github.com/graphql",
		"https://x.ghe.com":       "https://api.x.ghe.com/graphql",
		"https://git.example.com": "https://git.example.com/api/graphql",
	} {
		if target, err := Locate(server, "a/b", ""); err != nil || graphURL(target) != want {
			t.Errorf("%s: got %s, %v", server, graphURL(target), err)
		}
	}
}
