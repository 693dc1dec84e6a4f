package bugbot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/state"
)

const keptBackups = 10

// Reset removes the state file, even a damaged one, and returns where a copy of it is kept.
// That is "" if there was no state.
func Reset(ctx context.Context, o Options) (backup string, err error) {
	path, err := o.locate(ctx)
	if err != nil {
		return "", err
	}
	unlock, err := state.Lock(path)
	if err != nil {
		return "", err
	}
	defer unlock()
	return setAside(path)
}

// checkState refuses a file that was never a state, however damaged: a slip in --state must not remove it.
func checkState(f *os.File) error {
	head := make([]byte, 4<<10)
	n, _ := f.ReadAt(head, 0) // a short file ends in EOF
	head = head[:n]
	if n == 0 || filepath.Base(f.Name()) == state.FileName || bytes.Contains(head, []byte(`"version"`)) && stateMember.Match(head) {
		return nil
	}
	return fault.Causef("%s is no state file of bugbot's, so it is left alone", f.Name()).
		Remedyf("Check the value of --state.")
}

var stateMember = regexp.MustCompile(`"(verdict|findings)"\s*:`)

// setAside moves a state file into the user's own folder, which keeps the last few.
func setAside(path string) (backup string, err error) {
	from, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("keep a copy of the state: %w", err)
	}
	defer from.Close()
	if err := checkState(from); err != nil {
		return "", err
	}
	dir, err := userdirs.State("backups", userdirs.Key(path))
	if err != nil {
		return "", err
	}
	to, err := os.CreateTemp(dir, time.Now().UTC().Format("20060102-150405-")+"*.json")
	if err == nil {
		_, err = to.ReadFrom(from)
		if err = errors.Join(err, to.Sync(), to.Close(), from.Close()); err != nil {
			_ = os.Remove(to.Name())
		}
	}
	if err != nil {
		return "", fmt.Errorf("keep a copy of the state: %w", err)
	}
	entries, _ := os.ReadDir(dir)
	for _, old := range entries[:max(0, len(entries)-keptBackups)] {
		if name := filepath.Join(dir, old.Name()); name != to.Name() {
			_ = os.Remove(name)
		}
	}
	return to.Name(), os.Remove(path)
}
