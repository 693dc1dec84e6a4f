package main

import (
	"fmt"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/triggers"
)

// version is set by the linker in a release build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "(devel)"
	}
	return version
}

func versionCommand() *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print the version", Description: "Example:\n  bugbot version",
		Action: func(c *cli.Context) error {
			_, err := fmt.Fprintln(c.App.Writer, currentVersion())
			return err
		},
	}
}

func anglesCommand() *cli.Command {
	return &cli.Command{
		Name: "angles", ArgsUsage: "[NAME]", Usage: "list the attack angles, or print the brief of one",
		Description: "Examples:\n  bugbot angles\n  bugbot angles races",
		Flags:       fileFlags(),
		Action:      with(options, listAngles),
	}
}

type angleJSON struct {
	Name     string             `json:"name"`
	Title    string             `json:"title"`
	Category angles.Category    `json:"category"`
	Triggers []triggers.Trigger `json:"triggers"`
	Custom   bool               `json:"custom"`
	Prompt   string             `json:"prompt"`
}

func listAngles(c *cli.Context, o bugbot.Options) error {
	o.Angles = c.Args().Slice()
	list, err := bugbot.Angles(c.Context, o)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		out := make([]angleJSON, len(list))
		for i, a := range list {
			out[i] = angleJSON{a.Name, a.Title, a.Category, a.Triggers, a.Custom, a.Prompt}
		}
		return render.JSON(c.App.Writer, out)
	}
	p := stdout(c)
	p.Angles(list)
	if len(o.Angles) > 0 {
		p.Line()
		p.Hang(render.Plain.Of(""), render.Plain.Of(list[0].Prompt))
	}
	return nil
}
