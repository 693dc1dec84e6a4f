// Bugbot hunts bugs with coding agents until the code is demonstrably clean.
//
// This package only turns a command line into calls of package bugbot, and their
// results into output and an exit status. Run "bugbot help" for the commands.
package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// An exit is a status that needs no further message.
type exit int

const (
	exitOK          exit = 0
	exitNotClean    exit = 1
	exitUsage       exit = 2
	exitIncomplete  exit = 3
	exitInterrupted exit = 130
)

const exitHelp = `Exit status:
     0  ALL_CLEAN, or success for a command that gives no verdict
     1  NOT_CLEAN: a blocker, a finding that waits for a person, or a failing test
     2  wrong usage, bad config, unreadable state, or another run holds the lock
     3  INCOMPLETE: a cap, a failed or missing agent, unreviewed code, or tests that could not run
   130  interrupted; what was finished is saved`

func (e exit) Error() string { return "exit status" }

// streams are the program's standard files.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx := interruptible()
	s := streams{os.Stdin, os.Stdout, os.Stderr}
	os.Exit(int(status(ctx, execute(ctx, os.Args[1:], s), s)))
}

// status prints an error and returns the exit status for it.
func status(ctx context.Context, err error, s streams) exit {
	if err == nil {
		return exitOK
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if e, ok := errors.AsType[exit](err); ok {
		return e
	}
	render.NewPrinter(s.err, true).Textf("bugbot: %v", err)
	return exitUsage
}

// verdict returns the error that stands for a result's exit status.
func verdict(r *bugbot.Result) error {
	switch {
	case r.Passed:
		return nil
	case r.Verdict == state.NotClean:
		return exitNotClean
	}
	return exitIncomplete
}
