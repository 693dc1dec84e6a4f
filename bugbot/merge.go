package bugbot

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
)

// keptMerges bounds the record of which runs have had their spend added.
const keptMerges = 256

// Merge joins other state files, such as those of shards, into the state. Their reports are matched
// as those of one run would be, so consensus counts across them. Merging a file again changes nothing.
// A shard that saw other code than is here is refused, and then nothing is merged.
func Merge(ctx context.Context, o Options, files ...string) (result *Result, err error) {
	o.CI = false
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	others := make([]*state.State, len(files))
	for i, name := range files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(p.Dir, name)
		}
		if _, err := os.Stat(name); err != nil {
			return nil, fault.Causef("there is no state to merge at %s", files[i]).
				Remedyf("Name the files that the shards wrote with --state.")
		}
		if others[i], err = state.Load(name); err != nil {
			return nil, fault.Causef("%s", text.FirstLine(err.Error())).
				Remedyf("Nothing was merged. Leave that file out, or run its shard again.")
		}
	}
	unlock, err := state.Lock(p.statePath)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = state.Update(p.statePath, func(s *state.State) error {
		for _, other := range others {
			mergeRecords(s, other)
		}
		view, err := p.settle(ctx, s.Scopes)
		if err != nil {
			return err
		}
		p.follow(s.LastRun)
		ps, err := p.sync(s, view)
		if err != nil {
			return err
		}
		for i, other := range others {
			if shard := other.LastRun.Shard; shard != nil && shard.Code != ps.codeID() {
				return fault.Causef("%s is a shard of other code than is here (commit %.7s), so nothing was merged", files[i], cmp.Or(other.LastRun.Commit, "none")).
					Remedyf("Run every shard, and the merge, on one commit and with the same scope flags.")
			}
		}
		ps.merge(s, others)
		s.SetGates(ps.gates(s))
		result = ps.result(s)
		return nil
	})
	return result, err
}

// mergeRecords joins what needs no look at the code: sessions, test results, scopes and the terms of the last run.
func mergeRecords(s, other *state.State) {
	if len(other.Sessions) > 0 {
		if last := other.Sessions[len(other.Sessions)-1].ID; !slices.Contains(s.Merged, last) {
			s.Merged = append(s.Merged[max(0, len(s.Merged)-keptMerges+1):], last)
			known := map[string]bool{}
			for _, r := range s.Sessions {
				known[r.ID] = true
			}
			for _, r := range other.Sessions {
				if !known[r.ID] {
					s.Record(r)
				}
			}
		}
	}
	for _, r := range other.Tests {
		if !slices.ContainsFunc(s.Tests, func(own *state.TestRun) bool { return own.Tree == r.Tree && own.Key == r.Key }) {
			regress.Store(s, *r, r.Tree)
		}
	}
	for branch, choice := range other.Scopes {
		if _, ok := s.Scopes[branch]; !ok {
			s.Scopes[branch] = choice
		}
	}
	if other.LastRun.Number > s.LastRun.Number {
		s.LastRun, s.Prepass = other.LastRun, other.Prepass
	}
	s.LastRun.Shard, s.Prepass.Key = nil, "" // the linters have not seen the joined findings
}

func (p *pass) merge(s *state.State, others []*state.State) {
	for _, other := range others {
		p.tracker.Sync(other)
	}
	open := p.unconcluded(append([]*state.State{s}, others...))
	for _, other := range others {
		coverage.Merge(s, other)
	}
	p.intake().Import(s, others)
	p.tracker.Sync(s)

	// Whether a file is due further angles depends on what all of them found, which no shard knew.
	var complete []coverage.Pending
	for _, t := range p.targets {
		for _, n := range open[t.Path] {
			if n.Used = p.ledger.Used(s, n); p.ledger.Complete(n.Used) {
				complete = append(complete, n)
				break
			}
		}
	}
	for _, b := range p.pack(complete) {
		p.conclude(s, work{Batch: b}, p.fit(p.home()[b.Pending[0].Path]))
	}
}

// unconcluded returns what each state needs of the files on which none of them has enough angles.
func (p *pass) unconcluded(states []*state.State) map[string][]coverage.Pending {
	open := map[string][]coverage.Pending{}
	for _, s := range states {
		for _, n := range p.needs(s) {
			if !n.StillFinding {
				open[n.Path] = append(open[n.Path], n)
			}
		}
	}
	maps.DeleteFunc(open, func(_ string, needs []coverage.Pending) bool { return len(needs) < len(states) })
	return open
}
