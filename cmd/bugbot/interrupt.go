package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bugbot/bugbot/bugbot"
)

// patience is how long an interrupted command that has nothing to lose may take to end by itself.
const patience = 500 * time.Millisecond

// readers are the commands that begin by reading the code and the state, which looks for no signal.
// What they write before their first event is one atomic save, or a patch that is journalled.
var readers = []string{"run", "review", "hunt", "prove", "fix", "watch", "check", "state", "report"}

// nothingToLose is set while the program has no session to save, no child to stop and no terminal to give back.
var nothingToLose atomic.Bool

// interruptible returns a context that ends on a signal. A second signal ends the program at once.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		stop()
		if time.Sleep(patience); nothingToLose.Load() {
			os.Exit(int(exitInterrupted))
		}
	})
	return ctx
}

// beginCommand notes which command the program runs.
func beginCommand(name string) { nothingToLose.Store(slices.Contains(readers, name)) }

// noteWork makes an interruption wait for the command, once an event shows that it is past reading.
func noteWork(e bugbot.Event) {
	if e.Kind != bugbot.Noted {
		nothingToLose.Store(false)
	}
}
