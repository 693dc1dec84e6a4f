// Package proof believes a fix only on what it ran: FAIL before, PASS after, FAIL again without it.
//
// Sessions write tests and fixes side by side, each in a copy that has no link to
// the user's tree. What they changed is taken from the copy, checked against the
// rules, and then run here, one command at a time, in a confined place that holds
// the snapshot and every fix accepted so far: the code that the patch will be applied to.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/config"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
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
	Sandbox  *sandbox.Sandbox
	PassEnv  []string
	Paths    []string // if any, a fix may change only these

	running   sync.Mutex // held while a command runs in the place
	place     *scratch.Place
	alone     bool               // see OpenAlone
	rewritten []scratch.Change   // by the project's own tests
	baseline  []testrun.Result   // of each command of the suite, on the snapshot with the accepted fixes
	proven    []state.Regression // the tests of the accepted fixes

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
	GaveUp     bool // the session wrote no test, and said why
	Passes     bool // the code seems to be free of the bug as it is
}

func (r *Refusal) Error() string { return r.Reason }

func blocked(format string, args ...any) *Refusal {
	return &Refusal{Outcome: state.Blocked, Reason: fmt.Sprintf(format, args...)}
}

// Close removes the copies.
func (e *Env) Close() {
	if e.place != nil {
		e.place.Close()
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

// run runs a regression test on the snapshot with a patch, and with nothing left of earlier runs.
// The user will run that test with no sandbox, so if it harms the project's files the error is a [*Refusal].
func (e *Env) run(ctx context.Context, over patch.Patch, t state.Regression) (r testrun.Result, err error) {
	if unbuilt, err := e.reset(ctx, over); unbuilt != nil || err != nil {
		return *cmp.Or(unbuilt, &r), err
	}
	if r, err = e.place.Run(ctx, command(t), true); err != nil {
		return r, err
	}
	if r.ExitOnly && len(r.Tests) > 0 { // a proof is judged by its own test
		r.Status = testrun.Passed
	}
	changes, err := e.place.Changes()
	for _, c := range changes {
		if !slices.Contains(e.rewritten, c) {
			verb := map[bool]string{true: "deletes", false: "changes"}[c.Deleted]
			return r, blocked("the test %s %s, and would do so in your tree; it must write to a temporary folder", verb, text.Line(c.Path))
		}
	}
	return r, err
}

// reset prepares the place for some code. If the set-up commands fail on it, that is the result of any test there.
func (e *Env) reset(ctx context.Context, over patch.Patch) (unbuilt *testrun.Result, err error) {
	err = e.place.Reset(ctx, over)
	if broken, ok := errors.AsType[*scratch.SetupError](err); ok {
		reason, output, _ := strings.Cut(broken.Reason, "\n")
		return &testrun.Result{Status: testrun.Broken, Exit: -1, Reason: reason, Output: output}, nil
	}
	return nil, err
}

func named(r testrun.Result, status testrun.Status) (names []string) {
	for _, t := range r.Tests {
		if t.Status == status {
			names = append(names, t.Name)
		}
	}
	return names
}
