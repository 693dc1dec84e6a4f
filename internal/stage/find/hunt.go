package find

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/judge"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/state"
)

// NewBug asks one finder for a bug that no earlier round has had, and returns its id, or "".
// Rounds, counted from 1, take the parts of the scope in turn, and a new angle each time around.
func (f *Finder) NewBug(ctx context.Context, j *judge.Judge, round int, earlier []string) (id string, err error) {
	parts := (&Planner{View: f.View}).Parts()
	if len(parts) == 0 { // a fix has taken back the whole change
		return "", nil
	}
	order := f.View.Catalogue.Order(nil, nil)
	first := int(uint64(f.Seed) % uint64(len(parts)))
	t := Task{Single: true, Part: parts[(first+round-1)%len(parts)], Angle: order[(round-1)/len(parts)%len(order)]}
	err = f.Store.View(func(s *state.State) {
		for _, known := range f.View.InScope(s) {
			closedHere := !known.Live() && !known.Absent && !known.LintOnly() && slices.Contains(t.Part.Files(), known.File)
			if closedHere || slices.Contains(earlier, known.ID) {
				t.Known = append(t.Known, fmt.Sprintf("%s: %s. %s", known.Key(), known.Title, text.Line(known.Description)))
			}
		}
	})
	if err = cmp.Or(err, f.ReadLints()); err != nil {
		return "", err
	}
	isNew := func(x *state.Finding) bool { return x != nil && x.Live() && !slices.Contains(earlier, x.ID) }
	var found []*state.Finding
	t.Found = func(c merge.Change) {
		if isNew(c.Finding) {
			found = append(found, c.Finding)
		}
	}
	if err := f.Pool.Do(ctx, f.Job(t)); err != nil || len(found) == 0 {
		return "", err
	}
	// One that only resembles an earlier round's bug may be that bug in other words.
	err = j.Match(ctx, func(x *state.Finding) bool {
		return slices.ContainsFunc(found, func(y *state.Finding) bool { return x.ID == y.ID })
	})
	if err != nil {
		return "", err
	}
	slices.SortFunc(found, state.WorstFirst)
	err = f.Store.View(func(s *state.State) {
		for _, x := range slices.Backward(found) {
			if now := s.Lookup(x.ID); isNew(now) {
				id = now.ID
			}
		}
	})
	return id, err
}
