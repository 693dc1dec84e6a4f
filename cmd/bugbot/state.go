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
		Action: checked(showState),
		Subcommands: []*cli.Command{
			{
				Name: "show", ArgsUsage: "ID", Usage: "show all about a finding, or where a session's transcript is",
				Description: "Example:\n  bugbot state show store/items.go:33", Flags: reading(), Action: checked(showOne),
			},
			{
				Name: "get", ArgsUsage: "QUERY", Usage: "print the part of the state that a gjson path names",
				Description: "Examples:\n  bugbot state get verdict\n  bugbot state get 'findings|@keys'", Flags: reading(), Action: checked(getPart),
			},
			decision("dismiss", "close findings that are no bugs, until their own lines change", bugbot.Dismiss, shareFlag()),
			decision("resolve", "close findings that you have fixed, for as long as that edit is there", bugbot.Resolve),
			decision("reopen", "take back whatever closed findings", bugbot.Reopen),
			baselineCommand(), mergeCommand(),
			{
				Name: "reset", Usage: "forget everything; a copy of the state is kept in your own state folder",
				Description: "Example:\n  bugbot state reset", Flags: fileFlags(), Action: with(options, reset),
			},
		},
	}
}

// checked returns the action of a command that shows the state as it stands for the code now.
func checked(show func(*cli.Context, *bugbot.Result) error) cli.ActionFunc {
	return with(options, func(c *cli.Context, o bugbot.Options) error {
		r, err := bugbot.Check(c.Context, o)
		if err != nil {
			return err
		}
		return show(c, r)
	})
}

func showState(c *cli.Context, r *bugbot.Result) error {
	keep, err := findingFilter(c)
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

func showOne(c *cli.Context, r *bugbot.Result) error {
	if i := slices.IndexFunc(r.State.Sessions, func(s state.Session) bool { return s.ID == c.Args().First() }); i >= 0 {
		return showSession(c, r.Root, r.State.Sessions[i])
	}
	f, err := r.State.Find(c.Args().First())
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return render.JSON(c.App.Writer, f)
	}
	stdout(c).Finding(f, r.State.Sorted()...)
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

func getPart(c *cli.Context, r *bugbot.Result) error {
	data, err := r.State.Encode()
	if err != nil {
		return err
	}
	switch part := gjson.GetBytes(data, c.Args().First()); {
	case !part.Exists():
		return fault.Causef("nothing in the state is at %q", c.Args().First()).
			Remedyf("See it whole with `bugbot state --json`. In a key, write a dot as \\. as in findings.main\\.go:12.")
	case part.Type == gjson.String && !c.Bool("json"):
		stdout(c).Textf("%s", part.Str)
		return nil
	default:
		return render.RawJSON(c.App.Writer, pretty.Pretty([]byte(part.Raw)))
	}
}

type decider func(ctx context.Context, o bugbot.Options, ref, reason string) (*state.Finding, error)

func shareFlag() cli.Flag {
	return switchFlag("", "share", "write each dismissal to a file under .bugbot/dismissed, to commit for your team")
}

func decision(name, usage string, decide decider, own ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: "ID...", Usage: usage,
		Description: fmt.Sprintf("Example:\n  bugbot state %s b3f9a21 --reason 'why'", name),
		Flags:       flags([]cli.Flag{reasonFlag()}, own, scopeFlags(), fileFlags()),
		Action: with(options, func(c *cli.Context, o bugbot.Options) (err error) {
			o.Share = c.Bool("share")
			refs := c.Args().Slice()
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
		}),
	}
}

func reset(c *cli.Context, o bugbot.Options) error {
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
