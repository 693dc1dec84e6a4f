package main

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/internal/ui/report"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:  "report",
		Usage: "write the verdict and the findings as Markdown, HTML, SARIF and more",
		Description: `Starts no agent, and exits 0 whatever the verdict.

Examples:
  bugbot report --min-priority high
  bugbot report --format html --status all --output report.html
  bugbot report --format sarif --output bugbot.sarif
  bugbot report --format rdjson | reviewdog -f=rdjson -reporter=github-pr-review`,
		Flags: flags([]cli.Flag{
			valueFlag(forFiles, "format", "write `FORMAT`: markdown (default), html, json, sarif, rdjson or github"),
			valueFlag(forFiles, "output", "write to `FILE` in place of standard output"),
		}, filterFlags(), scopeFlags(), verdictFlags(), fileFlags()),
		Action: with(options, reportOn),
	}
}

// reportOn writes the report on the state that o names, as the flags ask for it.
func reportOn(c *cli.Context, o bugbot.Options) error {
	format, err := reportFormat(c)
	if err != nil {
		return err
	}
	keep, err := findingFilter(c)
	if err != nil {
		return err
	}
	r, err := report.Load(c.Context, o, keep)
	if err != nil {
		return err
	}
	if r.Warning != "" {
		render.NewPrinter(c.App.ErrWriter, true).Textf("bugbot: %s", r.Warning)
	}
	r.Version, r.Output = currentVersion(), c.String("output")
	data, err := format(r)
	if err != nil {
		return err
	}
	if c.IsSet("output") && c.String("output") != "-" {
		return saveReport(c, o, data)
	}
	_, err = c.App.Writer.Write(data)
	return err
}

func reportFormat(c *cli.Context) (report.Format, error) {
	switch name := c.String("format"); {
	case c.IsSet("format") && c.Bool("json") && !strings.EqualFold(name, "json"):
		return nil, fault.New("--json is short for --format json", "Pass only one of --json and --format.")
	case c.IsSet("format"):
		return report.ParseFormat(name)
	case c.Bool("json"):
		return report.ParseFormat("json")
	}
	return report.ParseFormat("markdown")
}

func saveReport(c *cli.Context, o bugbot.Options, data []byte) error {
	statePath, err := bugbot.StatePath(c.Context, o)
	if err != nil {
		return err
	}
	target, _ := os.Stat(c.String("output"))
	if stateFile, err := os.Stat(statePath); err == nil && os.SameFile(target, stateFile) {
		return fault.New("--output names the state file, which the report would replace", "Name another file.")
	}
	if err := report.MayReplace(c.Context, c.String("output")); err != nil {
		return err
	}
	if err := os.WriteFile(c.String("output"), data, 0o666); err != nil {
		return fault.Causef("write the report: %w", err).
			Remedyf("Give --output a file in a folder that exists and can be written.")
	}
	return nil
}
