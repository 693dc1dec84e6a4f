package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/suggest"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/triggers"
)

type settings struct {
	Repo
	User
}

// A new key takes a field, a row in one of these tables and a row in docs/config.md.
var (
	repoKeys = []key[settings]{
		field("angles", customAngles, func(s *settings) *[]angles.Angle { return &s.Angles }),
		field("include", listOf(pattern), func(s *settings) *[]string { return &s.Include }),
		field("exclude", listOf(pattern), func(s *settings) *[]string { return &s.Exclude }),
		field("severities", byLinter(severity), func(s *settings) *map[string]string { return &s.Severities }),
		field("linters", linters, func(s *settings) *map[string]bool { return &s.Linters }),
		field("custom_linters", customLinters, func(s *settings) *[]prepass.Custom { return &s.CustomLinters }),
		field("test", testCommands, func(s *settings) *[]string { return &s.Test }),
		field("known_failing", listOf(line), func(s *settings) *[]string { return &s.KnownFailing }),
		field("test_timeout", duration, func(s *settings) *time.Duration { return &s.TestTimeout }),
		field("writers", listOf(line), func(s *settings) *[]string { return &s.Writers }),
		field("min_angles", minAngles, func(s *settings) *int { return &s.MinAngles }),
		field("batch_lines", count, func(s *settings) *int { return &s.BatchLines }),
		field("link", listOf(localPath), func(s *settings) *[]string { return &s.Link }),
		field("setup", commands, func(s *settings) *[]string { return &s.Setup }),
	}
	userKeys = []key[settings]{
		field("agent", listOf(agentSpec), func(s *settings) *[]string { return &s.Agents }),
		field("model", line, func(s *settings) *string { return &s.Model }),
		field("effort", word, func(s *settings) *string { return &s.Effort }),
		field("roles", roles, func(s *settings) *map[agent.Role]RoleConfig { return &s.Roles }),
		field("acp", acp, func(s *settings) *ACP { return &s.ACP }),
		field("jobs", count, func(s *settings) *int { return &s.Jobs }),
		field("max_sessions", count, func(s *settings) *int { return &s.MaxSessions }),
		field("max_fixes", count, func(s *settings) *int { return &s.MaxFixes }),
		field("max_cost", dollars, func(s *settings) *float64 { return &s.MaxCost }),
		field("timeout", duration, func(s *settings) *time.Duration { return &s.Timeout }),
		field("sandbox", oneOf(sandbox.Auto, sandbox.Strict, sandbox.Off), func(s *settings) *sandbox.Mode { return &s.Sandbox }),
		field("pass_env", listOf(variableName), func(s *settings) *[]string { return &s.PassEnv }),
		field("verify_command", commandWords, func(s *settings) *[]string { return &s.VerifyCommand }),
	}
	linterKeys = []key[prepass.Custom]{
		field("name", word, func(c *prepass.Custom) *string { return &c.Name }),
		field("command", commandWords, func(c *prepass.Custom) *[]string { return &c.Command }),
		field("files", listOf(pattern), func(c *prepass.Custom) *[]string { return &c.Files }),
		field("format", oneOf(prepass.Lines, prepass.SARIF), func(c *prepass.Custom) *prepass.Format { return &c.Format }),
	}
	angleKeys = []key[angles.Angle]{
		field("name", word, func(a *angles.Angle) *string { return &a.Name }),
		field("title", line, func(a *angles.Angle) *string { return &a.Title }),
		field("prompt", text, func(a *angles.Angle) *string { return &a.Prompt }),
		field("triggers", listOf(oneOf(triggers.All()...)), func(a *angles.Angle) *[]triggers.Trigger { return &a.Triggers }),
		field("category", oneOf(angles.Categories()...), func(a *angles.Angle) *angles.Category { return &a.Category }),
	}
)

// key is one key of a mapping that fills a T.
type key[T any] struct {
	name string
	set  func(*T, value) error
	// refusal, if not nil, says why the key cannot stand in this file and where it can.
	refusal func() (reason, remedy string)
}

// field makes a key whose value is decoded into the place that at points to.
func field[T, V any](name string, decode func(value) (V, error), at func(*T) *V) key[T] {
	return key[T]{name: name, set: func(t *T, v value) (err error) {
		*at(t), err = decode(v)
		return err
	}}
}

func refuse(keys []key[settings], refusal func() (reason, remedy string)) []key[settings] {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].refusal = refusal
	}
	return keys
}

func notForRepo() (reason, remedy string) {
	file, err := userdirs.ConfigFile()
	if err != nil {
		file = "$XDG_CONFIG_HOME/bugbot/config.yaml"
	}
	return "a repository may not choose the agent or the caps, nor what its tests may reach", "Move it to your own file, " + file + ", or pass it as a flag."
}

func notForUser() (reason, remedy string) {
	return "it describes one repository", "Move it to " + RepoFile + " in that repository's root."
}

// fields fills t from a mapping. A key with an empty value is left unset.
func fields[T any](v value, t *T, tables ...[]key[T]) error {
	entries, err := v.entries()
	if err != nil {
		return err
	}
	keys := slices.Concat(tables...)
	for _, e := range entries {
		i := slices.IndexFunc(keys, func(k key[T]) bool { return k.name == e.name })
		switch {
		case i < 0:
			return unknownKey(e, keys)
		case keys[i].refusal != nil:
			reason, remedy := keys[i].refusal()
			return &problem{e.line, fmt.Sprintf("%q cannot be set here: %s", e.name, reason), remedy}
		case !e.value.empty():
			if err := keys[i].set(t, e.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func unknownKey[T any](e entry, keys []key[T]) error {
	var all, allowed []string
	for _, k := range keys {
		all = append(all, k.name)
		if k.refusal == nil {
			allowed = append(allowed, k.name)
		}
	}
	nearest := suggest.Nearest(e.name, all)
	remedy := "The keys here are " + strings.Join(allowed, ", ") + "."
	if refusal := keys[slices.Index(all, nearest)].refusal; refusal != nil {
		_, move := refusal()
		remedy = "That key belongs elsewhere. " + move + " " + remedy
	}
	return &problem{e.line, fmt.Sprintf("unknown key %s; did you mean %q?", quote(e.name), nearest), remedy}
}
