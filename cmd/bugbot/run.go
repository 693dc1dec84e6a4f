package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/ui/render"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[PATH...]",
		Usage: "find, judge and fix bugs until the code is ALL_CLEAN",
		Description: `With no scope, it reviews the change against the default branch, or everything
if nothing differs. It resumes where the last run stopped. Proven fixes are
applied to your tree, uncommitted.

Examples:
  bugbot run
  bugbot run --fail-fast
  bugbot run --all --dry-run
  bugbot run internal/store --no-fix --max-cost 5
  bugbot run --base origin/main --agent 'cmd:./review.sh'`,
		Flags: flags(scopeFlags(), agentFlags(), angleFlags(), runFixFlags(), []cli.Flag{
			shardFlag(), memoryFlag(), proveFlag(), switchFlag(forReview, "fail-fast", "stop once the sweeps have a confirmed blocker, and fix nothing"),
		}, verdictFlags(), fileFlags()),
		Action: with(agentOptions, func(c *cli.Context, o bugbot.Options) (err error) {
			if o.NoFix, err = noFix(c); err != nil {
				return err
			}
			o.FailFast = c.Bool("fail-fast")
			err = runAndRender(c, o, bugbot.Run)
			if err == nil && !o.DryRun {
				adviseStaging(c, o)
			}
			return err
		}),
	}
}

func stdout(c *cli.Context) *render.Printer { return render.NewPrinter(c.App.Writer, c.Bool("plain")) }
func stderr(c *cli.Context) *render.Printer {
	return render.NewPrinter(c.App.ErrWriter, c.Bool("plain"))
}

// runAndRender runs a command that runs sessions, shows its events, and returns its exit status.
func runAndRender(c *cli.Context, o bugbot.Options, command func(context.Context, bugbot.Options) (*bugbot.Result, error)) error {
	log := &render.Log{Out: stdout(c), Progress: stderr(c)}
	if o.PatchOnly {
		log.Out = log.Progress
	}
	o.Confirm = func(plan bugbot.Plan) bool { return confirm(c, plan) }
	o.Events = func(e bugbot.Event) {
		noteWork(e)
		switch {
		case c.Bool("json"):
			_ = render.JSON(c.App.Writer, e) // the state and the exit status still tell the outcome
		case e.Kind == bugbot.Finished:
			log.Out.Summary(e.Result)
			stdout(c).Patch(e.Result.Patch)
		case e.Kind == bugbot.Planned && o.DryRun:
			log.Out.Plan(e.Plan)
			log.Out.Batches(e.Plan)
		default:
			log.Event(e)
		}
	}
	run := command
	if wantsDashboard(c, o) {
		run = func(_ context.Context, o bugbot.Options) (*bugbot.Result, error) { return onDashboard(c, o, command) }
	}
	result, err := run(c.Context, o)
	if err != nil || o.DryRun {
		return err
	}
	return verdict(result)
}

// confirm asks whether to go on with a large plan, if there is a person to ask.
func confirm(c *cli.Context, plan bugbot.Plan) bool {
	if in, ok := c.App.Reader.(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return false
	}
	fmt.Fprintf(c.App.ErrWriter, "\nStart %s? [y/N] ", text.Count(plan.FindSessions, "find session"))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.App.Reader).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case a := <-answer:
		return a == "y" || a == "yes"
	case <-c.Done():
		return false
	}
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", ArgsUsage: "[PATH...]",
		Usage: "say whether the state shows ALL_CLEAN for the code as it is now",
		Description: `It starts no agent, runs no test and changes nothing. Without --verify or --test
it goes by those of the last run.

Examples:
  bugbot check
  bugbot check --staged && git commit`,
		Flags: flags(scopeFlags(), verdictFlags(), fileFlags()),
		Action: with(options, func(c *cli.Context, o bugbot.Options) (err error) {
			result, err := bugbot.Check(c.Context, o)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				err = render.JSON(c.App.Writer, result)
			} else {
				stdout(c).Check(result)
			}
			if err != nil {
				return err
			}
			if !result.Passed {
				adviseStaging(c, o)
			}
			return verdict(result)
		}),
	}
}
