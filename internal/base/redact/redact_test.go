package redact

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var filler = strings.Repeat("aB3", 12)

func TestSecretsAreMaskedAndJSONStaysValid(t *testing.T) {
	t.Setenv("SOME_API_KEY", `value-"one"`)
	t.Setenv("db_password", `value-"one"-and-more`)
	for text, want := range map[string]string{
		`key value-"one".`:                "key [redacted].",
		`value-"one"-and-more`:            Mask,
		"a\nsk-ant-" + filler:             "a\n[redacted]",
		"x=ghp_" + filler + ";":           "x=[redacted];",
		"AKIA" + strings.Repeat("A", 16):  Mask,
		"Authorization: Bearer " + filler: "Authorization: Bearer [redacted]",
		"https://me:pw@host.test/":        "https://me:[redacted]@host.test/",
		"-----BEGIN PRIVATE KEY-----\n" + filler + "\n" + filler + "\n-----END": "-----BEGIN PRIVATE KEY-----[redacted]-----END",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
		var got string
		encoded, _ := json.Marshal(text)
		if err := json.Unmarshal([]byte(Text(string(encoded))), &got); err != nil || got != want {
			t.Errorf("%s became %q, %v", encoded, got, err)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	dir := t.TempDir()
	env := []string{"POSTGRES_PASSWORD=postgres", "USE_TOKEN=1", "PWD=/src/app-1", "MY_CREDENTIALS=" + dir, "GIT_AUTHOR_NAME=some-name-1"}
	text := "postgres/db.go:1 /src/app-1 some-name-1 task-" + filler + " http://localhost:80/a@b " + dir
	if got := With(env, text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestEnv(t *testing.T) {
	kept := []string{"PATH=/bin", "PWD=/", "OLDPWD=/", "GIT_CONFIG_KEY_0=a.b", "GIT_AUTHOR_NAME=x", "TOKENIZERS_PARALLELISM=1", "SSH_AUTH_SOCK=s"}
	secret := []string{"ANTHROPIC_API_KEY=x", "GH_TOKEN=x", "AWS_SECRET_ACCESS_KEY=x", "PGPASSWORD=x", "MYSQL_PWD=x", "npm_config__authToken=x"}
	env := slices.Concat(secret, kept)
	if got := Env(env); !slices.Equal(got, kept) || env[0] != secret[0] {
		t.Errorf("got %q from %q", got, env)
	}
	if Env(nil) == nil {
		t.Error("nil would mean the whole environment")
	}
}
