package bugbot

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// An edit is a change to the state that a person asks for.
type edit struct {
	exclusive bool // it must not overlap with a run

	before func(*state.State) // if not nil, is called before the terms are settled

	// change is given the state synced with the code. If it returns a finding, only that is rewritten in the file.
	change func(*editor) (*state.Finding, error)
}

// An editor is what an edit works on.
type editor struct {
	*setup
	view  *scope.View
	state *state.State
	was   map[string]*state.Finding // by the address that each had in the file
}

// errNoChange ends an edit without a save.
var errNoChange = errors.New("nothing to change")

// editState is the life cycle of an edit. Nothing is saved if it fails.
func editState(ctx context.Context, o Options, e edit) (result *Result, err error) {
	p, err := openProject(ctx, o, command{name: CommandCheck})
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	if e.exclusive {
		unlock, err := p.lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	err = state.Amend(p.statePath, func(s *state.State) (*state.Finding, error) {
		if e.before != nil {
			e.before(s)
		}
		set, v, err := p.settle(ctx, s.Scopes, s.LastRun)
		if err != nil {
			return nil, err
		}
		ed := &editor{setup: set, view: v, state: s, was: maps.Clone(s.Findings)}
		syncState(v, s)
		changed, err := e.change(ed)
		if err != nil {
			return nil, err
		}
		var stop *session.Stop
		if s.Gates.Stop == state.StopUnderWay && !e.exclusive {
			stop = stopUnderWay
		}
		setGates(ed.view, s, stop)
		result = set.result(ed.view, s)
		return changed, nil
	})
	if errors.Is(err, errNoChange) {
		return nil, nil
	}
	if err == nil && p.stateFromBase() {
		p.notef("--ci reads the base's %s, so this counts there only once it is merged", filepath.Base(p.statePath))
	}
	return result, err
}

// find returns the finding with an id or an address, be that of the code now or from before it moved.
func (e *editor) find(ref string) (*state.Finding, error) {
	f, err := e.state.Find(ref)
	if err != nil && e.was[ref] != nil {
		return e.was[ref], nil
	}
	return f, err
}

func (e *editor) decide(f *state.Finding, call state.Call, reason string) {
	e.view.Tracker.Decide(f, state.Decision{By: state.ByPerson, Call: call, Reason: text.Stored(strings.TrimSpace(reason), "")})
}
