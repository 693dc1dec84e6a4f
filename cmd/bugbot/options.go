package main

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/backend/acp"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/ui/render"
)

// with returns the action of a command that needs options, which read gives.
func with(read func(*cli.Context) (bugbot.Options, error), act func(*cli.Context, bugbot.Options) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		o, err := read(c)
		if err != nil {
			return err
		}
		return act(c, o)
	}
}

// options returns what the flags say of the scope, the files and the verdict.
func options(c *cli.Context) (bugbot.Options, error) {
	if c.Bool("json") && c.Bool("plain") {
		return bugbot.Options{}, fault.New("--json and --plain are two forms of output", "Pass only one of them.")
	}
	for _, name := range []string{"base", "range", "branch", "state", "config", "record", "sandbox", "memory"} {
		if c.IsSet(name) && c.String(name) == "" { // as from an unset variable, which must not pick another scope
			return bugbot.Options{}, fault.Causef("--%s is empty", name).Remedyf("Give it a value, or leave it out.")
		}
	}
	if slices.ContainsFunc(c.StringSlice("agent"), func(spec string) bool { return strings.TrimSpace(spec) == "" }) {
		return bugbot.Options{}, fault.New("--agent is empty", "Give it a value, or leave it out.")
	}
	var paths []string
	if c.Command.ArgsUsage == "[PATH...]" {
		paths = c.Args().Slice()
	}
	return bugbot.Options{
		Scope: bugbot.Scope{
			Paths: paths,
			All:   c.Bool("all"), Base: c.String("base"), Range: c.String("range"), Branch: c.String("branch"), Staged: c.Bool("staged"),
		},
		StateFile: c.String("state"), ConfigFile: c.String("config"), CI: c.Bool("ci"),
		Verify: bugbot.Verify(strings.ToLower(c.String("verify"))), Test: c.StringSlice("test"),
		Strict: c.Bool("strict"), AllowEmpty: c.Bool("allow-empty"),
		Events: func(e bugbot.Event) { // a command that runs sessions shows more
			if e.Kind == bugbot.Noted {
				stderr(c).Textf("bugbot: %s", e.Message)
			}
		},
	}, nil
}

// agentOptions is options with the agent and the caps: from flags, else from --config, else from the user's own file.
func agentOptions(c *cli.Context) (bugbot.Options, error) {
	o, err := options(c)
	if err != nil {
		return o, err
	}
	user, err := userConfig(c)
	if err != nil {
		return o, err
	}
	return withAgents(c, o, user)
}

// withAgents gives o the agent and the caps: from flags, else from these settings.
func withAgents(c *cli.Context, o bugbot.Options, user config.User) (_ bugbot.Options, err error) {
	o.Model, o.Effort = cmp.Or(c.String("model"), user.Model), cmp.Or(c.String("effort"), user.Effort)
	o.Jobs, o.MaxSessions, o.MaxCost, o.Timeout = user.Jobs, user.MaxSessions, user.MaxCost, user.Timeout
	o.Wait, o.NoPrepass, o.DryRun = c.Bool("wait"), c.Bool("no-prepass"), c.Bool("dry-run")
	o.Prove, o.Intent, o.Memory = c.Bool("prove"), strings.TrimSpace(c.String("intent")), c.String("memory")
	o.Angles, o.Exhaustive, o.Rejudge = commaList(c, "angle"), c.Bool("exhaustive"), c.Bool("rejudge")
	o.MaxFixes, o.PatchOnly, o.Record = user.MaxFixes, c.Bool("patch-only"), c.String("record")
	o.Sandbox = bugbot.Sandbox(cmp.Or(strings.ToLower(c.String("sandbox")), string(user.Sandbox)))
	o.PassEnv = slices.Concat(user.PassEnv, commaList(c, "pass-env"))
	o.Seed = rand.Int64N(1_000_000)
	err = cmp.Or(
		shard(c, &o.Shard), number(c, "jobs", &o.Jobs), number(c, "max-fixes", &o.MaxFixes), number(c, "max-sessions", &o.MaxSessions), duration(c, "timeout", &o.Timeout),
		parse(c, "seed", "a whole number", &o.Seed, func(s string) (int64, bool) {
			n, err := strconv.ParseInt(s, 10, 64)
			return n, err == nil
		}),
		parse(c, "max-cost", "an amount above 0, such as 2.50", &o.MaxCost, func(s string) (float64, bool) {
			x, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
			return x, err == nil && x > 0 && !math.IsInf(x, 0)
		}),
	)
	if err != nil {
		return o, err
	}
	specs := user.Agents
	if c.IsSet("agent") {
		specs = c.StringSlice("agent")
	}
	settings, err := acpSettings(c, user.ACP)
	if err != nil {
		return o, err
	}
	if o.Agents, err = newAgents(c, specs, settings); err != nil || len(o.Agents) == 0 {
		return o, err
	}
	o.Roles, err = roleConfigs(c, user.Roles, specs, o.Agents, settings)
	return o, err
}

