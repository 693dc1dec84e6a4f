// Package fix has each finding proven by a test and then fixed, and applies the fixes that hold to the user's tree.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/stage"
	"github.com/bugbot/bugbot/internal/stage/fix/proof"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
	"github.com/bugbot/bugbot/state"
)

// SessionsPerFix is a prover and a fixer.
const SessionsPerFix = 2

// Config is what a fixer works with. Its functions are never nil.
type Config struct {
	Store    *state.Store
	Pool     *session.Pool
	Patches  *patch.Store
	Observer stage.Observer

	View    func() *scope.View                         // the code as it is now
	Refresh func(context.Context) (*scope.View, error) // takes a new look, after a fix is applied

	MaxFixes     int  // findings to take up
	PatchOnly    bool // leave the tree alone
	Vote         bool // voters say whether another fix has removed a bug
	IgnoreTries  bool // a person chose the findings, so earlier tries do not count
	OnlyBlockers bool // pass over a finding that has stopped blocking

	Stepped func(f *state.Finding, message string)
	Ended   func(*state.Finding, Result) // the finding may be nil
}

// A Result is how the work on one finding ended.
type Result struct {
	Round     int
	ID        string
	Outcome   state.Outcome
	Reason    string
	Applied   bool
	Closed    bool   // it needed no fix
	PatchFile string // of a proven fix that was not applied
}

// A Fixer fixes findings, over one or more calls. Close it when done.
type Fixer struct {
	Config
	Round int // is given to the results from now on

	env    *proof.Env      // nil until the first fix
	futile map[string]bool // the ids of findings whose fix is in the tree, and has not ended the claim that it was for
	taken  int             // findings taken up, against MaxFixes

	// code is locked for reading while the current view is in use, and for writing while a fix is applied and replaces it.
	code sync.RWMutex

	mu      sync.Mutex
	results []Result
}

// Results returns how each finding ended, in that order. Call it between calls of Fix.
func (x *Fixer) Results() []Result { return x.results }

// Delivered reports whether a fix is where it was asked for: in the tree, or in the patch.
func (x *Fixer) Delivered(r Result) bool {
	return r.Applied && !x.futile[r.ID] || x.PatchOnly && r.Outcome == state.Verified
}

// Patch returns all the proven fixes as `git apply` reads them.
func (x *Fixer) Patch() string {
	if x.env == nil {
		return ""
	}
	return x.env.Accepted().Diff()
}

