package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
)

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name: "review", ArgsUsage: "[PATH...]",
		Usage: "take one quick, read-only look, by a recipe",
		Description: `It edits nothing and never says ALL_CLEAN. It exits 1 for a confirmed blocker,
3 if a step failed or a possible blocker went unjudged, and otherwise 0. It runs
5 sessions at a time unless --jobs says otherwise.

  lite     five finders at once, then a vote on each finding
  deep     lite, with more analysts until three in a row find nothing new
  referee  a hunter, a skeptic and a referee
  collab   a scanner, a planner of fixes and a critic

Examples:
  bugbot review
  bugbot review --recipe deep --base origin/main
  bugbot review --recipe referee internal/store`,
		Flags: flags(
			[]cli.Flag{
				valueFlag(forReview, "recipe", "review by `NAME`: lite (default), deep, referee or collab"), allowEmptyFlag(), neverFixesFlag(),
				proveFlag(),
				listFlag(forReview, "test", "say by which `CMD` a later check is to judge the tests; a review runs none"),
			},
			scopeFlags(), agentFlags(), fileFlags(),
		),
		Action: with(agentOptions, func(c *cli.Context, o bugbot.Options) (err error) {
			return runAndRender(c, o, func(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
				return bugbot.Review(ctx, o, bugbot.Recipe(strings.ToLower(c.String("recipe"))))
			})
		}),
	}
}
