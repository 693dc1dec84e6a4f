package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
)

func shardFlag() cli.Flag {
	return valueFlag(forReview, "shard", "do share `I/N` of the finding, and give no verdict")
}

func shard(c *cli.Context, to *bugbot.Shard) error {
	return parse(c, "shard", "a share such as 2/4", to, func(text string) (s bugbot.Shard, ok bool) {
		_, err := fmt.Sscanf(text, "%d/%d", &s.Index, &s.Of)
		return s, err == nil && s.Index > 0 && strings.Trim(text, "0123456789") == "/"
	})
}

func mergeCommand() *cli.Command {
	return &cli.Command{
		Name: "merge", ArgsUsage: "FILE...", Usage: "join the states of shards, or of another branch, into this one",
		Description: "Then `bugbot run` judges and gives the verdict.\n\nExample:\n  bugbot state merge shard-*.json",
		Flags:       flags(scopeFlags(), fileFlags()),
		Action: with(options, func(c *cli.Context, o bugbot.Options) (err error) {
			files := c.Args().Slice()
			r, err := bugbot.Merge(c.Context, o, files...)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return render.JSON(c.App.Writer, r)
			}
			stdout(c).Textf("Merged %s. %s.\nAngles: %s\nNext: run `bugbot run` to judge the findings and get the verdict.",
				text.Count(len(files), "file"), render.Tally(r.Findings), r.Gates.Angles.Detail)
			return nil
		}),
	}
}

func baselineCommand() *cli.Command {
	return &cli.Command{
		Name: "baseline", Usage: "dismiss all of today's open findings, so that only new bugs block",
		Description: "Each stays dismissed until its own lines change.\n\nExample:\n  bugbot state baseline --reason 'known before we adopted bugbot'",
		Flags:       flags([]cli.Flag{reasonFlag(), shareFlag()}, scopeFlags(), fileFlags()),
		Action: with(options, func(c *cli.Context, o bugbot.Options) (err error) {
			o.Share = c.Bool("share")
			dismissed, err := bugbot.Baseline(c.Context, o, c.String("reason"))
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return render.JSON(c.App.Writer, dismissed)
			}
			stdout(c).Textf("Dismissed %s. `bugbot state --status dismissed` lists all that are.", text.Count(len(dismissed), "finding"))
			return nil
		}),
	}
}
