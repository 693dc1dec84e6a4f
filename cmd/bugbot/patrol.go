package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/internal/ui/dashboard"
	"github.com/bugbot/bugbot/internal/ui/render"
)

const patrolArgs = "[PATH|URL]"

func patrolCommand() *cli.Command {
	return &cli.Command{
		Name: "patrol", ArgsUsage: patrolArgs,
		Usage: "keep scanning a repository, and file what it finds as GitHub issues",
		Description: `It scans the remote's default branch in a clone of its own, fixes nothing, and
scans again 30 minutes later, until it is stopped. Your checkout is not touched.

Examples:
  bugbot patrol --once --dry-run
  bugbot patrol https://github.com/OWNER/REPO --focus 'the billing code'
  bugbot patrol status`,
		Flags: flags(checkoutFlags(), []cli.Flag{
			valueFlag(forScope, "focus", "have finders give most care to `TEXT`"),
			switchFlag(forReview, "once", "scan once, now, and exit"),
			valueFlag(forReview, "interval", "wait `TIME` between scans (default: 30m)"),
			switchFlag(forReview, "dry-run", "scan, but only print and save the issues"),
			scanBudgetFlag(),
		}, connectionFlags(), only(agentFlags(), "jobs", "max-cost", "timeout", "wait", "seed", "no-prepass", "sandbox", "pass-env"), publishFlags(), outputFlags()),
		Action: runPatrol,
		Subcommands: []*cli.Command{{
			Name: "status", ArgsUsage: patrolArgs, Usage: "print how a patrol stands, as JSON",
			Description: "Example:\n  bugbot patrol status --branch release",
			Flags:       flags(checkoutFlags(), only(outputFlags(), "json")), Action: onCheckout(patrolStatus),
		}, {
			Name: "report", ArgsUsage: patrolArgs, Usage: "write a patrol's findings, as `bugbot report` does",
			Description: "Example:\n  bugbot patrol report --status submitted,duplicate",
			Flags:       flags(checkoutFlags(), only(reportCommand().Flags, "format", "output", "json"), filterFlags()), Action: onCheckout(patrolReport),
		}, {
			Name: "retry", ArgsUsage: patrolArgs, Usage: "give a failed scan its attempts again",
			Description: "A patrol that is waiting scans at once.\n\nExample:\n  bugbot patrol retry",
			Flags:       checkoutFlags(), Action: onCheckout(patrolRetry),
		}},
	}
}

func checkoutFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag(forScope, "branch", "patrol `BRANCH` (default: the remote's default branch)"),
		valueFlag(forFiles, "config", "read the patrol's settings from `FILE`, in YAML or JSON"),
	}
}

func scanBudgetFlag() cli.Flag {
	return valueFlag(forAgent, "max-sessions", fmt.Sprintf("run at most `N` sessions a scan (default: %d)", patrol.DefaultSessions))
}

// patrolTarget lays the command line over the patrol's config file.
func patrolTarget(c *cli.Context) (t patrol.Target, file config.Patrol, err error) {
	if _, err := options(c); err != nil {
		return t, file, err
	}
	if slices.Contains(c.Args().Slice(), "") { // as from an unset variable, which must not pick another repository
		return t, file, fault.New("the repository's name is empty", "Give a folder or a URL, or leave it out.")
	}
	if c.IsSet("config") {
		file, err = config.LoadPatrol(c.String("config"))
	}
	return patrol.Target{
		Source: cmp.Or(c.Args().First(), file.Remote), Branch: cmp.Or(c.String("branch"), file.Branch),
		Directory: file.Directory, StateDirectory: file.StateDirectory,
	}, file, err
}

func patrolSettings(c *cli.Context, file config.Patrol) (s patrol.Settings, err error) {
	user, err := ownConfig()
	if err != nil {
		return s, err
	}
	user = file.Over(user)
	s = patrol.Settings{Once: c.Bool("once"), Interval: file.Interval, Publish: bugbot.PublishOptions{
		Host: file.Host, Repo: file.Repo, MaxIssues: file.MaxIssues, Labels: file.Labels, Vulnerabilities: file.Vulnerabilities, Verify: user.VerifyCommand,
	}}
	if err := cmp.Or(duration(c, "interval", &s.Interval), readPublishFlags(c, &s.Publish)); err != nil {
		return s, err
	}
	s.Scan, err = withAgents(c, bugbot.Options{ConfigFile: file.RepoConfig, Focus: strings.TrimSpace(cmp.Or(c.String("focus"), file.Focus))}, user)
	if !c.IsSet("dry-run") {
		s.Scan.DryRun = file.DryRun
	}
	if !c.IsSet("no-prepass") {
		s.Scan.NoPrepass = file.NoPrepass
	}
	return s, err
}

