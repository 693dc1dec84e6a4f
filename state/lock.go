package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
)

// ErrLocked is wrapped by the error of [Lock] when another run has the state file.
var ErrLocked = errors.New("in use by another run")

const (
	writePoll      = 2 * time.Millisecond
	writePatience  = time.Minute
	orphanPatience = 2 * time.Second
)

// Lock claims a state file for one run. It does not keep out [Update] or any reader.
// The system drops the lock when the process ends, however it ends.
func Lock(path string) (unlock func(), err error) {
	name, err := lockFile(path, "run")
	if err != nil {
		return nil, err
	}
	lock := flock.New(name)
	locked, err := lock.TryLock()
	// A child that a killed run was just starting shares its lock until the child's program is loaded.
	for end := time.Now().Add(orphanPatience); !locked && err == nil && !holderLives(name) && time.Now().Before(end); {
		time.Sleep(writePoll)
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !locked {
		holder, _ := os.ReadFile(name + ".holder")
		return nil, fault.Causef("%s is %w%s", filepath.Base(path), ErrLocked, strings.TrimRight(string(holder), "\n")).
			Remedyf("Wait for that run to finish, or stop it and run this command again.")
	}
	// The note only makes the error above more helpful.
	_ = os.WriteFile(name+".holder", fmt.Appendf(nil, " (pid %d, since %s)\n", os.Getpid(), time.Now().Format("15:04")), 0o600)
	removeLeftovers(path)
	return func() { _ = lock.Unlock() }, nil
}

func holderLives(name string) bool {
	note, _ := os.ReadFile(name + ".holder")
	var pid int
	if _, err := fmt.Sscanf(string(note), " (pid %d,", &pid); err != nil {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // nothing depends on it
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// removeLeftovers removes the temporary files of saves that were cut short.
func removeLeftovers(path string) {
	unlock, err := lockWrites(path)
	if err != nil {
		return
	}
	defer unlock()
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		if n, ok := strings.CutPrefix(e.Name(), ".tmp-"+filepath.Base(path)); ok && n != "" && strings.Trim(n, "0123456789") == "" {
			_ = os.Remove(filepath.Join(filepath.Dir(path), e.Name()))
		}
	}
}

// lockWrites waits until no other process is between reading the file and saving it.
func lockWrites(path string) (unlock func(), err error) {
	name, err := lockFile(path, "write")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), writePatience)
	defer cancel()
	lock := flock.New(name)
	if _, err := lock.TryLockContext(ctx, writePoll); err != nil {
		return nil, fault.Causef("wait to write %s: %w", path, err).
			Remedyf("Another bugbot seems stuck or suspended. Resume or stop it.")
	}
	return func() { _ = lock.Unlock() }, nil
}

// lockFile lies outside the repository, so that a run leaves nothing there but the state.
func lockFile(path, kind string) (string, error) {
	dir, err := userdirs.State("locks")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, userdirs.Key(canonical(path))+"."+kind), nil
}

// canonical gives every spelling of a path one name. A link in the last place is
// not followed: a repository could point it at any file of the user's.
func canonical(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return paths.ResolveFolder(path)
}
