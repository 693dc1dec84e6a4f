package bugbot

import (
	"context"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/state"
)

// Baseline dismisses every open finding at once, or those of the scope if one is given,
// so that only new bugs block. It returns them.
func Baseline(ctx context.Context, o Options, reason string) (dismissed []*state.Finding, err error) {
	if strings.TrimSpace(reason) == "" {
		return nil, fault.New("a baseline needs a reason", "Add --reason TEXT.")
	}
	dismissed = []*state.Finding{}
	_, err = editState(ctx, o, edit{change: func(e *editor) (*state.Finding, error) {
		for _, f := range e.state.Sorted() {
			if f.Live() && (o.Scope.bare() || e.view.Counts(f)) {
				dismissed = append(dismissed, f)
			}
		}
		if len(dismissed) == 0 {
			return nil, errNoChange
		}
		return nil, e.dismiss(ctx, reason, dismissed...)
	}})
	return dismissed, err
}
