package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/keys"
	"github.com/bugbot/bugbot/internal/ui/render"
)

func watchCommand() *cli.Command {
	return &cli.Command{
		Name: "watch", ArgsUsage: "[PATH...]",
		Usage: "move findings, lint and recheck on every save",
		Description: `On a save it moves the findings with their code and lints, with no session. After
a quiet period it rechecks and judges what changed. It never edits your files.
On a terminal, f starts a full review, t runs the tests and q quits.
With --plain it prints file:line:col: severity: message, for an editor to read.

Examples:
  bugbot watch
  bugbot watch --quiet-period 20s --max-sessions 10
  bugbot watch --plain`,
		Flags: flags(watchFlags(), []cli.Flag{neverFixesFlag()}, fileFlags()),
		Action: func(c *cli.Context) error {
			o, w, err := watchOptions(c)
			if err != nil {
				return err
			}
			if wantsDashboard(c, o) {
				return watchOnDashboard(c, o, w)
			}
			dir, err := os.Getwd()
			if err == nil {
				dir, err = filepath.EvalSymlinks(dir)
			}
			if err != nil {
				return err
			}
			log := &render.WatchLog{Log: render.Log{Out: stdout(c), Progress: stderr(c)}, Problems: c.Bool("plain"), Dir: dir}
			o.Events = func(e bugbot.Event) {
				noteWork(e)
				if c.Bool("json") {
					_ = render.JSON(c.App.Writer, e) // the state still has it all
				} else {
					log.Event(e)
				}
			}
			ctx, quit := context.WithCancel(c.Context)
			defer quit()
			if restore, ok := keys.Single(c.App.Reader); ok {
				defer restore()
				nothingToLose.Store(false)
				log.Progress.Line(render.Dim.Of("Keys: f full review, t tests, q quit"))
				w.Requests = watchKeys(c.App.Reader, quit)
			}
			return cmp.Or(bugbot.Watch(ctx, o, w), c.Err())
		},
	}
}

// watchFlags are those of a watcher, wherever it runs.
func watchFlags() []cli.Flag {
	unused := []string{"range", "branch", "staged", "ci", "max-sessions", "record", "dry-run", "allow-empty"}
	shared := slices.DeleteFunc(flags(scopeFlags(), agentFlags(), verdictFlags()), func(f cli.Flag) bool {
		return slices.Contains(unused, f.Names()[0])
	})
	return append(shared,
		valueFlag(forAgent, "max-sessions", "run at most `N` sessions an hour (default: 30)"),
		valueFlag(forReview, "quiet-period", "start sessions after `TIME` without a save (default: 5s)"),
		switchFlag(forReview, "full", "do a full review and run the tests, not only a recheck"),
		switchFlag(forFiles, "poll", "look for changes every second, as a network file system needs"),
	)
}

func watchOptions(c *cli.Context) (bugbot.Options, bugbot.WatchOptions, error) {
	o, err := agentOptions(c)
	w := bugbot.WatchOptions{Poll: c.Bool("poll"), Full: c.Bool("full")}
	return o, w, cmp.Or(err, number(c, "max-sessions", &w.SessionsPerHour), duration(c, "quiet-period", &w.QuietPeriod))
}

// watchKeys turns key presses into requests.
func watchKeys(in io.Reader, quit func()) <-chan bugbot.Request {
	requests := make(chan bugbot.Request)
	go func() {
		for key := make([]byte, 16); ; {
			n, err := in.Read(key)
			if err != nil {
				return
			}
			switch string(key[:n]) { // more than one at once is a paste or an escape code
			case "f", "f\r\n":
				requests <- bugbot.RequestFull
			case "t", "t\r\n":
				requests <- bugbot.RequestTests
			case "q", "q\r\n":
				quit()
			}
		}
	}()
	return requests
}
