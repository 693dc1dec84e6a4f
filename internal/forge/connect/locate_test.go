package connect

import (
	"fmt"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	for _, c := range []struct{ ref, kind, remote, env, want string }{
		{"12", "", "git@GitHub.com:o/r.git", "", "github https://github.com o/r 12"},
		{"!7", "", "https://user:secret@gitlab.com/g/sub/r.git", "", "gitlab https://gitlab.com g/sub/r 7"},
		{"#3", "Forgejo", "http://forge.example:3000/o/r", "", "gitea http://forge.example:3000 o/r 3"},
		{"https://github.com/o/r/pull/12/files#diff", "", "", "", "github https://github.com o/r 12"},
		{"https://example.com/git/o/r/pulls/4", "", "", "", "gitea https://example.com/git o/r 4"},
		{"https://example.com/g/sub/r/-/merge_requests/5?tab=x", "", "", "", "gitlab https://example.com g/sub/r 5"},
		{"https://example.com/lab/g/r/-/merge_requests/5", "", "", "GITLAB_CI=true CI_SERVER_URL=https://example.com/lab", "gitlab https://example.com/lab g/r 5"},
		{"", "", "", "GITLAB_CI=true CI_SERVER_URL=http://lab CI_PROJECT_PATH=fork/r CI_MERGE_REQUEST_PROJECT_PATH=g/r CI_MERGE_REQUEST_IID=2", "gitlab http://lab g/r 2"},
		{"9", "", "", "GITHUB_ACTIONS=true GITEA_ACTIONS=true GITHUB_SERVER_URL=http://gitea:3000/ GITHUB_REPOSITORY=o/r", "gitea http://gitea:3000 o/r 9"},
		{"3", "", "git@example.com:o/r", "", "pass --forge"},
		{"3", "bitbucket", "", "", "no kind of forge"},
		{"http://example.com/o/r/pulls/4", "", "", "", "unencrypted"},
		{"https://github.com/o/r/issues/4", "", "", "", "neither the number"},
		{"0", "", "git@github.com:o/r", "", "neither the number"},
		{"", "", "", "GITHUB_ACTIONS=true", "no CI job for a pull request"},
	} {
		t.Run(c.want, func(t *testing.T) {
			for _, entry := range strings.Fields("GITLAB_CI= GITEA_ACTIONS= FORGEJO_ACTIONS= GITHUB_ACTIONS= GITHUB_EVENT_PATH= CI_MERGE_REQUEST_IID= " + c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			target, err := Locate(c.ref, c.kind, c.remote)
			got := fmt.Sprint(target.Kind, " ", target.Server, " ", target.Repo, " ", target.Number)
			if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}
