package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/ui/dashboard"
	"github.com/bugbot/bugbot/state"
)

// wantsDashboard reports whether a command is to be shown on the dashboard, and not as lines.
func wantsDashboard(c *cli.Context, o bugbot.Options) bool {
	return !c.Bool("plain") && !c.Bool("json") && !o.DryRun && !o.PatchOnly && dashboard.Suits(c.App.Reader, c.App.Writer)
}

// newDashboard returns the dashboard for a command, and the context that ends when the person quits it.
func newDashboard(c *cli.Context, o bugbot.Options, config dashboard.Config) (*dashboard.Dashboard, context.Context) {
	o.Events, o.Confirm = nil, nil
	config.Title = "bugbot " + c.Command.Name
	config.Dismiss = func(id, reason string) (*state.Finding, error) { return bugbot.Dismiss(c.Context, o, id, reason) }
	return dashboard.New(c.Context, c.App.Reader, c.App.Writer, config)
}

// closeDashboard gives the terminal back. Its error is exitInterrupted if the person pressed Ctrl-C.
func closeDashboard(d *dashboard.Dashboard) error {
	switch ending, err := d.Close(); {
	case err != nil:
		return fault.Causef("the dashboard failed: %w", err).Remedyf("Pass --plain to do without it.")
	case ending == dashboard.Interrupted:
		return exitInterrupted
	}
	return nil
}

// onDashboard runs a command under the dashboard. Afterwards o.Events is given what should stay
// on the terminal: the first plan, any note from before it, and the result.
func onDashboard(c *cli.Context, o bugbot.Options, command func(context.Context, bugbot.Options) (*bugbot.Result, error)) (*bugbot.Result, error) {
	d, ctx := newDashboard(c, o, dashboard.Config{})
	var kept []bugbot.Event
	show, planned := o.Events, false
	o.Confirm = d.Confirm
	o.Events = func(e bugbot.Event) {
		nothingToLose.Store(false) // any event takes the terminal
		if e.Kind == bugbot.Finished || !planned && (e.Kind == bugbot.Planned || e.Kind == bugbot.Noted) {
			kept = append(kept, e)
		}
		planned = planned || e.Kind == bugbot.Planned
		d.Event(e)
	}
	result, err := command(ctx, o)
	if err != nil && ctx.Err() != nil {
		err = exitInterrupted
	}
	closed := closeDashboard(d)
	for _, e := range kept {
		show(e)
	}
	return result, cmp.Or(closed, err)
}

// watchOnDashboard runs a watcher under the dashboard, and leaves its last result on the terminal.
func watchOnDashboard(c *cli.Context, o bugbot.Options, w bugbot.WatchOptions) error {
	requests := make(chan bugbot.Request, 4)
	d, ctx := newDashboard(c, o, dashboard.Config{Requests: requests})
	var latest *bugbot.Result
	w.Requests = requests
	o.Events = func(e bugbot.Event) {
		nothingToLose.Store(false) // any event takes the terminal
		latest = cmp.Or(e.Result, latest)
		d.Event(e)
	}
	err := bugbot.Watch(ctx, o, w)
	closed := closeDashboard(d)
	if latest != nil {
		stdout(c).Summary(latest)
	}
	return cmp.Or(closed, err, c.Err())
}

// browse shows a checked state on the dashboard.
func browse(c *cli.Context, r *bugbot.Result) error {
	o, err := options(c)
	if err != nil {
		return err
	}
	d, _ := newDashboard(c, o, dashboard.Config{
		Reload:   func() (*bugbot.Result, error) { return bugbot.Check(c.Context, o) },
		Statuses: commaList(c, "status"), MinPriority: c.String("min-priority"),
	})
	nothingToLose.Store(false)
	d.Browse(r)
	return cmp.Or(closeDashboard(d), c.Err())
}
