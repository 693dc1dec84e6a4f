package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/prepass"
)

// maxCustom is far above real use: each custom angle is a session on every batch.
const maxCustom = 100

// customList decodes a list of mappings that each start from blank. It checks the list after
// every item, so that a mistake gets that item's line.
func customList[T any](v value, blank T, keys []key[T], check func([]T) error, plural, tooMany string) ([]T, error) {
	var list []T
	for i, item := range v.items() {
		if i == maxCustom {
			return nil, &problem{item.node.Line, fmt.Sprintf("there are more than %d %s", maxCustom, plural), tooMany}
		}
		list = append(list, blank)
		if err := fields(item, &list[i], keys); err != nil {
			return nil, err
		}
		if err := check(list); err != nil {
			return nil, problemAt(item.node.Line, err)
		}
	}
	return list, nil
}

func customAngles(v value) ([]angles.Angle, error) {
	check := func(list []angles.Angle) error {
		_, err := angles.NewCatalogue(list...)
		return err
	}
	return customList(v, angles.Angle{Custom: true}, angleKeys, check, "angles", "Join those that are alike: each costs a session on every batch.")
}

func minAngles(v value) (int, error) {
	n, err := count(v)
	if err != nil || n < angles.Required || n > angles.Available() {
		return 0, v.want(fmt.Sprintf("a whole number from %d to %d", angles.Required, angles.Available()),
			"Config can raise the minimum as far as the number of built-in angles, and never lower it.")
	}
	return n, nil
}

// byLinter makes a decoder for a mapping keyed by "linter" or "linter/rule". A rule keeps its letter case.
func byLinter[V any](decode func(value) (V, error)) func(value) (map[string]V, error) {
	return func(v value) (map[string]V, error) {
		entries, err := v.entries()
		if err != nil {
			return nil, err
		}
		var m map[string]V
		for _, e := range entries {
			if e.value.empty() {
				continue
			}
			if m == nil {
				m = map[string]V{}
			}
			if m[lowerBefore(e.name, "/")], err = decode(e.value); err != nil {
				return nil, err
			}
		}
		return m, nil
	}
}

func linters(v value) (map[string]bool, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := prepass.Check(map[string]bool{e.name: true}); err != nil {
			return nil, problemAt(e.line, err)
		}
	}
	return byLinter(boolean)(v)
}

func customLinters(v value) ([]prepass.Custom, error) {
	return customList(v, prepass.Custom{}, linterKeys, prepass.CheckCustom, "custom linters", "Join them in a script.")
}

// agentSpec leaves the command, address or folder after the colon as it is.
func agentSpec(v value) (string, error) {
	s, err := line(v)
	return lowerBefore(s, ":"), err
}

func lowerBefore(s, separator string) string {
	head, _, _ := strings.Cut(s, separator)
	return strings.ToLower(head) + s[len(head):]
}

// A backslash before anything but a bracket is almost surely a Windows separator.
var separatorBackslash = regexp.MustCompile(`\\([^\[\]{}]|$)`)

func pattern(v value) (string, error) {
	s, err := line(v)
	switch {
	case err != nil:
		return "", err
	case separatorBackslash.MatchString(s):
		return "", v.want("a pattern with forward slashes", "Separate folders with / on every system.")
	case slices.Contains(strings.Split(s, "/"), ".."):
		return "", v.want("a pattern inside the repository", "Write it from the repository's root, without \"..\".")
	}
	if _, err := glob.Compile([]string{s}); err != nil {
		return "", problemAt(v.node.Line, err)
	}
	return s, nil
}

