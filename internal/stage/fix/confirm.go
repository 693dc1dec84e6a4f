package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/state"
)

func (x *Fixer) newJudge(rejudge bool) *judge.Judge {
	return &judge.Judge{Pool: x.Pool, Store: x.Store, View: x.View(), Rejudge: rejudge, Vote: x.Vote, Report: x.Observer.FindingChanged}
}

// judgeApplied puts the fixes that cannot close their findings by themselves before a judge.
func (x *Fixer) judgeApplied(ctx context.Context) error {
	v := x.View()
	claims := map[string]string{} // the title that each was fixed for, by id
	err := x.Store.View(func(s *state.State) {
		for _, r := range x.results {
			if f := s.Lookup(r.ID); r.Applied && f != nil && f.Live() && v.Tracker.UnjudgedFix(f) != nil {
				claims[f.ID] = f.Title
			}
		}
	})
	if err == nil && len(claims) > 0 && !v.Unjudged {
		err = x.newJudge(false).Run(ctx, func(f *state.Finding) bool { return claims[f.ID] != "" })
	}
	if err != nil || len(claims) == 0 {
		return err
	}
	if x.futile == nil {
		x.futile = map[string]bool{}
	}
	var notes []string
	err = x.Store.View(func(s *state.State) {
		for _, id := range slices.Sorted(maps.Keys(claims)) {
			f := s.Lookup(id)
			if f == nil || !f.Live() || f.Title != claims[id] {
				continue
			}
			x.futile[id] = true
			why := "no judge has said that the bug is gone"
			if f.Confirmed {
				why = "a judge finds the bug still there"
			}
			notes = append(notes, fmt.Sprintf("the fix of %s passes its test, but %s; `bugbot undo %[1]s` takes it back", id, why))
		}
	})
	for _, note := range notes {
		x.Observer.Notice(note)
	}
	return err
}
