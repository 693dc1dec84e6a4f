package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/agent/transcript"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

func stateCommand() *cli.Command {
	reading := func() []cli.Flag { return flags(scopeFlags(), verdictFlags(), fileFlags()) }
	return &cli.Command{
		Name:  "state",
		Usage: "show the verdict, the gates and the findings, or decide on a finding",
		Description: `Name a finding by its id or its address, file:line.

Examples:
  bugbot state
  bugbot state --browse
  bugbot state --status refuted,dismissed
  bugbot state show store/items.go:33
  bugbot state dismiss b3f9a21 --reason 'callers validate this'
  bugbot state get 'findings|@values|#(priority=="CRITICAL")#.title'`,
		Flags:  flags([]cli.Flag{switchFlag("", "browse", "open the dashboard on it, if this is a terminal")}, filterFlags(), reading()),
		Action: showState,
		Subcommands: []*cli.Command{
			{
				Name: "show", ArgsUsage: "ID", Usage: "show all about a finding, or where a session's transcript is",
				Description: "Example:\n  bugbot state show store/items.go:33", Flags: reading(), Action: showOne,
			},
			{
				Name: "get", ArgsUsage: "QUERY", Usage: "print the part of the state that a gjson path names",
				Description: "Examples:\n  bugbot state get verdict\n  bugbot state get 'findings|@keys'", Flags: reading(), Action: getPart,
			},
			decision("dismiss", "close findings that are no bugs, until their own lines change", bugbot.Dismiss),
			decision("resolve", "close findings that you have fixed, unless the buggy code comes back", bugbot.Resolve),
			decision("reopen", "take back whatever closed findings", bugbot.Reopen),
			baselineCommand(), mergeCommand(),
			{
				Name: "reset", Usage: "forget everything; a copy of the state is kept in your own state folder",
				Description: "Example:\n  bugbot state reset", Flags: fileFlags(), Action: reset,
			},
		},
	}
}

// inspect returns the state as it stands for the code now.
func inspect(c *cli.Context) (*bugbot.Result, error) {
	o, err := options(c)
	if err != nil {
		return nil, err
	}
	return bugbot.Check(c.Context, o)
}

func showState(c *cli.Context) error {
	keep, err := findingFilter(c)
	if err != nil {
		return err
	}
	r, err := inspect(c)
	if err != nil {
		return err
	}
	if c.Bool("browse") && wantsDashboard(c, bugbot.Options{}) {
		return browse(c, r)
	}
	filtered := c.IsSet("status") || c.IsSet("min-priority")
	if !c.Bool("json") {
		listed := slices.DeleteFunc(r.State.Sorted(), func(f *state.Finding) bool { return !keep.Keeps(f) })
		stdout(c).Overview(r, listed, filtered)
		return nil
	}
	for key, f := range r.State.Findings {
		if filtered && !keep.Keeps(f) {
			delete(r.State.Findings, key)
		}
	}
	data, err := r.State.Encode()
	if err != nil {
		return err
	}
	return render.RawJSON(c.App.Writer, data)
}

func showOne(c *cli.Context) error {
	args, err := arguments(c, 1, 1)
	if err != nil {
		return err
	}
	r, err := inspect(c)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(r.State.Sessions, func(s state.Session) bool { return s.ID == args[0] }); i >= 0 {
		return showSession(c, r.Root, r.State.Sessions[i])
	}
	f, err := r.State.Find(args[0])
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return render.JSON(c.App.Writer, f)
	}
	stdout(c).Finding(f)
	return nil
}

func showSession(c *cli.Context, root string, s state.Session) error {
	if c.Bool("json") {
		return render.JSON(c.App.Writer, s)
	}
	folder, err := transcript.Open(root)
	if err != nil {
		return err
	}
	path := folder.Path(s.ID)
	if _, err := os.Stat(path); err != nil {
		path = "not on this machine, or no longer kept"
	}
	stdout(c).Session(s, path)
	return nil
}

func getPart(c *cli.Context) error {
	args, err := arguments(c, 1, 1)
	if err != nil {
		return err
	}
	r, err := inspect(c)
	if err != nil {
		return err
	}
	data, err := r.State.Encode()
	if err != nil {
		return err
	}
	switch part := gjson.GetBytes(data, args[0]); {
	case !part.Exists():
		return fault.Causef("nothing in the state is at %q", args[0]).
			Remedyf("See it whole with `bugbot state --json`. In a key, write a dot as \\. as in findings.main\\.go:12.")
	case part.Type == gjson.String && !c.Bool("json"):
		stdout(c).Textf("%s", part.Str)
		return nil
	default:
		return render.RawJSON(c.App.Writer, pretty.Pretty([]byte(part.Raw)))
	}
}

type decider func(ctx context.Context, o bugbot.Options, ref, reason string) (*state.Finding, error)

func decision(name, usage string, decide decider) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: "ID...", Usage: usage,
		Description: fmt.Sprintf("Example:\n  bugbot state %s b3f9a21 --reason 'why'", name),
		Flags:       flags([]cli.Flag{reasonFlag()}, scopeFlags(), fileFlags()),
		Action: func(c *cli.Context) error {
			refs, err := arguments(c, 1, -1)
			if err != nil {
				return err
			}
			o, err := options(c)
			if err != nil {
				return err
			}
			for _, ref := range refs {
				f, err := decide(c.Context, o, ref, c.String("reason"))
				if err != nil {
					return err
				}
				if !c.Bool("json") {
					stdout(c).Textf("%s at %s is now %s: %s", f.ID, render.Safe(f.Key()), f.Status, render.Safe(f.Title))
				} else if err := render.JSON(c.App.Writer, f); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func reset(c *cli.Context) error {
	o, err := options(c)
	if err != nil {
		return err
	}
	switch backup, err := bugbot.Reset(c.Context, o); {
	case err != nil:
		return err
	case c.Bool("json"):
		return render.JSON(c.App.Writer, map[string]string{"backup": backup})
	case backup == "":
		stdout(c).Textf("There is no state to reset.")
	default:
		stdout(c).Textf("The state is reset. The old one is kept as %s", backup)
	}
	return nil
}
