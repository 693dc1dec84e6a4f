package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/ui/dashboard"
	"github.com/bugbot/bugbot/state"
)

// wantsDashboard reports whether a command is to be shown on the dashboard, and not as lines.
func wantsDashboard(c *cli.Context, o bugbot.Options) bool {
	onForge := c.Command.Name == string(bugbot.CommandPR) // decisions are made there, not by keys
	return !onForge && !c.Bool("plain") && !c.Bool("json") && !o.DryRun && !o.PatchOnly && dashboard.Suits(c.App.Reader, c.App.Writer)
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

// commandOn returns this program as `bugbot VERB ID...`, for the state and the scope that are being browsed.
func commandOn(c *cli.Context, o bugbot.Options, verb string, ids []string) (*exec.Cmd, error) {
	args := []string{verb}
	for _, name := range []string{"state", "config", "all", "base", "range", "branch", "staged", "ci"} {
		if !c.IsSet(name) {
			continue
		}
		if verb == "fix" && slices.Contains([]string{"range", "branch", "staged", "ci"}, name) {
			return nil, fault.Causef("--%s leaves the code alone", name).Remedyf("Browse without it to fix.")
		}
		args = append(args, fmt.Sprintf("--%s=%v", name, c.Value(name)))
	}
	if slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, "-") }) {
		return nil, fault.New("an id in the state file reads as a flag", "Choose other findings.")
	}
	path, err := bugbot.StatePath(c.Context, o)
	if err != nil {
		return nil, err
	}
	unlock, err := state.Lock(path)
	if err != nil {
		return nil, err
	}
	unlock() // the command takes the lock itself
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return exec.Command(self, append(args, ids...)...), nil
}

// browse shows a checked state on the dashboard.
func browse(c *cli.Context, r *bugbot.Result) error {
	o, err := options(c)
	if err != nil {
		return err
	}
	d, _ := newDashboard(c, o, dashboard.Config{
		Reload:   func() (*bugbot.Result, error) { return bugbot.Check(c.Context, o) },
		Command:  func(verb string, ids []string) (*exec.Cmd, error) { return commandOn(c, o, verb, ids) },
		Statuses: commaList(c, "status"), MinPriority: c.String("min-priority"),
	})
	nothingToLose.Store(false)
	d.Browse(r)
	return cmp.Or(closeDashboard(d), c.Err())
}
