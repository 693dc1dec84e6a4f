//go:build unix

package dashboard

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether this process may read the terminal. A background job that tried would be stopped.
func inForeground(terminal *os.File) bool {
	front, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && front == own
}
