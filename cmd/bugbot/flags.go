package main

import (
	"slices"

	"github.com/urfave/cli/v2"
)

// The headings under which help lists flags.
const (
	forScope  = "What to review"
	forAgent  = "Agent and caps"
	forReview = "How to review"
	forFiles  = "Files and output"
)

func toggle(category, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: category, Name: name, Usage: usage, DisableDefaultText: true}
}

func text(category, name, usage string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: name, Usage: usage}
}

func texts(category, name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Category: category, Name: name, Usage: usage, KeepSpace: true}
}

func flags(groups ...[]cli.Flag) []cli.Flag { return slices.Concat(groups...) }

func fileFlags() []cli.Flag {
	return flags([]cli.Flag{
		text(forFiles, "state", "keep the state in `FILE` (default: bugbot-state.json in the root)"),
		text(forFiles, "config", "read settings from `FILE` in place of .bugbot.yaml"),
	}, outputFlags())
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		toggle(forFiles, "plain", "plain lines, with no colour"),
		toggle(forFiles, "json", "JSON in place of text"),
	}
}

func scopeFlags() []cli.Flag {
	return []cli.Flag{
		toggle(forScope, "all", "every file"),
		text(forScope, "base", "the change from the merge base with `REV` to the working tree"),
		text(forScope, "range", "the commits `A...B`"),
		text(forScope, "branch", "what `BRANCH` adds to the default branch"),
		toggle(forScope, "staged", "the change that is staged"),
		toggle(forScope, "ci", "take config, conventions and state from the base; implies --strict"),
	}
}

// verdictFlags decide what a verdict demands.
func verdictFlags() []cli.Flag {
	return []cli.Flag{
		verifyFlag(), testFlag(),
		toggle(forReview, "strict", "put every edit through all the angles, never a recheck"),
		allowEmptyFlag(),
	}
}

// connectionFlags say which agent to ask.
func connectionFlags() []cli.Flag {
	return []cli.Flag{
		texts(forAgent, "agent", "ask `AGENT`: claude, codex, gemini, acp:COMMAND, api:URL, cmd:COMMAND, replay:DIR or none (default: the first installed)"),
		text(forAgent, "model", "the agent's `MODEL`"),
		text(forAgent, "effort", "the model's reasoning `LEVEL`, such as low or high"),
		text(forAgent, "acp-mode", "put an ACP agent in `MODE`"),
		text(forAgent, "acp-auth", "log an ACP agent in by `METHOD`"),
		texts(forAgent, "acp-env", "add `NAME=VALUE` to an ACP agent's environment"),
	}
}

func agentFlags() []cli.Flag {
	return flags(connectionFlags(), []cli.Flag{
		text(forAgent, "jobs", "hold `N` sessions at a time (default: 4)"),
		text(forAgent, "max-sessions", "stop after `N` sessions (default: the plan plus 100)"),
		text(forAgent, "max-cost", "start no session once `DOLLARS` are spent"),
		text(forAgent, "timeout", "end a session after `TIME`, such as 90s (default: 15m)"),
		text(forAgent, "record", "save every session's answer and edits in `DIR`"),
		toggle(forAgent, "wait", "sit out a quota whose end is known"),
		text(forReview, "seed", "shuffle the files by `NUMBER` (default: random)"),
		toggle(forReview, "no-prepass", "do not run the linters"),
		toggle(forReview, "dry-run", "print the plan; spend and change nothing"),
	})
}

func angleFlags() []cli.Flag {
	return []cli.Flag{
		texts(forReview, "angle", "run only the angle `NAME`"),
		toggle(forReview, "exhaustive", "run every angle"),
		toggle(forReview, "rejudge", "judge the open S2 and S3 findings again"),
	}
}

func verifyFlag() cli.Flag {
	return text(forReview, "verify", "judge findings by `METHOD`: referee (default), vote or none")
}

func testFlag() cli.Flag {
	return texts(forReview, "test", "run the tests with `CMD`, or waive them with \"none\"")
}

func allowEmptyFlag() cli.Flag {
	return toggle(forScope, "allow-empty", "pass when there is nothing to review, unless a test fails")
}

func reasonFlag() cli.Flag { return text("", "reason", "say why in `TEXT`") }

// only returns the flags with these names.
func only(all []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(all, func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
}