func runPatrol(c *cli.Context) error {
	target, file, err := patrolTarget(c)
	if err != nil {
		return err
	}
	settings, err := patrolSettings(c, file)
	if err != nil {
		return err
	}
	checkout, err := patrol.Open(c.Context, target)
	if err != nil {
		return err
	}
	if wantsDashboard(c, settings.Scan) {
		err = patrolOnDashboard(c, checkout, settings)
	} else {
		err = checkout.Run(c.Context, patrolLog(c, settings))
	}
	if _, failed := errors.AsType[*patrol.Failure](err); failed && c.Err() == nil {
		stderr(c).Textf("bugbot: %v", err)
		return exitIncomplete
	}
	return err
}

// patrolLog returns the settings with the patrol's events and stages written as lines.
func patrolLog(c *cli.Context, s patrol.Settings) patrol.Settings {
	if c.Bool("json") { // the state and the exit status still tell the outcome if a write fails
		s.Scan.Events = func(e bugbot.Event) { _ = render.JSON(c.App.Writer, e) }
		s.Changed = func(st patrol.Status) {
			_ = render.JSON(c.App.Writer, map[string]any{"version": bugbot.EventVersion, "kind": "patrol", "time": time.Now(), "patrol": st})
		}
		return s
	}
	log := &render.Log{Out: stdout(c), Progress: stderr(c)}
	s.Scan.Events = log.PatrolEvent
	s.Changed = func(st patrol.Status) { log.PatrolStatus(st, s.Once) }
	return s
}

// patrolOnDashboard leaves the outcome of the last good scan on the terminal.
func patrolOnDashboard(c *cli.Context, checkout *patrol.Checkout, s patrol.Settings) error {
	d, ctx := newDashboard(c, checkout.Options(s.Scan), dashboard.Config{})
	var last patrol.Status
	note := ""
	if !checkout.Files(s.Publish) {
		note = "none are filed, as the remote is not on GitHub"
	}
	s.Scan.Events = d.Event
	s.Changed = func(st patrol.Status) {
		d.SetPanel(dashboard.PatrolPanel(st, note))
		if st.Stage == patrol.Waiting {
			last = st
		}
	}
	err := checkout.Run(ctx, s)
	if ctx.Err() != nil {
		err = c.Err() // none if the person has quit
	}
	closed := closeDashboard(d)
	s.Once = true
	patrolLog(c, s).Changed(last)
	return cmp.Or(closed, err)
}

// onCheckout returns the action of a command that looks at a patrol, and starts no agent.
func onCheckout(act func(*cli.Context, *patrol.Checkout, config.Patrol) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		target, file, err := patrolTarget(c)
		if err != nil {
			return err
		}
		checkout, err := patrol.OpenOffline(c.Context, target)
		if err != nil {
			return err
		}
		return act(c, checkout, file)
	}
}

func patrolStatus(c *cli.Context, checkout *patrol.Checkout, _ config.Patrol) error {
	status, err := checkout.Status()
	if err != nil {
		return err
	}
	return render.JSON(c.App.Writer, status)
}

func patrolReport(c *cli.Context, checkout *patrol.Checkout, file config.Patrol) error {
	if err := checkout.Scanned(); err != nil {
		return err
	}
	dir, err := checkout.Code()
	if err != nil {
		return err
	}
	o := checkout.Options(bugbot.Options{ConfigFile: file.RepoConfig})
	o.Dir = dir
	return reportOn(c, o)
}

func patrolRetry(c *cli.Context, checkout *patrol.Checkout, _ config.Patrol) error {
	failed, err := checkout.Retry()
	if err != nil {
		return err
	}
	status, err := checkout.Status()
	switch {
	case err != nil:
	case !failed:
		stdout(c).Textf("No scan of %s has failed, so there is nothing to retry.", checkout.Branch)
	case status.Running:
		stdout(c).Textf("%s has its attempts again, and the patrol goes on.", checkout.Branch)
	default:
		stdout(c).Textf("%s has its attempts again. Run `bugbot patrol` to scan it.", checkout.Branch)
	}
	return err
}
