package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/service/patrol"
	"github.com/bugbot/bugbot/internal/service/worker"
)

func workerCommand() *cli.Command {
	return &cli.Command{
		Name: "worker", Usage: "serve one-shot patrol scans on a Unix socket",
		Description: `It speaks version 1 of the Brokk Town worker protocol, over HTTP. Each request
names its repository and its ACP agent. Only you can use the socket.

Example:
  bugbot worker --socket "$XDG_RUNTIME_DIR/bugbot.sock"`,
		Flags: flags(
			[]cli.Flag{valueFlag("", "socket", "listen on the Unix socket `PATH`"), scanBudgetFlag()},
			only(agentFlags(), "jobs", "timeout", "no-prepass"),
		),
		Action: serveWorker,
	}
}

func serveWorker(c *cli.Context) error {
	if c.String("socket") == "" {
		return fault.New("the worker needs a socket", "Add --socket PATH.")
	}
	user, err := ownConfig()
	if err != nil {
		return err
	}
	o := bugbot.Options{Jobs: user.Jobs, MaxSessions: user.MaxSessions, Timeout: user.Timeout, NoPrepass: c.Bool("no-prepass")}
	if err := cmp.Or(number(c, "jobs", &o.Jobs), number(c, "max-sessions", &o.MaxSessions), duration(c, "timeout", &o.Timeout)); err != nil {
		return err
	}
	socket, err := worker.Listen(c.String("socket"))
	if err != nil {
		return err
	}
	stderr(c).Textf("listening on %s", c.String("socket"))
	return socket.Serve(c.Context, currentVersion(), patrol.Settings{Scan: o, Publish: bugbot.PublishOptions{Verify: user.VerifyCommand}})
}
