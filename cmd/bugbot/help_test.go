package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// parseExample returns a command line's arguments as the parser gets them, up to the first operator of the shell.
func parseExample(line string) ([]string, error) {
	var args []string
	for _, word := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`).FindAllString(line, -1)[1:] {
		if slices.Contains([]string{">", ">>", "<", "|", "&&", "||", "#"}, word) {
			break
		}
		args = append(args, strings.Trim(word, `'"`))
	}
	return arrange(commands(), args)
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(path []string, list []*cli.Command)
	visit = func(path []string, list []*cli.Command) {
		for _, c := range list {
			path := append(slices.Clone(path), c.Name)
			var help bytes.Buffer
			if err := execute(t.Context(), append([]string{"help"}, path...), streams{nil, &help, &help}); err != nil {
				t.Fatal(err)
			}
			_, examples, _ := strings.Cut(help.String(), "Example")
			own := false
			for _, line := range regexp.MustCompile(`(?m)^ +(?:\w+=\S+ )*(bugbot .*)$`).FindAllStringSubmatch(examples, -1) {
				args, err := parseExample(line[1])
				if err != nil {
					t.Errorf("%s: %v", line[1], err)
				}
				own = own || len(args) >= len(path) && slices.Equal(args[:len(path)], path)
			}
			if !own {
				t.Errorf("the help of %q has no example of it", path)
			}
			visit(path, c.Subcommands)
		}
	}
	visit(nil, commands())
}

func TestPreCommitHooksParse(t *testing.T) {
	data, err := os.ReadFile("../../.pre-commit-hooks.yaml")
	var hooks []struct{ Entry string }
	if err != nil || yaml.Unmarshal(data, &hooks) != nil || len(hooks) == 0 {
		t.Fatal("no hooks", err)
	}
	for _, hook := range hooks {
		if _, err := parseExample(hook.Entry); err != nil {
			t.Error(err)
		}
	}
}

// Each driver loads the script in its first argument, and prints a line of offers for each further one.
var completionDrivers = map[string][]string{
	"bash": {"--norc", "-c", `source "$1"; shift
for line; do
	read -ra COMP_WORDS <<< "$line"
	[[ $line == *' ' ]] && COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	$(complete -p bugbot | sed 's/.*-F \([^ ]*\).*/\1/')
	echo "${COMPREPLY[*]}"
done`, "bash"},
	"fish": {"--no-config", "-c", `source $argv[1]
for line in $argv[2..]; echo (complete -C $line); end`},
	// zsh completes only at a terminal. Tab is bound to insert every match, and print the words that are then on the line.
	"zsh": {"-f", "-c", `zmodload zsh/zpty
cp $1 ${1:h}/_bugbot
print -r 'fpath=('${1:h}' $fpath); autoload compinit; compinit -u -D
all() { _main_complete; compstate[insert]=all }; zle -C all complete-word all
tab() { local before=${BUFFER% *}; zle all; print -r -- "<<${BUFFER#$before}>>"; BUFFER= }; zle -N tab; bindkey "^I" tab; print READY' > ${1:h}/setup
zpty z zsh -f -i
zpty -w z "source ${1:h}/setup"; zpty -r z out '*READY*'
shift
for line; do zpty -w -n z "$line"$'\t'; zpty -r z out '*<<*>>*'; print -r -- ${${out##*<<}%%>>*}; done
zpty -d z`, "zsh"},
}

func TestCompletionInRealShells(t *testing.T) {
	cases := []struct{ line, want string }{
		{"bugbot compl", "completion"},
		{"bugbot help vers", "version"},
		{"bugbot state mer", "merge"},
		{"bugbot --state run state --plain basel", "baseline"},
		{"bugbot run src --shar", "--shard"},
		{"bugbot state baseline --rea", "--reason"},
		{"bugbot completion ", "bash fish zsh"},
		{"bugbot state --config mer", ""},
		{"bugbot state -- mer", ""},
		{"bugbot version --shar", ""},
	}
	for shell, driver := range completionDrivers {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, shell)
			var script bytes.Buffer
			if err := execute(t.Context(), []string{"completion", shell}, streams{nil, &script, &script}); err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			file, ran := filepath.Join(dir, "script"), filepath.Join(dir, "ran")
			for name, text := range map[string]string{file: script.String(), filepath.Join(dir, "bugbot"): "#!/bin/sh\n: > '" + ran + "'\n"} {
				if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			args := append(slices.Clone(driver), file)
			for _, c := range cases {
				args = append(args, c.line)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, shell, args...)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + dir, "TERM=xterm", "PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH")}
			out, err := cmd.Output()
			lines := strings.Split(string(out), "\n")
			if err != nil || len(lines) != len(cases)+1 {
				t.Fatalf("%v\n%s", err, out)
			}
			for i, c := range cases {
				typed := c.line[strings.LastIndex(c.line, " ")+1:]
				offers := slices.DeleteFunc(strings.Fields(lines[i]), func(word string) bool { return word == typed })
				if slices.Sort(offers); strings.Join(offers, " ") != c.want {
					t.Errorf("%q offers %q, want %q", c.line, offers, c.want)
				}
			}
			if _, err := os.Stat(ran); err == nil {
				t.Error("completing ran bugbot")
			}
		})
	}
}
