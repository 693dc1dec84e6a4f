package main

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/lsp"
)

const forEditor = "In the editor"

func lspCommand() *cli.Command {
	all := flags([]cli.Flag{
		toggle(forEditor, "stdio", "accepted for editors that pass it; there is no other transport"),
		verifyFlag(), testFlag(),
	}, scopeFlags(), agentFlags(), fileFlags())
	unfit := []string{"range", "branch", "staged", "ci", "dry-run", "record", "plain", "json"}
	return &cli.Command{
		Name:  "lsp",
		Usage: "show the findings in an editor, as a language server",
		Description: `Your editor starts it, and speaks to it on standard input and output.
It starts no session until you ask for a fix. docs/editors.md has the set-up.

Example:
  bugbot lsp`,
		Flags: slices.DeleteFunc(all, func(f cli.Flag) bool { return slices.Contains(unfit, f.Names()[0]) }),
		Action: func(c *cli.Context) error {
			o, err := agentOptions(c)
			if err != nil {
				return err
			}
			for _, file := range []*string{&o.StateFile, &o.ConfigFile} {
				if *file == "" {
					continue
				}
				if *file, err = filepath.Abs(*file); err != nil { // the editor may name another folder
					return err
				}
			}
			err = lsp.Serve(c.Context, c.App.Reader, c.App.Writer, lsp.Config{Options: o, Log: c.App.ErrWriter})
			if errors.Is(err, lsp.ErrNoShutdown) {
				return exit(1) // as the protocol asks
			}
			return err
		},
	}
}
