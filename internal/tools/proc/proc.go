// Package proc runs child processes so that nothing they start is left behind.
//
// Each child leads a process group (a job object on Windows), which is killed when
// the child exits, when its time is up, when the context ends and when this program
// dies, even by SIGKILL. On Linux, descendants that left the group are killed too,
// as long as they are still the child's: only a daemon that orphans itself escapes.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// ErrTimeout is wrapped by the error of a command that outran its Timeout.
var ErrTimeout = errors.New("timed out")

// grace is how long a child has to clean up between being asked to stop and being killed.
// It leaves time to save and exit within a second of Ctrl-C.
const grace = 600 * time.Millisecond

// A Cmd is a program to run. No shell is involved.
type Cmd struct {
	Argv           []string
	Dir            string
	Env            []string      // nil for Environ()
	Stdin          io.Reader     // the child need not read it
	Stdout, Stderr io.Writer     // nil to discard; they may be the same writer
	Timeout        time.Duration // 0 leaves the limit to the context
}

// Run runs c and returns its exit status, which is 128 plus the signal's number if
// a signal ended it. A non-zero status is no error. Run fails, with status -1, when
// c cannot start, when it times out ([ErrTimeout]), when ctx ends, and when one of
// its writers fails, which also stops it. The writers are not used after Run returns.
func Run(ctx context.Context, c Cmd) (exit int, err error) {
	if len(c.Argv) == 0 {
		return -1, errors.New("the command is empty")
	}
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	cmd := c.command()
	out := outputs{fail: stop}
	var g *group
	prepare()
	ran, err := confinementOf(ctx).Start(cmd, func() (err error) {
		g, err = launch(cmd, c, &out)
		return err
	})
	if err != nil {
		return -1, errors.Join(fmt.Errorf("start %s: %w", c.Argv[0], err), out.finish())
	}
	if c.Timeout > 0 {
		timer := time.AfterFunc(c.Timeout, func() {
			stop(fmt.Errorf("%s %w after %s", filepath.Base(c.Argv[0]), ErrTimeout, c.Timeout))
		})
		defer timer.Stop()
	}

	err = wait(running, cmd, g)
	err = cmp.Or(err, out.finish(), ran())
	switch {
	case err == nil:
		return status(cmd.ProcessState), nil
	case ctx.Err() != nil:
		return -1, ctx.Err()
	default:
		return -1, err
	}
}

func (c Cmd) command() *exec.Cmd {
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	if c.Env == nil {
		cmd.Env = Environ()
	}
	if filepath.IsAbs(c.Dir) {
		cmd.Env = append(slices.Clip(cmd.Env), "PWD="+c.Dir)
	}
	return cmd
}

// launch connects the streams of c to cmd and starts it.
func launch(cmd *exec.Cmd, c Cmd, out *outputs) (*group, error) {
	defer out.handOver()
	if err := out.connect(cmd, c.Stdout, c.Stderr); err != nil {
		return nil, err
	}
	if c.Stdin == nil {
		return start(cmd)
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	g, err := start(cmd)
	if err == nil {
		go func() {
			_, _ = io.Copy(stdin, c.Stdin) // a child may leave its input unread
			stdin.Close()
		}()
	}
	return g, err
}

// wait returns when the child and its group are gone, with the cause if ctx stopped them.
func wait(ctx context.Context, cmd *exec.Cmd, g *group) error {
	exited := make(chan struct{})
	var waitErr error
	go func() {
		waitErr = cmd.Wait()
		close(exited)
	}()
	select {
	case <-exited:
		g.kill()
		if cmd.ProcessState == nil {
			return waitErr
		}
		return nil
	case <-ctx.Done():
	}
	g.terminate()
	select {
	case <-exited:
	case <-time.After(grace):
	}
	g.kill()
	<-exited
	return context.Cause(ctx)
}
