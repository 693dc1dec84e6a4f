package bugbot

import (
	"context"

	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/state"
)

// Undo takes a finding's fix and its test back out of the tree, and returns the finding with the paths that
// changed. If any line of them has been edited since, it changes nothing. Edits elsewhere in those files are kept.
func Undo(ctx context.Context, o Options, ref string) (undone *state.Finding, paths []string, err error) {
	_, err = editState(ctx, o, edit{exclusive: true, change: func(e *editor) (*state.Finding, error) {
		if undone, err = e.find(ref); err != nil {
			return nil, err
		}
		if paths, err = fix.Undo(e.patches, undone); err != nil {
			return nil, err
		}
		if e.view, err = e.snapshot(context.WithoutCancel(ctx)); err != nil {
			return nil, err
		}
		syncState(e.view, e.state)
		return nil, nil
	}})
	return undone, paths, err
}