// Fix works through findings in order. Those in different files go side by side, and those that share one take turns.
func (x *Fixer) Fix(ctx context.Context, ids []string) error {
	ids, err := x.worthTrying(ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := x.Observer.Began(stage.Fix); err != nil {
		return err
	}
	if v := x.View(); v.Sandbox.Refuses() {
		x.giveUp(ids, "its test cannot be confined")
		return v.Unconfined()
	}
	if err := x.openEnv(ctx); err != nil {
		broken, ok := errors.AsType[*scratch.SetupError](err)
		if !ok {
			return err
		}
		x.giveUp(ids, "the tests do not run as they do in your tree")
		return session.NewStop(state.StopSetupFailed, "no fix can be proven, as "+broken.Reason,
			strings.TrimSpace(broken.Remedy+" "+x.View().WaysToRun()+" Or pass --no-fix."))
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type ending struct {
		id  string
		err error
	}
	done, busy := make(chan ending), map[string][]string{} // files, by the id of the finding being fixed there
	var failure error
	for {
		for len(busy) < x.Pool.Jobs && x.taken < x.MaxFixes && failure == nil && ctx.Err() == nil && x.Pool.Stopped() == nil {
			i, files := x.nextFree(ids, busy)
			if i < 0 {
				break
			}
			id := ids[i]
			ids, busy[id] = slices.Delete(ids, i, i+1), files
			x.taken++
			go func() { done <- ending{id, x.fixOne(ctx, id)} }()
		}
		if len(busy) == 0 {
			break
		}
		end := <-done
		delete(busy, end.id)
		if end.err != nil && failure == nil {
			failure = end.err
			cancel()
		}
	}
	if x.taken < x.MaxFixes {
		x.giveUp(ids, "the run stopped before its turn")
	} else {
		x.giveUp(ids, fmt.Sprintf("the cap of %s a run was reached; run again, or raise --max-fixes", text.Count(x.MaxFixes, "fix")))
	}
	if failure != nil || ctx.Err() != nil {
		return cmp.Or(failure, ctx.Err())
	}
	return x.judgeApplied(ctx)
}

// worthTrying leaves out the findings that have had their tries, in this run or on this code.
func (x *Fixer) worthTrying(ids []string) ([]string, error) {
	var spent []Result
	ids = slices.Clone(ids)
	err := x.Store.View(func(s *state.State) {
		ids = slices.DeleteFunc(ids, func(id string) bool {
			f := s.Lookup(id)
			if f == nil || slices.ContainsFunc(x.results, func(r Result) bool { return r.ID == id && !r.Applied && !r.Closed || r.ID == id && x.futile[id] }) {
				return true
			}
			if tries := x.tries(f); len(tries) >= triesPerFinding && !x.IgnoreTries {
				last := tries[len(tries)-1]
				spent = append(spent, Result{Round: x.Round, ID: id, Outcome: last.Outcome, Reason: last.Reason})
				if last.Undone {
					spent[len(spent)-1] = Result{Round: x.Round, ID: id, Outcome: state.Blocked, Reason: "its fix was undone"}
				}
				return true
			}
			return false
		})
	})
	x.results = append(x.results, spent...)
	return ids, err
}

func (x *Fixer) giveUp(ids []string, reason string) {
	for _, id := range ids {
		x.results = append(x.results, Result{Round: x.Round, ID: id, Outcome: state.Blocked, Reason: reason})
	}
}

// nextFree returns the first finding that shares no file with one being fixed, or with one ahead of it.
func (x *Fixer) nextFree(ids []string, busy map[string][]string) (index int, files []string) {
	var claimed []string
	for _, files := range busy {
		claimed = append(claimed, files...)
	}
	index = -1
	_ = x.Store.View(func(s *state.State) { // a state that cannot be read fails the next save
		for i, id := range ids {
			files = nil
			if f := s.Lookup(id); f != nil {
				files = append(files, f.File)
				for _, sight := range f.Sightings {
					files = append(files, cmp.Or(sight.File, f.File))
				}
			}
			if !slices.ContainsFunc(files, func(file string) bool { return slices.Contains(claimed, file) }) {
				index = i
				return
			}
			claimed = append(claimed, files...)
		}
	})
	return index, files
}

// openEnv makes the proving environment, unless the one in hand holds the code as it is now.
func (x *Fixer) openEnv(ctx context.Context) error {
	v := x.View()
	if x.env != nil {
		if !slices.ContainsFunc(v.Tree.Differences(x.env.Snapshot), x.editedByUser) {
			return nil
		}
		x.Close()
	}
	x.env = x.newEnv(v.Snapshot)
	var own *scratch.Place
	err := x.Store.View(func(s *state.State) {
		if v.Live && !v.HasModelsCode(s) {
			own = scratch.Own(v.Places(), v.Snapshot)
		}
	})
	if err != nil {
		return err
	}
	failing, err := x.env.Open(ctx, own)
	if len(failing) > 0 {
		x.Observer.Notice("failing before any fix, and so not held against one: " + text.List(failing, 3))
	}
	if err != nil {
		x.Close()
	} else if withheld := x.env.Withheld(); withheld != "" {
		x.Observer.Notice("some tests fail or are skipped. " + withheld)
	}
	return err
}

// Close removes the copies.
func (x *Fixer) Close() {
	if x.env != nil {
		x.env.Close()
		x.env = nil
	}
}

// editedByUser reports whether a file of the tree is no longer what the proving environment takes it for.
func (x *Fixer) editedByUser(path string) bool {
	accepted := x.env.Accepted()
	if x.PatchOnly {
		accepted = nil
	}
	expected, err := x.env.Reader(accepted)(path)
	return err != nil || x.Patches.Fits(patch.Patch{{Path: path, Old: expected}}) != nil
}

// fixOne sees one finding through, and records how that ended.
func (x *Fixer) fixOne(ctx context.Context, id string) error {
	t := &task{Fixer: x, id: id}
	result, err := t.work(ctx)
	switch {
	case session.IsStop(err):
		result = Result{Outcome: state.Blocked, Reason: "the run stopped before it was done"}
	case session.IsFailure(err):
		result = Result{Outcome: state.Blocked, Reason: "the agent failed: " + text.Line(session.ScrubPaths(err.Error(), x.View().Repo.Root))}
	case err != nil:
		return err
	}
	result.ID = id
	x.Record(result)
	return nil
}

// Record adds a result, and tells of it.
func (x *Fixer) Record(result Result) {
	result.Round = x.Round
	x.mu.Lock()
	x.results = append(x.results, result)
	x.mu.Unlock()
	var finding *state.Finding
	_ = x.Store.View(func(s *state.State) { // without it the event only says less
		if f := s.Lookup(result.ID); f != nil {
			finding = f.Clone()
		}
	})
	x.Ended(finding, result)
}
