package find

import (
	"fmt"
	"path"
	"slices"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/state"
)

// maxClosed is how many closed claims a recheck is told of.
const maxClosed = 10

// closedNear returns the claims that a recheck should test the edits against: those whose fix is among the edits,
// and those that were refuted on other code, in the edited folders or by a guard in the edited files.
func (f *Finder) closedNear(part batch.Part) (ids, claims []string, err error) {
	if part[0].Pending.Recheck == 0 {
		return nil, nil, nil
	}
	files := part.Files()
	err = f.Store.View(func(s *state.State) {
		for _, x := range s.Sorted() {
			if x.Absent || x.LintOnly() || x.Status != state.Fixed && x.Status != state.Refuted || len(ids) == maxClosed {
				continue
			}
			d := f.View.Tracker.Holding(x)
			if d == nil {
				continue
			}
			near := slices.ContainsFunc(d.RestsOn, func(m state.Mark) bool { return slices.Contains(files, m.File) })
			if x.Status == state.Refuted {
				sameFolder := slices.ContainsFunc(files, func(file string) bool { return path.Dir(file) == path.Dir(x.File) })
				near = (near || sameFolder) && d.Code != f.View.Tree.Code()
			}
			if near {
				ids = append(ids, x.ID)
				claims = append(claims, fmt.Sprintf("%s, %s: %s. %s", x.Key(), x.Status, x.Title, text.Line(x.Scenario)))
			}
		}
	})
	return ids, claims, err
}
