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
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/state"
)

const keptBackups = 10

// Dismiss closes a finding, given by id or address, until its own lines change.
// Like [Resolve] and [Reopen], it works while a run holds the state.
func Dismiss(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	if strings.TrimSpace(reason) == "" {
		return nil, fault.New("a dismissal needs a reason", "Add --reason TEXT.")
	}
	return decide(ctx, o, ref, state.CallDismissed, reason)
}

// Resolve records that a person found the bug gone. It reopens if the buggy code comes back.
func Resolve(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	return decide(ctx, o, ref, state.CallGone, reason)
}

// Reopen takes back whatever closed a finding.
func Reopen(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	return decide(ctx, o, ref, state.CallReopened, reason)
}

func decide(ctx context.Context, o Options, ref string, call state.Call, reason string) (decided *state.Finding, err error) {
	o.CI = false
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	_, view, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	err = state.Amend(p.statePath, func(s *state.State) (*state.Finding, error) {
		stored, underWay := s.Lookup(ref), s.Gates.Unfinished
		p.follow(s.LastRun)
		ps, err := p.sync(s, view)
		if err != nil {
			return nil, err
		}
		if decided, err = s.Find(ref); err != nil {
			if decided = stored; stored == nil { // else it is the address from before the code moved
				return nil, err
			}
		}
		if err := decidable(decided, call); err != nil {
			return nil, err
		}
		ps.tracker.Decide(decided, state.Decision{By: state.ByPerson, Call: call, Reason: text.Stored(strings.TrimSpace(reason), "")})
		g := ps.gates(s)
		if underWay == runUnderWay {
			g.Unfinished = underWay
		}
		s.SetGates(g)
		return decided, nil
	})
	return decided, err
}

func decidable(f *state.Finding, call state.Call) error {
	switch {
	case f.Status == state.Rejected:
		return fault.Causef("%s was rejected, as it fits no file", f.ID).
			Remedyf("It counts for nothing, so there is nothing to decide.")
	case f.Absent:
		return fault.Causef("the code of %s is not in this tree, so it does not count here", f.ID).
			Remedyf("To decide on it, check out the code that has %s.", f.Key())
	case call == state.CallReopened && f.Status == state.Open:
		return fmt.Errorf("%s is open already", f.ID)
	case call == state.CallGone && f.Status == state.Dismissed:
		return fault.Causef("%s is dismissed", f.ID).Remedyf("Run `bugbot state reopen %s` first.", f.ID)
	}
	return nil
}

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
