package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	linger  = 200 * time.Millisecond // how long an escaped daemon may hold a pipe open
	maxPipe = 1 << 20                // the most that a pipe holds
)

// outputs copies a child's output through pipes of its own. With the pipes of os/exec,
// Wait would not report the child's exit while a grandchild keeps them open.
type outputs struct {
	fail             func(error) // stops the child
	readers, writers []*os.File
	copies           errgroup.Group
}

func (o *outputs) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	if cmd.Stdout, err = o.pipe(stdout); err != nil {
		return err
	}
	if reflect.ValueOf(stdout).Comparable() && stdout == stderr {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = o.pipe(stderr)
	return err
}

func (o *outputs) pipe(to io.Writer) (io.Writer, error) {
	if to == nil {
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.readers, o.writers = append(o.readers, r), append(o.writers, w)
	o.copies.Go(func() error {
		defer r.Close()
		err := drain(to, r)
		if err != nil {
			o.fail(err)
		}
		return err
	})
	return w, nil
}

// handOver leaves the write ends to the child alone.
func (o *outputs) handOver() {
	for _, w := range o.writers {
		w.Close()
	}
}

// finish waits until all that the dead child wrote has been copied.
func (o *outputs) finish() error {
	for _, r := range o.readers {
		if errors.Is(r.SetReadDeadline(time.Now().Add(linger)), os.ErrNoDeadline) {
			time.AfterFunc(grace, func() { r.Close() })
		}
	}
	return o.copies.Wait()
}

func drain(to io.Writer, r *os.File) error {
	_, err := io.Copy(to, struct{ io.Reader }{r}) // File.WriteTo would wrap the writer's error
	switch {
	case errors.Is(err, os.ErrClosed):
		return nil
	case !errors.Is(err, os.ErrDeadlineExceeded):
		return err
	}
	// A slow writer may have used up the time, so take what the pipe still holds.
	_ = r.SetReadDeadline(time.Now().Add(linger))
	rest := make([]byte, maxPipe)
	n, _ := r.Read(rest)
	_, err = to.Write(rest[:n])
	return err
}
