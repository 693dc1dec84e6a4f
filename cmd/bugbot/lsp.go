package main

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/ui/lsp"
)

const forEditor = "In the editor"

func lspCommand() *cli.Command {
	own := []cli.Flag{
		switchFlag(forEditor, "watch", "review what you save, as the watch command does"),
		switchFlag(forEditor, "stdio", "accepted for editors that pass it; there is no other transport"),
	}
	files := slices.DeleteFunc(fileFlags(), func(f cli.Flag) bool { return f.Names()[0] == "plain" || f.Names()[0] == "json" })
	return &cli.Command{
		Name:  "lsp",
		Usage: "show the findings in an editor, as a language server",
		Description: `Your editor starts it, and speaks to it on standard input and output.
Without --watch it starts no session until you ask for a fix.
docs/editors.md has the set-up.

Examples:
  bugbot lsp
  bugbot lsp --watch --quiet-period 20s`,
		Flags: flags(own, watchFlags(), files),
		Action: func(c *cli.Context) error {
			o, w, err := watchOptions(c)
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
			config := lsp.Config{Options: o, Log: c.App.ErrWriter}
			if c.Bool("watch") {
				config.Watch = &w
			} else if c.IsSet("quiet-period") || w.Full || w.Poll {
				return fault.New("--quiet-period, --full and --poll are settings of the watcher",
					"Add --watch, or leave them out.")
			}
			err = lsp.Serve(c.Context, c.App.Reader, c.App.Writer, config)
			if errors.Is(err, lsp.ErrNoShutdown) {
				return exit(1) // as the protocol asks
			}
			return err
		},
	}
}
