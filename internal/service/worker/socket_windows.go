package worker

import (
	"net"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

// listen leaves access to the folder's own list, as Windows has no file modes.
func listen(path string) (net.Listener, error) { return net.Listen("unix", path) }
