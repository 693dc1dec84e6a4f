// Package proof believes a fix only on what it ran: FAIL before, PASS after, FAIL again without it.
//
// Sessions write tests and fixes side by side, each in a copy that has no link to
// the user's tree. What they changed is taken from the copy, checked against the
// rules, and then run here, one command at a time, in a scratch copy that holds
// the snapshot and every fix accepted so far: the code that the patch will be applied to.
package proof

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/tools/testrun"
	"github.com/bugbot/bugbot/state"
)

// An Env proves fixes on one snapshot. It is safe for concurrent use.
type Env struct {
	Repo     *workspace.Repo
	Snapshot *workspace.Snapshot
	Pool     *session.Pool
	Settings config.Repo
	Suite    regress.Suite
	Paths    []string // if any, a fix may change only these

	running  sync.Mutex // held while a command runs in the scratch copy
	copy     *scratch.Copy
	baseline []testrun.Result   // of each command of the suite, on the snapshot with the accepted fixes
	proven   []state.Regression // the tests of the accepted fixes

	mu       sync.Mutex
	accepted patch.Patch
	drafts   []*workspace.Copy // idle
}

// A Refusal says why a try proved nothing.
type Refusal struct {
	Outcome state.Outcome
	Reason  string
	Runs    []state.ProofRun

	SoundProof bool // only the fix is at fault, so another can be tried against the same test
	Passes     bool // the code seems to be free of the bug as it is
}

func (r *Refusal) Error() string { return r.Reason }

func blocked(format string, args ...any) *Refusal {
	return &Refusal{Outcome: state.Blocked, Reason: fmt.Sprintf(format, args...)}
}

// Open makes the scratch copy and runs the project's tests there, so that failures
// that are already there are not blamed on a fix. It returns their names. If the
// tests cannot run at all, the error is a [*scratch.SetupError].
func (e *Env) Open(ctx context.Context) (failing []string, err error) {
	if e.copy, err = scratch.Open(ctx, e.Repo, e.Snapshot, e.Settings); err != nil {
		return nil, err
	}
	for _, c := range e.Suite.Commands {
		r, err := e.run(ctx, nil, c, false)
		if err != nil {
			return nil, err
		}
		if r.Status == testrun.TimedOut || r.Status == testrun.Broken && len(named(r, testrun.Passed)) == 0 {
			return nil, &scratch.SetupError{Reason: fmt.Sprintf("`%s` does not run in a copy of the code: %s", c, r.Reason)}
		}
		e.baseline, failing = append(e.baseline, r), append(failing, named(r, testrun.Failed)...)
	}
	return failing, nil
}

// Close removes the copies.
func (e *Env) Close() {
	if e.copy != nil {
		_ = e.copy.Close() // what is left is removed by a later run
	}
	for _, d := range e.drafts {
		_ = d.Close()
	}
}

// Accepted returns all the fixes accepted so far, as one patch to the snapshot.
func (e *Env) Accepted() patch.Patch {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.accepted
}

// Reader returns the files of the snapshot as a patch leaves them.
func (e *Env) Reader(over patch.Patch) func(string) (patch.Content, error) {
	return func(path string) (patch.Content, error) {
		if f, ok := over.Lookup(path); ok {
			return f.New, nil
		}
		data, err := e.Snapshot.Bytes(path)
		if errors.Is(err, fs.ErrNotExist) {
			return patch.Content{}, nil
		}
		return patch.Content{Exists: true, Data: data}, err
	}
}

// run runs a command on the snapshot with a patch, and with nothing left of earlier runs.
func (e *Env) run(ctx context.Context, over patch.Patch, c testrun.Command, strict bool) (testrun.Result, error) {
	if err := e.copy.Reset(ctx, e.Snapshot); err != nil {
		return testrun.Result{}, err
	}
	if err := over.Write(e.copy.Dir); err != nil {
		return testrun.Result{}, err
	}
	return testrun.Run(ctx, e.copy.Dir, c, testrun.Options{Timeout: e.Settings.TestTimeout, Env: e.copy.Env, Strict: strict})
}

func named(r testrun.Result, status testrun.Status) (names []string) {
	for _, t := range r.Tests {
		if t.Status == status {
			names = append(names, t.Name)
		}
	}
	return names
}
