package bugbot

import (
	"context"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/shared"
	"github.com/bugbot/bugbot/state"
)

// Dismiss closes a finding, given by id or address, until its own lines change.
// Like [Resolve] and [Reopen], it works while a run is under way.
func Dismiss(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	if strings.TrimSpace(reason) == "" {
		return nil, fault.New("a dismissal needs a reason", "Add --reason TEXT.")
	}
	return decide(ctx, o, ref, state.CallDismissed, reason)
}

// Resolve records that a person found the bug gone. It reopens on a tree without the edits made since it was last seen.
func Resolve(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	return decide(ctx, o, ref, state.CallGone, reason)
}

// Reopen takes back whatever closed a finding, and deletes the files that share its dismissal.
func Reopen(ctx context.Context, o Options, ref, reason string) (*state.Finding, error) {
	return decide(ctx, o, ref, state.CallReopened, reason)
}

func decide(ctx context.Context, o Options, ref string, call state.Call, reason string) (f *state.Finding, err error) {
	_, err = editState(ctx, o, edit{change: func(e *editor) (*state.Finding, error) {
		if f, err = e.find(ref); err != nil {
			return nil, err
		}
		if err := decidable(f, call); err != nil {
			return nil, err
		}
		switch call {
		case state.CallDismissed:
			return f, e.dismiss(ctx, reason, f)
		case state.CallReopened:
			if err := e.unshare(f); err != nil {
				return nil, err
			}
		}
		e.decide(f, call, reason)
		return f, nil
	}})
	return f, err
}

func decidable(f *state.Finding, call state.Call) error {
	switch {
	case f.Status == state.Rejected:
		return fault.Causef("%s was rejected, as it fits no file", f.ID).
			Remedyf("It counts for nothing, so there is nothing to decide.")
	case f.Absent:
		return fault.Causef("the code of %s is not in this tree, so it does not count here", f.ID).
			Remedyf("To decide on it, check out the code that has %s.", f.Key())
	case call == state.CallReopened && f.Status == state.Open && !shared.Has(f):
		return fmt.Errorf("%s is open already", f.ID)
	case call == state.CallGone && f.Status == state.Dismissed:
		return fault.Causef("%s is dismissed", f.ID).Remedyf("Run `bugbot state reopen %s` first.", f.ID)
	}
	return nil
}
