package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// The versions of Landlock that first control these.
const (
	abiTruncate = 3
	abiTCP      = 4
	abiScopes   = 6
	abiUDP      = 10
)

const (
	reading   = ll.AccessFSExecute | ll.AccessFSReadFile
	onFiles   = reading | ll.AccessFSWriteFile | ll.AccessFSTruncate
	allAccess = ll.AccessFSTruncate<<1 - 1
)

func hasLandlock(strict bool) bool {
	abi, err := ll.LandlockGetABIVersion()
	return err == nil && (abi >= abiTCP || abi >= abiTruncate && !strict)
}

type landlock struct {
	*Sandbox
	writable []string
}

// Landlock returns the confinement in which only these folders, and the shared temporary ones, can be written.
func (s *Sandbox) Landlock(writable ...string) proc.Confinement {
	home, _ := os.UserHomeDir()
	kept := append(s.Private(), s.root, paths.Resolve(home))
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		if !slices.ContainsFunc(kept, func(file string) bool { return paths.Under(file, dir) }) {
			writable = append(writable, dir)
		}
	}
	return landlock{s, writable}
}

// Start starts the child from a thread that is restricted first, and that ends with its goroutine.
func (l landlock) Start(_ *exec.Cmd, start func() error) (ran func() error, err error) {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // the main thread never ends, so hold it while another is taken
			defer runtime.UnlockOSThread()
			_, err := l.Start(nil, start)
			done <- err
		} else if err := l.restrictThread(); err != nil {
			done <- fmt.Errorf("confine it with Landlock: %w", err)
		} else {
			done <- start()
		}
	}()
	return func() error { return nil }, <-done
}

func (l landlock) restrictThread() error {
	abi, _ := ll.LandlockGetABIVersion()
	handled := ll.RulesetAttr{HandledAccessFS: allAccess}
	if abi >= abiScopes {
		handled.Scoped = ll.ScopeSignal
	}
	if l.Mode == Strict {
		handled.HandledAccessNet = ll.AccessNetBindTCP | ll.AccessNetConnectTCP
		if abi >= abiUDP {
			handled.HandledAccessNet |= ll.AccessNetBindUDP | ll.AccessNetConnectSendUDP
		}
	}
	rules, err := ll.LandlockCreateRuleset(&handled, 0)
	if err != nil {
		return err
	}
	defer unix.Close(rules)

	allow(rules, "/", ll.AccessFSReadDir)
	allowReading(rules, "/", l.Private())
	for _, device := range []string{"null", "zero", "full", "tty", "ptmx", "pts"} {
		allow(rules, "/dev/"+device, onFiles)
	}
	for _, dir := range l.writable {
		allow(rules, dir, allAccess)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(rules, 0)
}

// allowReading allows all under a path but what is private. Landlock can only allow, so that takes a rule for each neighbour.
func allowReading(rules int, path string, private []string) {
	switch {
	case slices.Contains(private, path):
	case path == "/" || slices.ContainsFunc(private, func(file string) bool { return paths.Under(file, path) }):
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 { // what a link leads to has its own rule
				allowReading(rules, filepath.Join(path, entry.Name()), private)
			}
		}
	default:
		allow(rules, path, reading)
	}
}

// allow adds a rule. A path for which that fails stays denied.
func allow(rules int, path string, access uint64) {
	if fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
		_ = ll.LandlockAddPathBeneathRule(rules, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0)
		_ = unix.Close(fd)
	}
}
