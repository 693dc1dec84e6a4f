package config

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot/agent"
)

func TestRoles(t *testing.T) {
	u, err := ParseUser("c", []byte(`roles:
  referee: {model: Large}
  judge: {agent: Codex, model: small, effort: LOW}
  vote: {agent: "cmd:./Vote.sh"}
  find: {effort: high}
  fix: {model: ""}
`))
	want := map[agent.Role]RoleConfig{
		agent.Skeptic: {"codex", "small", "low"}, agent.Referee: {"codex", "Large", "low"},
		agent.Vote: {Agent: "cmd:./Vote.sh"}, agent.Find: {Effort: "high"},
	}
	if err != nil || !maps.Equal(u.Roles, want) {
		t.Errorf("got %v, %v", u.Roles, err)
	}
}

func TestBadRoles(t *testing.T) {
	for text, want := range map[string]string{
		"roles:\n  sceptic: {model: a}":   `c:2: unknown key "sceptic"; did you mean "skeptic"?`,
		"roles:\n  find: claude":          `c:2: "find" must hold keys and values`,
		"roles:\n  find: {models: a}":     `did you mean "model"?`,
		"roles:\n  find: {agent: [a, b]}": "not a list",
	} {
		if _, err := ParseUser("c", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if _, err := ParseRepo("c", []byte("roles: {fix: {agent: claude}}")); !strings.Contains(fmt.Sprint(err), "cannot be set here") {
		t.Errorf("in a repository's file: %v", err)
	}
}
