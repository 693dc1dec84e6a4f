package config

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/triggers"
)

const everyKey = `angles:
  - name: billing
    title: café bills
    category: data-integrity
    triggers: [boundary, role]
    prompt: |
      Trace refunds.
      Try zero.
include: "**/*_test.go"
exclude: [gen/**, '*.{pb,gen}.go']
severities: {golangci-lint/SA4006: S2}
linters: {golangci-lint: false}
custom_linters: [{name: sc, command: "sc '-f gcc' {files}", files: "*.sh", format: sarif}]
test:
  - go test ./...
  - sh -c 'make a && make b'
test_timeout: 10m
min_angles: 20
batch_lines: 900
link: [web/node_modules]
setup: npm ci
agent: [claude, "cmd:./Review --fast"]
model: Big-1
effort: high
jobs: 8
max_sessions: 50
max_fixes: 3
max_cost: 2.5
timeout: 90s
`

var (
	fullRepo = Repo{
		Angles: []angles.Angle{{
			Name: "billing", Title: "café bills", Category: angles.DataIntegrity, Custom: true,
			Triggers: []triggers.Trigger{triggers.Boundary, triggers.Role}, Prompt: "Trace refunds.\nTry zero.",
		}},
		Include: []string{"**/*_test.go"}, Exclude: []string{"gen/**", "*.{pb,gen}.go"},
		Severities: map[string]string{"golangci-lint/SA4006": "S2"}, Linters: map[string]bool{"golangci-lint": false},
		Test: []string{"go test ./...", "sh -c 'make a && make b'"}, TestTimeout: 10 * time.Minute,
		CustomLinters: []prepass.Custom{{Name: "sc", Command: []string{"sc", "-f gcc", "{files}"}, Files: []string{"*.sh"}, Format: prepass.SARIF}},
		MinAngles:     20, BatchLines: 900, Link: []string{"web/node_modules"}, Setup: []string{"npm ci"},
	}
	fullUser = User{
		Agents: []string{"claude", "cmd:./Review --fast"}, Model: "Big-1", Effort: "high",
		Jobs: 8, MaxSessions: 50, MaxFixes: 3, MaxCost: 2.5, Timeout: 90 * time.Second,
	}
)

func inUTF16(order binary.AppendByteOrder, s string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + s)) {
		b = order.AppendUint16(b, u)
	}
	return string(b)
}

func expect(t *testing.T, text string, wantRepo Repo, wantUser User) {
	t.Helper()
	r, u, err := ParseBoth("c.yaml", []byte(text))
	if err != nil || !reflect.DeepEqual(r, wantRepo) || !reflect.DeepEqual(u, wantUser) {
		t.Errorf("ParseBoth(%.80q) = %+v, %+v, %v", text, r, u, err)
	}
}

func TestEveryKeyIsReadHoweverTheFileIsSaved(t *testing.T) {
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	otherCase := strings.NewReplacer("billing", "Billing", "data-int", "DATA-Int", "role", "Role", "S2", "s2", "golangci", "GolangCI",
		"false", "Off", "10m", "10M", "claude", "Claude", "cmd:", "CMD:", "high", "HIGH")
	otherForm := strings.NewReplacer("jobs: 8", `jobs: "08"`, "900", "900.0", "2.5", "$2.50", "web/node_modules", `.\web\node_modules\`)
	for _, text := range []string{
		everyKey, crlf, "\ufeff" + crlf, inUTF16(binary.LittleEndian, crlf), inUTF16(binary.BigEndian, everyKey),
		"---\n" + everyKey + "---\n", otherCase.Replace(everyKey), otherForm.Replace(everyKey),
	} {
		expect(t, text, fullRepo, fullUser)
	}
}

func TestEmptyMeansNotSet(t *testing.T) {
	for _, text := range []string{
		"", "\ufeff", "# nothing\n", "---\n", "{}", "null", "jobs:\nmodel: ''\ntest: []\nlinters: {}\ntimeout: ~\n",
		"exclude:\n  -\nangles:\n  -\nseverities:\n  vet:\n",
	} {
		expect(t, text, Repo{}, User{})
	}
}

func TestOtherForms(t *testing.T) {
	expect(t, "{\n\t\"test\": \"None\",\n\t\"jobs\": 2\n}\n", Repo{Test: []string{NoTests}}, User{Jobs: 2})
	expect(t, "test: &c [make]\nsetup: *c\n", Repo{Test: []string{"make"}, Setup: []string{"make"}}, User{})
	expect(t, `{"exclude": ["a\/b"], "model": "\ud83d\ude00 \\ud83d"}`, Repo{Exclude: []string{"a/b"}}, User{Model: `😀 \ud83d`})
}

func TestSetFieldsWin(t *testing.T) {
	wantUser := fullUser
	wantUser.Jobs = 1
	if got := (User{Jobs: 1}).Over(fullUser); !reflect.DeepEqual(got, wantUser) {
		t.Errorf("User.Over = %+v", got)
	}
}

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, RepoFile)
	if _, err := ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := ReadFile(dir); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder gives %v", err)
	}
	for _, size := range []int{maxSize, maxSize + 1} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		data, err := ReadFile(path)
		if refused := err != nil && strings.Contains(err.Error(), "1 MiB"); refused != (size > maxSize) || !refused && len(data) != size {
			t.Errorf("a file of %d bytes gives %d and %v", size, len(data), err)
		}
	}
}