func localPath(v value) (string, error) {
	s, err := line(v)
	if err != nil {
		return "", err
	}
	s = path.Clean(strings.ReplaceAll(s, `\`, "/"))
	top, _, _ := strings.Cut(strings.ToLower(s), "/")
	if slices.Contains([]string{"", ".", "..", "~", ".git"}, top) || strings.Contains(top, ":") {
		return "", v.want("a path inside the repository and outside .git", "Write it from the repository's root, as in node_modules.")
	}
	return s, nil
}

func command(v value) (string, error) {
	s, err := line(v)
	if err != nil {
		return "", err
	}
	if v.node.ShortTag() == "!!bool" && v.node.Style == 0 {
		return "", v.want("a command", "Write the command line. To go without tests, write \"test: none\".")
	}
	switch _, err := Command(s); {
	case errors.Is(err, errNeedsShell):
		return "", v.want("a command that needs no shell", "List several commands one by one, or use sh -c '...' or a script.")
	case err != nil:
		return "", v.want("a complete command line", "Start with the program, and close every quote.")
	}
	return s, nil
}

func commandWords(v value) ([]string, error) {
	s, err := command(v)
	if err != nil {
		return nil, err
	}
	return Command(s)
}

func commands(v value) ([]string, error) {
	// The likeliest slip is one command written as a list of its words.
	for _, item := range v.items() {
		if s := item.scalar(); v.node.Kind == yaml.SequenceNode && (strings.HasPrefix(s, "-") || s == "test" || s == "./...") {
			return nil, item.want("a whole command line", "Write a command with its arguments as one string, as in \"go test ./...\".")
		}
	}
	return listOf(command)(v)
}

func testCommands(v value) ([]string, error) {
	list, err := commands(v)
	if !slices.ContainsFunc(list, func(s string) bool { return strings.EqualFold(s, NoTests) }) {
		return list, err
	}
	if len(list) > 1 {
		return nil, &problem{v.node.Line, v.what + " lists both commands and " + NoTests, "Keep the commands, or waive the tests with none alone."}
	}
	return []string{NoTests}, nil
}

// ACP holds the settings of every acp: agent.
type ACP struct {
	Mode, AuthMethod string
	Environment      map[string]string
}

var acpKeys = []key[ACP]{
	field("mode", line, func(a *ACP) *string { return &a.Mode }),
	field("auth_method", line, func(a *ACP) *string { return &a.AuthMethod }),
	field("environment", environment, func(a *ACP) *map[string]string { return &a.Environment }),
}

func acp(v value) (a ACP, err error) {
	err = fields(v, &a, acpKeys)
	return a, err
}

// environment keeps values as they are written, empty ones too, and never quotes one, as it may be a key.
func environment(v value) (map[string]string, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, e := range entries {
		name, _, _ := strings.Cut(e.name, "=")
		switch node := e.value.node; {
		case strings.ContainsAny(e.name, "= \t"), node.Kind != yaml.ScalarNode:
			return nil, &problem{e.line, fmt.Sprintf("the variable %s is not a name with one value", quote(name)), `Write each as "NAME: value".`}
		case node.ShortTag() != "!!null":
			env[name] = node.Value
		}
	}
	return env, nil
}

// A RoleConfig says who plays one role. An empty field is not set for that role.
type RoleConfig struct{ Agent, Model, Effort string }

// judge stands for the roles that rule on a finding.
const judge agent.Role = "judge"

var (
	judges      = []agent.Role{agent.Skeptic, agent.Referee, agent.Vote}
	castingKeys = []key[RoleConfig]{
		field("agent", agentSpec, func(c *RoleConfig) *string { return &c.Agent }),
		field("model", line, func(c *RoleConfig) *string { return &c.Model }),
		field("effort", word, func(c *RoleConfig) *string { return &c.Effort }),
	}
)

func roles(v value) (map[agent.Role]RoleConfig, error) {
	cast := map[agent.Role]RoleConfig{}
	var keys []key[map[agent.Role]RoleConfig]
	for _, role := range append([]agent.Role{agent.Find, agent.Match, agent.Prove, agent.Fix, agent.Duplicate, judge}, judges...) {
		keys = append(keys, key[map[agent.Role]RoleConfig]{name: string(role), set: func(cast *map[agent.Role]RoleConfig, v value) error {
			var c RoleConfig
			err := fields(v, &c, castingKeys)
			if c != (RoleConfig{}) {
				(*cast)[role] = c
			}
			return err
		}})
	}
	if err := fields(v, &cast, keys); err != nil || len(cast) == 0 {
		return nil, err
	}
	if shared, ok := cast[judge]; ok {
		delete(cast, judge)
		for _, role := range judges {
			// One agent's model would mean nothing to another.
			if own := cast[role]; cmp.Or(own.Agent, shared.Agent) == shared.Agent {
				cast[role] = over(own, shared)
			}
		}
	}
	return cast, nil
}

var variable = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// IsVariableName reports whether a word can be the name of an environment variable.
func IsVariableName(word string) bool { return variable.MatchString(word) }

func variableName(v value) (string, error) {
	s, err := line(v)
	if err == nil && !IsVariableName(s) {
		return "", v.want("the name of a variable", "Leave its value out, and export it.")
	}
	return s, err
}
