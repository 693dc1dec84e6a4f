package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
)

func memoryFlag() cli.Flag {
	return valueFlag(forFiles, "memory", "keep what was learnt in `DIR`, outside the repository, for the next push")
}

func prCommand() *cli.Command {
	const forRequest = "The request"
	return &cli.Command{
		Name: "pr", ArgsUsage: "[NUMBER|URL]",
		Usage: "review a pull request on GitHub, GitLab or Gitea, and comment on it",
		Description: `In CI it finds the request by itself. It takes its settings from the base, proves
the first blockers, and opens a thread on each. The exit status is the verdict.
Someone with write access can reply "/bugbot dismiss REASON" or "/bugbot reopen".

Examples:
  bugbot pr --memory ../memory
  bugbot pr 12 --dry-run
  bugbot pr https://gitlab.com/group/project/-/merge_requests/7 --advisory`,
		Flags: flags([]cli.Flag{
			switchFlag(forRequest, "dry-run", "review, and print what would be posted"),
			switchFlag(forRequest, "advisory", "exit 0 on NOT_CLEAN too, once that is posted"),
			valueFlag(forRequest, "max-threads", "open at most `N` threads, and list the rest in the summary (default: 5)"),
			valueFlag(forRequest, "forge", "the `KIND` of forge, if that cannot be told: github, gitlab or gitea"),
			valueFlag(forRequest, "job", "keep this job's comments apart from another's, under `NAME`"),
			switchFlag(forReview, "all-angles", "go on to the other angles though the sweeps found a blocker"),
			switchFlag(forReview, "no-prove", "have no test written for the blockers"),
			memoryFlag(),
		}, without(agentFlags(), "dry-run"), without(verdictFlags(), "allow-empty"), only(angleFlags(), "exhaustive"), fileFlags()),
		Action: with(agentOptions, pr),
	}
}

func pr(c *cli.Context, o bugbot.Options) error {
	po := bugbot.PROptions{
		Request: c.Args().First(), Forge: c.String("forge"), Job: c.String("job"), AllAngles: c.Bool("all-angles"), NoProve: c.Bool("no-prove"),
	}
	if err := number(c, "max-threads", &po.MaxThreads); err != nil {
		return err
	}
	dryRun, posted := o.DryRun, false
	o.DryRun = false // the sessions run, so they are shown as those of any run
	err := runAndRender(c, o, func(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
		o.DryRun = dryRun
		result, err := bugbot.PR(ctx, o, po)
		posted = err == nil && result.PR.Failed == ""
		return result, err
	})
	switch {
	case !c.Bool("advisory") || !errors.Is(err, exitNotClean):
		return err
	case !posted:
		return exitIncomplete
	}
	return nil
}
