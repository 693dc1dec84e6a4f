package main

import (
	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/ui/filter"
)

func filterFlags() []cli.Flag {
	const category = "Which findings"
	return []cli.Flag{
		listFlag(category, "status", "those with `STATUS`, such as refuted, or \"all\" (default: open)"),
		valueFlag(category, "min-priority", "those at `PRIORITY` or above, such as high"),
	}
}

func findingFilter(c *cli.Context) (filter.Filter, error) {
	return filter.Parse(commaList(c, "status"), c.String("min-priority"))
}
