package main

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/service/demo"
	"github.com/bugbot/bugbot/internal/ui/render"
)

const forFixing = "Fixing"

func runFixFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag(forFixing, "no-fix", "leave the code alone (the default when CI=true)"),
		switchFlag(forFixing, "fix", "fix even though CI=true"),
		maxFixesFlag(),
	}
}

// neverFixesFlag lets a script pass the same flags to `run` and to a command that only reads.
func neverFixesFlag() cli.Flag {
	return switchFlag(forReview, "no-fix", "leave the code alone, as this command always does")
}

func maxFixesFlag() cli.Flag {
	return valueFlag(forFixing, "max-fixes", "take up at most `N` findings (default: 20)")
}

func fixFlags() []cli.Flag {
	return append(only(scopeFlags(), "all", "base"),
		switchFlag(forFixing, "patch-only", "print the patch and leave the tree alone"), verifyFlag(), testFlag())
}

// noFix reports whether a run is to leave the code alone.
func noFix(c *cli.Context) (bool, error) {
	if !c.Bool("fix") {
		inCI, _ := strconv.ParseBool(strings.ToLower(os.Getenv("CI")))
		return c.Bool("no-fix") || inCI, nil
	}
	for _, name := range []string{"no-fix", "fail-fast", "ci", "staged", "range", "branch"} {
		if c.IsSet(name) {
			return false, fault.Causef("--%s leaves the code alone, so it cannot go with --fix", name).Remedyf("Pass only one of them.")
		}
	}
	return false, nil
}

func fixCommand() *cli.Command {
	return &cli.Command{
		Name: "fix", ArgsUsage: "[ID...]",
		Usage: "prove and fix the chosen findings, or else the blockers",
		Description: `A fix is applied, uncommitted, only after bugbot has seen its test fail before it,
pass with it, and fail again without it. It exits 0 if all were fixed.

Examples:
  bugbot fix
  bugbot fix b3f9a21 store/items.go:33
  bugbot fix b3f9a21 --patch-only > fix.patch`,
		Flags: flags(fixFlags(), []cli.Flag{maxFixesFlag()}, agentFlags(), fileFlags()),
		Action: with(agentOptions, func(c *cli.Context, o bugbot.Options) (err error) {
			return runAndRender(c, o, func(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
				return bugbot.Fix(ctx, o, c.Args().Slice()...)
			})
		}),
	}
}

func huntCommand() *cli.Command {
	return &cli.Command{
		Name: "hunt", ArgsUsage: "[PATH...]",
		Usage: "find one new bug a round, prove it and fix it",
		Description: `A round ends fixed-and-verified or no-proven-bug, and the hunt goes on; or blocked
or fixed-verification-incomplete, and it stops. It exits 0 if all rounds were run.

Examples:
  bugbot hunt
  bugbot hunt --rounds 5 internal/store`,
		Flags: flags([]cli.Flag{valueFlag(forFixing, "rounds", "run `N` rounds, from 1 to 25 (default: 1)")}, fixFlags(), agentFlags(), fileFlags()),
		Action: with(agentOptions, func(c *cli.Context, o bugbot.Options) (err error) {
			rounds := 1
			err = parse(c, "rounds", "a number from 1 to 25", &rounds, func(s string) (int, bool) {
				n, err := strconv.Atoi(s)
				return n, err == nil
			})
			if err != nil {
				return err
			}
			return runAndRender(c, o, func(ctx context.Context, o bugbot.Options) (*bugbot.Result, error) {
				return bugbot.Hunt(ctx, o, rounds)
			})
		}),
	}
}

func undoCommand() *cli.Command {
	return &cli.Command{
		Name: "undo", ArgsUsage: "ID",
		Usage:       "take a fix and its test back out of the tree",
		Description: "It refuses if you have edited those lines since.\n\nExample:\n  bugbot undo b3f9a21",
		Flags:       fileFlags(),
		Action: with(options, func(c *cli.Context, o bugbot.Options) (err error) {
			f, paths, err := bugbot.Undo(c.Context, o, c.Args().First())
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return render.JSON(c.App.Writer, f)
			}
			stdout(c).Line(render.Plain.Of("Took the fix of " + f.ID + " back out of " + strings.Join(paths, " and ") + ". The finding is " + string(f.Status) + "."))
			return nil
		}),
	}
}

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "watch the whole loop on a sample project, with recorded answers",
		Description: `It needs only Go and git, asks no model, and works in a new temporary folder.

Example:
  bugbot demo`,
		Flags: flags([]cli.Flag{valueFlag(forAgent, "jobs", "run `N` sessions at a time (default: 4)")}, outputFlags()),
		Action: func(c *cli.Context) error {
			o, err := options(c)
			if err == nil {
				err = number(c, "jobs", &o.Jobs)
			}
			if err == nil {
				err = demo.Prepare(c.Context, &o)
			}
			if err != nil {
				return err
			}
			out := stdout(c)
			if c.Bool("json") {
				out = stderr(c)
			}
			out.Hang(render.Plain.Of(""), render.Plain.Of(demo.Opening))
			out.Line()
			err = runAndRender(c, o, bugbot.Run)
			out.Line()
			out.Textf(demo.Closing, o.Dir)
			return err
		},
	}
}
