package main

import (
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/base/fault"
)

// The scripts hold every command and flag themselves. They never call bugbot, so completing cannot run anything.
// Each finds the command as arrange does, and offers files where it has nothing better.
var completions = map[string]string{
	"bash": `_bugbot() {
	local at=bugbot value= word offers= current=${COMP_WORDS[COMP_CWORD]}
	COMPREPLY=()
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if [[ $word == = ]]; then value=1; continue; fi
		if [[ $value ]]; then value=; continue; fi
		case $word in
		--) return ;;
		{{join .Valued "|"}}) value=1 ;;
		esac
		case "$at $word" in
		{{join .Paths "|"}}) at="$at $word" ;;
		esac
	done
	[[ $value ]] && return
	case $at in
{{- range .Levels}}
	{{.Path}}) if [[ $current == -* ]]; then offers='{{join .Flags " "}}'; else offers='{{join .Words " "}}'; fi ;;
{{- end}}
	esac
	for word in $offers; do
		if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
	done
}
complete -o default -F _bugbot bugbot
`,
	"zsh": `#compdef bugbot
_bugbot() {
	local at=bugbot value= word offers=
	for word in "${(@)words[2,CURRENT-1]}"; do
		if [[ -n $value ]]; then value=; continue; fi
		case $word in
		--) _files; return ;;
		{{join .Valued "|"}}) value=1 ;;
		esac
		case "$at $word" in
		{{join .Paths "|"}}) at="$at $word" ;;
		esac
	done
	if [[ -n $value ]] || compset -P '--*='; then _files; return; fi
	case $at in
{{- range .Levels}}
	{{.Path}}) if [[ $PREFIX == -* ]]; then offers='{{join .Flags " "}}'; else offers='{{join .Words " "}}'; fi ;;
{{- end}}
	esac
	compadd -- ${=offers} || _files
}
if [[ $funcstack[1] == _bugbot ]]; then _bugbot "$@"; else compdef _bugbot bugbot; fi
`,
	"fish": `function __bugbot_at
	set -l at bugbot
	set -l value
	for word in (commandline -opc)[2..-1]
		if set -q value[1]
			set value
		else if test "$word" = --
			return 1
		else if contains -- $word {{join .Valued " "}}
			set value 1
		else if contains -- "$at $word" {{join .Paths " "}}
			set at "$at $word"
		end
	end
	not set -q value[1]; and test "$at" = "$argv"
end
{{- range .Levels}}
complete -c bugbot -n "__bugbot_at {{.Path}}"{{range .Flags}} -l {{slice . 2}}{{end}}
{{- if .Words}}
complete -c bugbot -n "__bugbot_at {{.Path}}" -f -a '{{join .Words " "}}'
{{- end}}
{{- end}}
`,
}

// A level is what can follow a command. Path is quoted for a shell.
type level struct {
	Path         string
	Words, Flags []string
}

func levels(path string, c *cli.Command) []level {
	l := level{Path: "'" + path + "'", Words: commandNames(c.Subcommands)}
	if c.Name == "completion" {
		l.Words = slices.Sorted(maps.Keys(completions))
	}
	for _, f := range c.Flags {
		l.Flags = append(l.Flags, "--"+f.Names()[0])
	}
	l.Flags = append(l.Flags, "--help")
	all := []level{l}
	for _, sub := range c.Subcommands {
		all = append(all, levels(path+" "+sub.Name, sub)...)
	}
	return all
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: "bash|zsh|fish", Usage: "print the script that completes commands and flags in a shell",
		Description: `Examples:
  bugbot completion bash > ~/.local/share/bash-completion/completions/bugbot
  bugbot completion zsh > "${fpath[1]}/_bugbot"
  bugbot completion fish > ~/.config/fish/completions/bugbot.fish`,
		Action: printCompletion,
	}
}

func printCompletion(c *cli.Context) error {
	script, ok := completions[strings.ToLower(c.Args().First())]
	if !ok {
		return fault.Causef("there is no completion for %q", c.Args().First()).Remedyf("Use bash, zsh or fish.")
	}
	all := commands()
	data := struct {
		Levels        []level
		Paths, Valued []string
	}{Levels: levels("bugbot", &cli.Command{Subcommands: all})}
	for _, l := range data.Levels[1:] {
		data.Paths = append(data.Paths, l.Path)
	}
	for name, valued := range valuedFlags(all) {
		if valued {
			data.Valued = append(data.Valued, "--"+name)
		}
	}
	slices.Sort(data.Valued)
	return template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(script)).Execute(c.App.Writer, data)
}
