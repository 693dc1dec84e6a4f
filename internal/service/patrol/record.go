package patrol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

const (
	recordVersion = 1
	recordFile    = "patrol.json"
)

// A Stage is what a patrol is doing.
type Stage string

// The stages.
const (
	Stopped    Stage = "stopped"
	Fetching   Stage = "fetching"
	Scanning   Stage = "scanning"
	Publishing Stage = "publishing"
	Waiting    Stage = "waiting"  // for the next scan
	Retrying   Stage = "retrying" // waiting, after a failure
	Blocked    Stage = "blocked"  // the commit's attempts are used up
)

// A Record is what a patrol remembers, apart from its findings.
type Record struct {
	Version   int       `json:"version"`
	Remote    string    `json:"remote"`
	Branch    string    `json:"branch"`
	Commit    string    `json:"commit"`
	Stage     Stage     `json:"stage"`
	Attempts  int       `json:"attempts"` // on Commit since its last good scan; one counts from its start, so a crash uses it too
	Error     string    `json:"error,omitzero"`
	Next      time.Time `json:"next_scan,omitzero"`
	Scans     int       `json:"scans"`
	LastScan  time.Time `json:"last_scan,omitzero"` // when the last good one ended
	Exhausted bool      `json:"exhausted"`          // no angle is left for any file of Commit
}

// A Status is the current state of a patrol.
type Status struct {
	Record
	Running      bool                            `json:"running"`
	MaxAttempts  int                             `json:"max_attempts"`
	Findings     map[state.Status]int            `json:"findings"`
	Publications map[state.PublicationStatus]int `json:"publications"`
	Spend        state.Spend                     `json:"spend"`
	StateFile    string                          `json:"state_file"`
	Clone        string                          `json:"clone"`
}

func (s *Checkout) recordFile() string { return filepath.Join(filepath.Dir(s.StateFile), recordFile) }

func (s *Checkout) load() (Record, error) {
	r := Record{Version: recordVersion, Stage: Stopped}
	data, err := os.ReadFile(s.recordFile())
	if err == nil {
		r = Record{}
		err = json.Unmarshal(data, &r)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case r.Version > recordVersion:
		return r, fault.Causef("%s was written by a newer bugbot", s.recordFile()).
			Remedyf("Update bugbot. The file is untouched.")
	case err != nil || r.Version < 1:
		return r, fault.Causef("%s is damaged or cannot be read", s.recordFile()).
			Remedyf("Remove it: it holds only the schedule, and no finding.")
	}
	r.Remote, r.Branch = s.remote.name, s.Branch
	return r, nil
}

// amend changes the record under a lock, so that a retry and a running patrol do not overwrite each other's changes.
func (s *Checkout) amend(change func(*Record)) (Record, error) {
	l, err := await(context.Background(), s.recordFile()+".lock")
	if err != nil {
		return Record{}, err
	}
	defer l.Close()
	r, err := s.load()
	if err != nil {
		return r, err
	}
	change(&r)
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = atomicwriter.WriteFile(s.recordFile(), append(data, '\n'), 0o600)
	}
	if err != nil {
		return r, fmt.Errorf("save the patrol's state: %w", err)
	}
	return r, nil
}

// Status takes no lock, and so works while the patrol runs.
func (s *Checkout) Status() (Status, error) {
	r, err := s.load()
	if err != nil {
		return Status{}, err
	}
	found, err := state.Load(s.StateFile)
	if err != nil {
		return Status{}, err
	}
	st := Status{
		Record: r, Running: s.running(), MaxAttempts: MaxAttempts, Findings: map[state.Status]int{}, Publications: found.Publications(),
		Spend: found.Spent(), StateFile: s.StateFile, Clone: s.Clone,
	}
	if !st.Running {
		st.Stage, st.Next = Stopped, time.Time{}
		if r.Attempts >= MaxAttempts {
			st.Stage = Blocked
		}
	}
	for _, f := range found.Findings {
		if !f.Absent {
			st.Findings[f.Status]++
		}
	}
	return st, nil
}

// Scanned returns an error unless the checkout has been scanned.
func (s *Checkout) Scanned() error {
	r, err := s.load()
	if err == nil && r.Commit == "" {
		err = fault.Causef("branch %s of %s has not been patrolled", s.Branch, s.remote.name).
			Remedyf("Run `bugbot patrol` first, or give the --branch and --config that it was given.")
	}
	return err
}

// Retry gives a failed commit its attempts again, and has a waiting patrol scan it now.
// It reports whether there was a failure.
func (s *Checkout) Retry() (failed bool, err error) {
	if err := s.Scanned(); err != nil {
		return false, err
	}
	_, err = s.amend(func(r *Record) {
		underWay := s.running() && (r.Stage == Scanning || r.Stage == Publishing)
		failed = r.Error != "" || r.Attempts > 0 && !underWay
		if !failed {
			return
		}
		r.Attempts, r.Next = 0, time.Time{}
		if underWay {
			r.Attempts = 1
		}
	})
	return failed, err
}
