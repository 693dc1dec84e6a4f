package bugbot

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
)

// keptMerges bounds the record of which runs have had their spend added.
const keptMerges = 256

// Merge joins other state files, such as those of shards, into the state. Their reports are matched
// as those of one run would be, so consensus counts across them. Merging a file again changes nothing.
// A shard that saw other code than is here is refused, and then nothing is merged.
func Merge(ctx context.Context, o Options, files ...string) (_ *Result, err error) {
	others := make([]*state.State, len(files))
	for i, name := range files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(o.Dir, name)
		}
		if _, err := os.Stat(name); err != nil {
			return nil, fault.Causef("there is no state to merge at %s", files[i]).
				Remedyf("Name the files that the shards wrote with --state.")
		}
		if others[i], err = state.Load(name); err != nil {
			return nil, fault.Causef("%s", fault.CauseOf(err)).
				Remedyf("Nothing was merged. Leave that file out, or run its shard again.")
		}
	}
	return editState(ctx, o, edit{
		exclusive: true,
		before: func(s *state.State) {
			for _, other := range others {
				mergeRecords(s, other)
			}
		},
		change: func(e *editor) (*state.Finding, error) {
			for i, other := range others {
				if shard := other.LastRun.Shard; shard != nil && shard.Code != e.view.CodeID() {
					return nil, fault.Causef("%s is a shard of other code than is here (commit %.7s), so nothing was merged", files[i], cmp.Or(other.LastRun.Commit, "none")).
						Remedyf("Run every shard, and the merge, on one commit and with the same scope flags.")
				}
			}
			e.newPlanner(e.view).Join(e.state, others)
			return nil, nil
		},
	})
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
