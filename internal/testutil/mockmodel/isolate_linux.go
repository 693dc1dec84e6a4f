package mockmodel

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// insideVariable marks the test binary that runs in the namespace. A machine with
// no network still gets a namespace, as other services may listen on its loopback.
const insideVariable = "BUGBOT_TEST_ISOLATED"

// Isolate starts the test binary afresh in a network namespace that has only
// loopback, and returns there. Call it first in TestMain. It exits if it cannot.
func Isolate() {
	enter := reexecute
	if os.Getenv(insideVariable) != "" {
		enter = raiseLoopback
	}
	if err := enter(); err != nil {
		fmt.Fprintln(os.Stderr, "mockmodel: enter a network namespace:", err)
		os.Exit(1)
	}
}

func reexecute() error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	argv := []string{"unshare", "--net"}
	if os.Geteuid() != 0 {
		argv = append(argv, "--map-root-user")
	}
	return syscall.Exec(unshare, append(argv, os.Args...), append(os.Environ(), insideVariable+"=1"))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
