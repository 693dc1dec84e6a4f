//go:build unix

package worker

import (
	"net"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

// listen sets the mode through the umask, since a chmod would leave a moment in which anyone
// could connect. The umask is the whole process's: call it before other work begins.
func listen(path string) (net.Listener, error) {
	defer syscall.Umask(syscall.Umask(0o177))
	return net.Listen("unix", path)
}
