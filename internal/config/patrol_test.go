package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

func loadPatrol(t *testing.T, dir, text string) (Patrol, error) {
	t.Helper()
	file := filepath.Join(dir, "patrol.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadPatrol(file)
}

func TestAPatrolsPathsAreItsFilesOwn(t *testing.T) {
	dir := t.TempDir()
	p, err := loadPatrol(t, dir, "\ufeffremote: git@example.com:a/b\r\nverify: [bin/check, ./patrol.yaml, ./..., '', ' x']\r\nagent: [claude, 'acp:node ./patrol.yaml']\r\n")
	if err != nil {
		t.Fatal(err)
	}
	self := filepath.Join(dir, "patrol.yaml")
	got := []any{p.Remote, p.VerifyCommand, p.Agents}
	want := []any{"git@example.com:a/b", []string{filepath.Join(dir, "bin", "check"), self, "./...", "", " x"}, []string{"claude", "acp:" + proc.Join([]string{"node", self})}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPatrolsFileIsStrict(t *testing.T) {
	for text, want := range map[string]string{
		"interval: 30":                    "its unit",
		"verify: [[a]]":                   "a word of a command",
		"verify: a && b":                  "needs no shell",
		`{"branch": "a", "branch": "b"}`:  "already set",
		`remote: "https://s3cret@a/b\nc"`: "one line",
	} {
		if _, err := loadPatrol(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestThePatrolsPageHasEveryKey(t *testing.T) {
	data, err := os.ReadFile("../../docs/patrol.md")
	if err != nil {
		t.Fatal(err)
	}
	_, page, _ := strings.Cut(string(source.Normalize(data)), "## Config")
	for _, k := range patrolKeys {
		if !strings.Contains(page, "`"+k.name+"`") {
			t.Errorf("%s is missing", k.name)
		}
	}
	if _, err := loadPatrol(t, t.TempDir(), regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1]); err != nil {
		t.Error(err)
	}
}
