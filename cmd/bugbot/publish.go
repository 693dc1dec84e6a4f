package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

const forIssues = "Issues"

// publishFlags say where and what to file.
func publishFlags() []cli.Flag {
	return []cli.Flag{
		valueFlag(forIssues, "repo", "file in `OWNER/NAME` (default: that of the remote origin)"),
		valueFlag(forIssues, "host", "the GitHub at `HOST`, a name or a URL (default: that of the remote origin)"),
		valueFlag(forIssues, "max-issues", "file at most `N` issues (default: 3)"),
		listFlag(forIssues, "label", "give each issue the label `NAME`"),
		switchFlag(forIssues, "allow-vulnerabilities", "file likely vulnerabilities on a public repository too"),
		valueFlag(forIssues, "verify-command", "file a finding only if `CMD` exits 0 in a copy of the code"),
	}
}

// publishOptions returns what publishFlags and the user's own settings say.
func publishOptions(c *cli.Context) (bugbot.PublishOptions, error) {
	user, err := userConfig(c)
	p := bugbot.PublishOptions{Verify: user.VerifyCommand}
	err = cmp.Or(err, readPublishFlags(c, &p))
	return p, err
}

// readPublishFlags lays the flags that are given over p.
func readPublishFlags(c *cli.Context, p *bugbot.PublishOptions) error {
	if c.IsSet("label") {
		p.Labels = commaList(c, "label")
	}
	if c.IsSet("allow-vulnerabilities") {
		p.Vulnerabilities = c.Bool("allow-vulnerabilities")
	}
	given := func(s string) (string, bool) { return s, s != "" }
	return cmp.Or(
		parse(c, "repo", "OWNER/NAME", &p.Repo, given), parse(c, "host", "a name or a URL", &p.Host, given), number(c, "max-issues", &p.MaxIssues),
		parse(c, "verify-command", "a command line that needs no shell", &p.Verify, func(s string) ([]string, bool) {
			argv, err := config.Command(s)
			return argv, err == nil
		}),
	)
}

func publishCommand() *cli.Command {
	const settling = "Settling"
	return &cli.Command{
		Name: "publish", ArgsUsage: "[PATH...]",
		Usage: "file confirmed findings as GitHub issues, unless they are filed already",
		Description: `A model compares each finding with every issue, open and closed. The token is
found as gh finds it. It exits 3 if it stopped early, or a finding is not on the
remote or needs your word, and otherwise 0.

Examples:
  bugbot publish --dry-run
  bugbot publish --label bug --max-issues 1
  bugbot publish --settle b3f9a21 --as pending`,
		Flags: flags(publishFlags(), []cli.Flag{
			switchFlag(forIssues, "dry-run", "compare, then print and save the issues; post nothing"),
			valueFlag(settling, "settle", "post nothing, but decide on the finding `ID`"),
			valueFlag(settling, "as", "its `STATUS`: submitted, duplicate or pending"),
			valueFlag(settling, "url", "the `ADDRESS` of its issue"),
		}, without(agentFlags(), "record", "seed", "no-prepass", "dry-run", "intent", "sandbox", "pass-env"), fileFlags()),
		Action: func(c *cli.Context) error {
			if c.IsSet("settle") || c.IsSet("as") || c.IsSet("url") {
				return with(options, settle)(c)
			}
			return with(agentOptions, publish)(c)
		},
	}
}

func publish(c *cli.Context, o bugbot.Options) error {
	p, err := publishOptions(c)
	if err != nil {
		return err
	}
	log := &render.Log{Out: stdout(c), Progress: stderr(c)}
	o.Events = func(e bugbot.Event) {
		switch {
		case c.Bool("json"):
			_ = render.JSON(c.App.Writer, e) // the state and the exit status still tell the outcome
		case e.Kind == bugbot.Planned:
			log.Out.PublishPlan(e.Plan)
		case e.Kind == bugbot.Finished:
			log.Out.Published(e.Result)
		default:
			log.Event(e)
		}
	}
	result, err := bugbot.Publish(c.Context, o, p)
	if err == nil && !result.Passed {
		return exitIncomplete
	}
	return err
}

func settle(c *cli.Context, o bugbot.Options) error {
	if c.String("settle") == "" || c.String("as") == "" || c.Bool("dry-run") || c.NArg() > 0 {
		return fault.New("usage: bugbot publish --settle ID --as STATUS [--url ADDRESS]",
			"See `bugbot publish --help`.")
	}
	f, err := bugbot.Settle(c.Context, o, c.String("settle"), state.PublicationStatus(strings.ToLower(c.String("as"))), c.String("url"))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return render.JSON(c.App.Writer, f)
	}
	stdout(c).Publication(f)
	return nil
}
