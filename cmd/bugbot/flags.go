package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/ui/filter"
)

// The headings under which help lists flags.
const (
	forScope  = "What to review"
	forAgent  = "Agent and caps"
	forReview = "How to review"
	forFiles  = "Files and output"
)

func switchFlag(category, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: category, Name: name, Usage: usage, DisableDefaultText: true}
}

func valueFlag(category, name, usage string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: name, Usage: usage}
}

func listFlag(category, name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Category: category, Name: name, Usage: usage, KeepSpace: true}
}

func flags(groups ...[]cli.Flag) []cli.Flag { return slices.Concat(groups...) }

func fileFlags() []cli.Flag {
	return flags([]cli.Flag{
		valueFlag(forFiles, "state", "keep the state in `FILE` (default: bugbot-state.json in the root)"),
		valueFlag(forFiles, "config", "read settings from `FILE` in place of .bugbot.yaml"),
	}, outputFlags())
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag(forFiles, "plain", "plain lines, with no colour"),
		switchFlag(forFiles, "json", "JSON in place of text"),
	}
}

func scopeFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag(forScope, "all", "every file"),
		valueFlag(forScope, "base", "the change from the merge base with `REV` to the working tree"),
		valueFlag(forScope, "range", "the commits `A...B`"),
		valueFlag(forScope, "branch", "what `BRANCH` adds to the default branch"),
		switchFlag(forScope, "staged", "the change that is staged"),
		switchFlag(forScope, "ci", "take config, conventions and state from the base; implies --strict"),
	}
}

// verdictFlags decide what a verdict demands.
func verdictFlags() []cli.Flag {
	return []cli.Flag{
		verifyFlag(), testFlag(),
		switchFlag(forReview, "strict", "put every edit through all the angles, never a recheck"),
		allowEmptyFlag(),
	}
}

// connectionFlags say which agent to ask.
func connectionFlags() []cli.Flag {
	return []cli.Flag{
		listFlag(forAgent, "agent", "ask `AGENT`: claude, codex, gemini, acp:COMMAND, api:URL, cmd:COMMAND, replay:DIR or none (default: the first installed)"),
		valueFlag(forAgent, "model", "the agent's `MODEL`"),
		valueFlag(forAgent, "effort", "the model's reasoning `LEVEL`, such as low or high"),
		valueFlag(forAgent, "acp-mode", "put an ACP agent in `MODE`"),
		valueFlag(forAgent, "acp-auth", "log an ACP agent in by `METHOD`"),
		listFlag(forAgent, "acp-env", "add `NAME=VALUE` to an ACP agent's environment"),
	}
}

func agentFlags() []cli.Flag {
	return flags(connectionFlags(), sandboxFlags(), []cli.Flag{
		valueFlag(forAgent, "jobs", "run `N` sessions at a time (default: 4)"),
		valueFlag(forAgent, "max-sessions", "stop after `N` sessions (default: the plan plus 100)"),
		valueFlag(forAgent, "max-cost", "start no session once `DOLLARS` are spent"),
		valueFlag(forAgent, "timeout", "end a session after `TIME`, such as 90s (default: 15m)"),
		valueFlag(forAgent, "record", "save every session's answer and edits in `DIR`"),
		switchFlag(forAgent, "wait", "sit out a quota whose end is known"),
		valueFlag(forReview, "intent", "say in `TEXT` what the change is for (default: its commit messages)"),
		valueFlag(forReview, "seed", "shuffle the files by `NUMBER` (default: random)"),
		switchFlag(forReview, "no-prepass", "do not run the linters"),
		switchFlag(forReview, "dry-run", "print the plan; spend and change nothing"),
	})
}

func sandboxFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag(forReview, "sandbox", "confine a model's tests by `MODE`: auto (default), strict or off"),
		listFlag(forReview, "pass-env", "let tests have the variable `NAME`, though it looks like a secret"),
	}
}

func angleFlags() []cli.Flag {
	return []cli.Flag{
		listFlag(forReview, "angle", "run only the angle `NAME`"),
		switchFlag(forReview, "exhaustive", "run every angle"),
		switchFlag(forReview, "rejudge", "judge the open S2 and S3 findings again"),
	}
}

func verifyFlag() cli.Flag {
	return valueFlag(forReview, "verify", "judge findings by `METHOD`: referee (default), vote or none")
}

func testFlag() cli.Flag {
	return listFlag(forReview, "test", "run the tests with `CMD`, or waive them with \"none\"")
}

func allowEmptyFlag() cli.Flag {
	return switchFlag(forScope, "allow-empty", "pass when there is nothing to review, unless a test fails")
}

func reasonFlag() cli.Flag { return valueFlag("", "reason", "say why in `TEXT`") }

// only returns the flags with these names.
func only(all []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(all, func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
}

// without returns the flags that have none of these names.
func without(all []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(all, func(f cli.Flag) bool { return slices.Contains(names, f.Names()[0]) })
}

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
