package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/angles"
)

func aliasBomb() string {
	text := "a0: &a0 [x, x]"
	for i := range 40 {
		text += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	return "\n{" + text + "}"
}

var mistakes = []struct {
	text string
	line int
	want string
}{
	{"jobs: 1\nexlude: a", 2, `unknown key "exlude"; did you mean "exclude"?`},
	{"jobs: 1\r\n\r\nMax-Cost:", 3, `did you mean "max_cost"?`},
	{"angles:\n- name: a\n  promt: p", 3, `did you mean "prompt"?`},
	{"\"\\e[31m\": 1", 1, "plain text"},
	{"jobs: 1\nmodel: m\njobs: 2", 3, "already set on line 1"},
	{"linters:\n  go vet: on\n  Go Vet: off", 3, "already set on line 2"},
	{"- jobs: 1", 1, "must hold keys and values"},
	{"jobs:4", 1, "space after the colon"},
	{"custom_linters:\n- {command: a, files: b}", 2, "needs a name"},
	{"custom_linters:\n- {name: Ruff, command: a, files: b}", 2, `already a linter named "ruff"`},
	{"custom_linters:\n- {name: a, command: a, files: b}\n- {name: A, command: a, files: b}", 3, "already a linter"},
	{"custom_linters:\n- {name: a, files: b}", 2, "has no command"},
	{"custom_linters:\n- {name: a, command: a}", 2, "applies to no files"},
	{"custom_linters:\n- name: a\n  command: a | b", 3, "needs no shell"},
	{"custom_linters:\n- name: a\n  command: sh -c 'a {files}'\n  files: b", 2, "inside another word"},
	{"custom_linters:\n- name: a\n  format: json", 3, "one of lines, sarif"},
	{"linters: [vet]", 1, "must hold keys and values"},
	{"linters:\n  go vet: maybe", 2, "true or false"},
	{"severities:\n  vet: S4", 2, "one of S1, S2, S3"},
	{"model: [a]", 1, "must be text, not a list"},
	{"exclude:\n- a\n- b: c", 3, "not a mapping"},
	{"jobs: -1", 1, "whole number"},
	{"jobs: 1.5", 1, "whole number"},
	{"batch_lines: 99999999999999999999", 1, "whole number"},
	{"max_sessions: 0", 1, "whole number"},
	{"max_cost: 0", 1, "above 0"},
	{"max_cost: NaN", 1, "above 0"},
	{"max_cost: 2,50", 1, "dollars"},
	{"timeout: 30", 1, "unit"},
	{"test_timeout: -5m", 1, "above 0"},
	{"min_angles: 14", 1, "never lower it"},
	{fmt.Sprint("min_angles: ", angles.Available()+1), 1, "from 15 to"},
	{"exclude: 'a[b'", 1, "valid pattern"},
	{"linters:\n  go vet: on\n  no-such: off", 3, `unknown linter "no-such"`},
	{"exclude: ../a", 1, "inside the repository"},
	{`exclude: gen\*.go`, 1, "forward slashes"},
	{"exclude:\n- a\n- *.go", 3, "in quotes"},
	{"exclude:\n- a\n- **/b", 3, "in quotes"},
	{"exclude:\n- a\n- *_test", 3, "in quotes"},
	{"exclude:\n- !keep.go", 2, "as a tag"},
	{"link: a/../../b", 1, "inside the repository"},
	{"link: /etc", 1, "inside the repository"},
	{`link: C:\x`, 1, "inside the repository"},
	{"link: .GIT/hooks", 1, "outside .git"},
	{"test: make a && make b", 1, "needs no shell"},
	{"test: make a; make b", 1, "needs no shell"},
	{"setup: CI=1 npm ci", 1, "needs no shell"},
	{"test: |\n  make a\n  make b", 1, "one line"},
	{"test: make 'a", 1, "close every quote"},
	{"test: true", 1, "must be a command"},
	{"test: [go, test, ./...]", 1, "whole command line"},
	{"test: [none, make]", 1, "both commands and none"},
	{"angles:\n- name: a", 2, "has no prompt"},
	{"angles:\n- {name: Races, prompt: p}", 2, "built-in"},
	{"angles:\n- {name: a, prompt: p}\n- {name: a, prompt: p}", 3, "two angles"},
	{"angles:\n- name: a\n  triggers: [errors]", 3, `Did you mean "error"?`},
	{"exclude:\n\t- a", 2, "tab"},
	{"angles:\n  - name: a\n\tprompt: p", 3, "tab"},
	{"jobs: 1\nmodel: a: b", 2, "invalid YAML"},
	{"jobs: 1\n\nexclude: [a, b\nmodel: m", 3, "invalid YAML"},
	{"jobs: 1\nmodel: m\n- a", 3, "invalid YAML"},
	{"jobs: 1\nmodel: caf\xe9", 2, "UTF-8"},
	{"jobs: 1\n---\nmodel: m", 2, "second YAML document"},
	{"```yaml\njobs: 1\n```", 1, "Markdown fence"},
	{"{\n  // mine\n  \"jobs\": 1\n}", 2, "Start comments with #"},
	{"jobs: 1\nmodel:\u00a0m\neffort: low", 2, "no-break space"},
	{aliasBomb(), 2, "expands to too much"},
	{"exclude: &a\n- *a", 2, "expands to too much"},
}

func TestMistakesAreNamedWithTheirLineAndRemedy(t *testing.T) {
	for _, m := range mistakes {
		_, _, err := ParseBoth("c.yaml", []byte(m.text))
		got := fmt.Sprint(err)
		if !strings.HasPrefix(got, fmt.Sprintf("c.yaml:%d: ", m.line)) || !strings.Contains(got, m.want) || !strings.HasSuffix(got, ".") && !strings.HasSuffix(got, "?") {
			t.Errorf("%.60q gives %q, want line %d and %q", m.text, got, m.line, m.want)
		}
	}
}

func TestKeysInTheWrongFileAreToldWhereTheyBelong(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	userFile := filepath.Join(dir, "bugbot", "config.yaml")
	for _, k := range userKeys {
		_, err := ParseRepo(RepoFile, []byte("test: make\n"+k.name+": 1"))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, RepoFile+":2: ") || !strings.Contains(got, "may not choose") || !strings.Contains(got, userFile) {
			t.Errorf("%s in the repository's file gives %v", k.name, err)
		}
	}
	for _, k := range repoKeys {
		if _, err := ParseUser(userFile, []byte(k.name+":")); !strings.Contains(fmt.Sprint(err), "Move it to "+RepoFile) {
			t.Errorf("%s in the user's file gives %v", k.name, err)
		}
	}
	if _, err := ParseRepo(RepoFile, []byte("agents: a")); !strings.Contains(fmt.Sprint(err), userFile) {
		t.Errorf("a misspelled user key gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	for _, m := range mistakes {
		f.Add(m.text)
	}
	wellFormed := regexp.MustCompile(`^c\.yaml:[1-9]\d*: [^\x00-\x1f]+\n[^\x00-\x1f]+$`)
	f.Fuzz(func(t *testing.T, text string) {
		r, u, err := ParseBoth("c.yaml", []byte(text))
		if err != nil && len(text) <= maxSize && !wellFormed.MatchString(err.Error()) {
			t.Errorf("the error is not a line, a cause and a remedy: %q", err)
		}
		if _, err := angles.NewCatalogue(r.Angles...); err != nil || r.MinAngles != 0 && r.MinAngles < angles.Required || u.Jobs < 0 || u.MaxCost < 0 {
			t.Errorf("accepted %+v, %+v", r, u)
		}
	})
}
