package main

import (
	"io"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/service/doctor"
	"github.com/bugbot/bugbot/internal/ui/render"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check git, the agents, the linters, the tests and the settings",
		Description: `It gives a remedy for each problem, and spends nothing without --probe. It starts
the tests where a run would, for a minute at most. It exits 2 for bad settings, 3 for
any other problem, and otherwise 0.

Examples:
  bugbot doctor
  bugbot doctor --agent codex --probe`,
		Flags: flags([]cli.Flag{switchFlag(forAgent, "probe", "run one tiny session with each agent"), testFlag()}, sandboxFlags(), connectionFlags(), fileFlags()),
		Action: func(c *cli.Context) error {
			checks := examine(c)
			if !c.Bool("json") {
				stdout(c).Checks(checks)
			} else if err := render.JSON(c.App.Writer, checks); err != nil {
				return err
			}
			var worst error
			for _, check := range checks {
				if check.Status == doctor.Problem && check.Name == "config" {
					return exitUsage
				} else if check.Status == doctor.Problem {
					worst = exitIncomplete
				}
			}
			return worst
		},
	}
}

func examine(c *cli.Context) []doctor.Check {
	checks := []doctor.Check{doctor.Git(c.Context), doctor.Folders()}
	errOut := c.App.ErrWriter
	c.App.ErrWriter = io.Discard // a missing agent is told of below
	o, err := agentOptions(c)
	c.App.ErrWriter = errOut
	if err != nil {
		checks = append(checks, doctor.Failed("config", err))
	} else {
		checks = append(checks, doctor.Project(c.Context, o)...)
	}
	user, _ := userConfig(c) // its error is the one above
	specs := c.StringSlice("agent")
	if len(specs) == 0 {
		specs = user.Agents
	}
	checks = append(checks, doctor.Agents(c.Context, specs)...)
	for _, role := range slices.Sorted(maps.Keys(user.Roles)) {
		if spec := user.Roles[role].Agent; spec != "" && !c.IsSet("agent") && !slices.Contains(specs, spec) {
			specs, checks = append(specs, spec), append(checks, doctor.Agents(c.Context, []string{spec})...)
		}
	}
	if c.Bool("probe") && err == nil {
		checks = append(checks, doctor.Probe(c.Context, o)...)
	}
	return checks
}
