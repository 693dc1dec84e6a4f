package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
)

func proveFlag() cli.Flag {
	return switchFlag(forReview, "prove", "have a test written for each blocker, and run it here and on the base")
}

func proveCommand() *cli.Command {
	return &cli.Command{
		Name: "prove", ArgsUsage: "[ID...]",
		Usage: "show the chosen findings, or else the blockers, by a test that fails",
		Description: `A model writes the test, and bugbot runs it in the sandbox, on the code and on the
base of the change. Your tree is left alone. It exits 0 if all were reproduced.

Examples:
  bugbot prove
  bugbot prove b3f9a21 --patch-only | git apply`,
		Flags: flags(scopeFlags(), []cli.Flag{switchFlag(forFixing, "patch-only", "print the tests as a patch"), maxFixesFlag(), neverFixesFlag(), verifyFlag(), testFlag()},
			agentFlags(), fileFlags()),
		Action: with(agentOptions, func(c *cli.Context, o bugbot.Options) error {
			return runAndRender(c, o, func(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
				return bugbot.Prove(ctx, o, c.Args().Slice()...)
			})
		}),
	}
}
