package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestACP(t *testing.T) {
	user, err := ParseUser("c.yaml", []byte("acp:\n  mode: acceptEdits\n  auth_method: api-key\n  environment: {Debug: 1.0, BLANK: '', UNSET: }\n"))
	want := ACP{"acceptEdits", "api-key", map[string]string{"Debug": "1.0", "BLANK": ""}}
	if err != nil || !reflect.DeepEqual(user.ACP, want) {
		t.Errorf("got %+v, %v", user.ACP, err)
	}
	for _, env := range []string{"KEY=hunter2", "[KEY=hunter2]", "{KEY=hunter2}", "{KEY: [hunter2]}"} {
		if _, err := ParseUser("c.yaml", []byte("acp:\n  environment: "+env)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", env, err)
		}
	}
	if _, err := ParseRepo(RepoFile, []byte("acp: {environment: {NODE_OPTIONS: x}}")); err == nil {
		t.Error("a repository set the agent's environment")
	}
}
