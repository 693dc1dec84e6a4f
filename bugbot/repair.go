package bugbot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/scratch"
	"github.com/bugbot/bugbot/internal/stage/fix/proof"
	"github.com/bugbot/bugbot/state"
)

const (
	sessionsPerFix = 2 // a prover and a fixer
	fixRounds      = 3
)

// repairs is what a run keeps of its fix stage.
type repairs struct {
	shop      *proof.Env // nil until the first fix
	insist    bool       // a person chose the findings, so earlier tries do not count
	taken     int        // findings taken up, against MaxFixes
	huntRound int        // of a hunt, counted from 1

	// code is held for reading while the current pass is in use, and for writing while a fix lands and replaces it.
	code sync.RWMutex

	results sync.Mutex
	fixes   []FixResult
}

// fix works through findings in order. Those in different files go side by side, and those that share one take turns.
func (r *run) fix(ctx context.Context, ids []string) error {
	ids, err := r.worthTrying(ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	r.emit(Event{Kind: StageBegan, Stage: StageFix})
	if err := r.openShop(ctx); err != nil {
		broken, ok := errors.AsType[*scratch.SetupError](err)
		if !ok {
			return err
		}
		r.giveUp(ids, "the tests do not run in a copy of the code")
		r.unfinished = "no fix can be proven, as " + broken.Reason + "\nGive the copy what it lacks with `link:` or `setup:` in .bugbot.yaml, or pass --no-fix."
		return nil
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
		for len(busy) < r.Jobs && r.taken < r.MaxFixes && failure == nil && ctx.Err() == nil && r.pool.Stopped() == nil {
			i, files := r.nextFree(ids, busy)
			if i < 0 {
				break
			}
			id := ids[i]
			ids, busy[id] = slices.Delete(ids, i, i+1), files
			r.taken++
			go func() { done <- ending{id, r.mend(ctx, id)} }()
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
	if r.taken < r.MaxFixes {
		r.giveUp(ids, "the run stopped before its turn")
	} else {
		r.giveUp(ids, fmt.Sprintf("the cap of %s a run was reached; run again, or raise --max-fixes", text.Count(r.MaxFixes, "fix")))
	}
	return cmp.Or(failure, ctx.Err())
}

// worthTrying leaves out the findings that have had their tries, in this run or on this code.
func (r *run) worthTrying(ids []string) ([]string, error) {
	var spent []FixResult
	ids = slices.Clone(ids)
	err := r.store.View(func(s *state.State) {
		ids = slices.DeleteFunc(ids, func(id string) bool {
			f := s.Lookup(id)
			if f == nil || slices.ContainsFunc(r.fixes, func(x FixResult) bool { return x.ID == id && !x.Applied && !x.Closed }) {
				return true
			}
			if tries := r.tries(f); len(tries) >= triesPerFinding && !r.insist {
				last := tries[len(tries)-1]
				spent = append(spent, FixResult{ID: id, Outcome: last.Outcome, Reason: last.Reason})
				if last.Undone {
					spent[len(spent)-1] = FixResult{ID: id, Outcome: state.Blocked, Reason: "its fix was undone"}
				}
				return true
			}
			return false
		})
	})
	r.fixes = append(r.fixes, spent...)
	return ids, err
}

func (r *run) giveUp(ids []string, reason string) {
	for _, id := range ids {
		r.fixes = append(r.fixes, FixResult{ID: id, Outcome: state.Blocked, Reason: reason})
	}
}

// nextFree returns the first finding that shares no file with one being fixed, or with one ahead of it.
func (r *run) nextFree(ids []string, busy map[string][]string) (index int, files []string) {
	var claimed []string
	for _, files := range busy {
		claimed = append(claimed, files...)
	}
	index = -1
	_ = r.store.View(func(s *state.State) { // a state that cannot be read fails the next save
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

// openShop makes the workshop, unless the one in hand holds the code as it is now.
func (r *run) openShop(ctx context.Context) error {
	p := r.current()
	if r.shop != nil {
		if !slices.ContainsFunc(p.tree.Differences(r.shop.Snapshot), r.editedByUser) {
			return nil
		}
		r.closeShop()
	}
	r.shop = &proof.Env{
		Repo: r.repo, Snapshot: p.tree.Snapshot, Pool: r.pool, Settings: r.config, Suite: p.suite, Paths: p.view.Paths,
	}
	failing, err := r.shop.Open(ctx)
	if len(failing) > 0 {
		r.notef("failing before any fix, and so not held against one: %s", text.List(failing, 3))
	}
	if err != nil {
		r.closeShop()
	}
	return err
}

func (r *run) closeShop() {
	if r.shop != nil {
		r.shop.Close()
		r.shop = nil
	}
}

// editedByUser reports whether a file of the tree is no longer what the workshop takes it for.
func (r *run) editedByUser(path string) bool {
	accepted := r.shop.Accepted()
	if r.PatchOnly {
		accepted = nil
	}
	expected, err := r.shop.Reader(accepted)(path)
	return err != nil || r.shelf.Fits(patch.Patch{{Path: path, Old: expected}}) != nil
}

// mend sees one finding through, and records how that ended.
func (r *run) mend(ctx context.Context, id string) error {
	m := &mending{run: r, id: id}
	result, err := m.work(ctx)
	switch {
	case session.IsStop(err):
		result = FixResult{Outcome: state.Blocked, Reason: "the run stopped before it was done"}
	case session.IsFailure(err):
		result = FixResult{Outcome: state.Blocked, Reason: "the agent failed: " + text.Line(session.ScrubPaths(err.Error(), r.repo.Root))}
	case err != nil:
		return err
	}
	result.ID, result.Round = id, r.huntRound
	r.concluded(result)
	return nil
}

func (r *run) concluded(result FixResult) {
	r.results.Lock()
	r.fixes = append(r.fixes, result)
	r.results.Unlock()
	var finding *state.Finding
	_ = r.store.View(func(s *state.State) { // without it the event only says less
		if f := s.Lookup(result.ID); f != nil {
			finding = f.Clone()
		}
	})
	r.emit(Event{Kind: FixEnded, Finding: finding, Fix: &result})
}
