package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

// A Socket is a Unix socket that only its owner can use.
type Socket struct {
	listener net.Listener
	lock     *flock.Flock
}

// Listen makes the socket at path. It replaces one that nothing listens on, and no other file.
func Listen(path string) (_ *Socket, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil, fault.Causef("make the socket: %w", err).Remedyf("Create its folder first.")
	}
	locks, err := userdirs.State("locks")
	if err != nil {
		return nil, err
	}
	// Without the lock, two workers could both find a socket stale, and one remove the other's.
	s := &Socket{lock: flock.New(filepath.Join(locks, userdirs.Key(filepath.Join(dir, filepath.Base(path)))+".socket"))}
	held, err := s.lock.TryLock()
	switch {
	case err != nil:
		return nil, fmt.Errorf("lock the socket: %w", err)
	case !held:
		return nil, inUse(path)
	}
	err = removeStale(path)
	if err == nil {
		if s.listener, err = listen(path); err != nil {
			err = fault.Causef("make the socket: %w", err).
				Remedyf("Choose a path of under 100 bytes, in a folder that you can write to.")
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("make the socket: %w", err)
	case info.Mode().Type() != fs.ModeSocket:
		return fault.Causef("%s exists and is no socket", path).Remedyf("Remove it, or choose another path.")
	}
	conn, err := net.DialTimeout("unix", path, 5*time.Second)
	if errors.Is(err, errRefused) {
		return os.Remove(path)
	}
	if err == nil {
		conn.Close()
	}
	return inUse(path)
}

func inUse(path string) error {
	return fault.Causef("another program listens on %s", path).Remedyf("Stop it, or choose another path.")
}