// roleConfigs returns the roles of the user's settings. An agent named by a flag takes
// them all, so that no other is asked, or paid, than the one that the user just named.
func roleConfigs(c *cli.Context, roles map[agent.Role]config.RoleConfig, specs []string, agents []agent.Agent, settings acp.Settings) (map[agent.Role]bugbot.RoleConfig, error) {
	made := map[string][]agent.Agent{}
	if len(specs) == len(agents) {
		for i, spec := range specs {
			made[spec] = agents[i : i+1]
		}
	}
	configs := map[agent.Role]bugbot.RoleConfig{}
	for role, r := range roles {
		assigned := bugbot.RoleConfig{Model: r.Model, Effort: r.Effort}
		if _, known := made[r.Agent]; r.Agent != "" && !known && !c.IsSet("agent") {
			var err error
			if made[r.Agent], err = newAgents(c, []string{r.Agent}, settings); err != nil {
				return nil, err
			}
		}
		if own := made[r.Agent]; len(own) > 0 {
			assigned.Agent = own[0]
		} else if r.Agent != "" {
			continue // its model is named for an agent that this run does not have
		}
		configs[role] = assigned
	}
	return configs, nil
}

// acpSettings lays the --acp flags over the user's settings.
func acpSettings(c *cli.Context, user config.ACP) (acp.Settings, error) {
	s := acp.Settings{Mode: cmp.Or(c.String("acp-mode"), user.Mode), AuthMethod: cmp.Or(c.String("acp-auth"), user.AuthMethod), Environment: map[string]string{}}
	maps.Copy(s.Environment, user.Environment)
	for _, entry := range c.StringSlice("acp-env") {
		name, value, ok := strings.Cut(entry, "=")
		if !ok { // not quoted, as it may be a key
			return s, fault.New("a value of --acp-env has no =", "Write --acp-env NAME=VALUE.")
		}
		s.Environment[name] = value
	}
	return s, nil
}

// newAgents leaves out an agent that is not installed, and says so: the run can still lint, and ends INCOMPLETE.
func newAgents(c *cli.Context, specs []string, settings acp.Settings) (agents []agent.Agent, err error) {
	if len(specs) == 0 {
		specs = []string{""}
	}
	for _, spec := range specs {
		a, err := bugbot.NewAgent(spec)
		if err == nil {
			a, err = acp.Configure(a, settings)
		}
		if e, ok := errors.AsType[*agent.Error](err); ok {
			render.NewPrinter(c.App.ErrWriter, true).Textf("bugbot: %v", e)
		} else if err != nil {
			return nil, err
		} else if a != nil {
			agents = append(agents, a)
		}
	}
	return agents, nil
}

// ownConfig returns the user's own settings, which need not exist.
func ownConfig() (user config.User, err error) {
	path, err := userdirs.ConfigFile()
	if err != nil {
		return user, err
	}
	data, err := config.ReadFile(path)
	if err == nil {
		user, err = config.ParseUser(path, data)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return user, nil
	}
	return user, err
}

func userConfig(c *cli.Context) (config.User, error) {
	user, err := ownConfig()
	if err != nil || !c.IsSet("config") {
		return user, err
	}
	path, err := filepath.Abs(c.String("config"))
	if err != nil {
		return user, err
	}
	root, err := workspace.Root(c.Context, ".")
	if err != nil || !config.Trusted(root, path, c.Bool("ci") || c.Command.Name == string(bugbot.CommandPR)) {
		return user, err
	}
	data, err := config.ReadFile(path)
	if err != nil {
		return user, err
	}
	_, named, err := config.ParseBoth(c.String("config"), data)
	return named.Over(user), err
}

// parse stores a flag's value, if the flag is given.
func parse[T any](c *cli.Context, name, want string, to *T, read func(string) (T, bool)) error {
	if !c.IsSet(name) {
		return nil
	}
	value, ok := read(strings.TrimSpace(c.String(name)))
	if !ok {
		return fault.Causef("--%s cannot be %q", name, c.String(name)).Remedyf("Give %s.", want)
	}
	*to = value
	return nil
}

func number(c *cli.Context, name string, to *int) error {
	return parse(c, name, "a whole number above 0", to, func(s string) (int, bool) {
		n, err := strconv.Atoi(s)
		return n, err == nil && n > 0
	})
}

func duration(c *cli.Context, name string, to *time.Duration) error {
	return parse(c, name, "a time with its unit, such as 90s or 15m", to, func(s string) (time.Duration, bool) {
		d, err := time.ParseDuration(s)
		return d, err == nil && d > 0
	})
}

// commaList returns the values of a flag that may be repeated or hold several.
func commaList(c *cli.Context, name string) (values []string) {
	for _, given := range c.StringSlice(name) {
		for v := range strings.SplitSeq(given, ",") {
			values = append(values, strings.TrimSpace(v))
		}
	}
	return values
}
