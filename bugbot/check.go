package bugbot

import (
	"cmp"
	"context"

	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/state"
)

// Check gives the verdict that the state supports for the code as it is now.
// It starts no session, runs no test and saves nothing.
//
// Where o is silent on how to verify or test, it goes by the last run, and the
// notes of the gates say so. With o.CI it takes no such waiver from the state.
func Check(ctx context.Context, o Options) (*Result, error) {
	p, err := openProject(ctx, o)
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	s, ps, err := p.inspect(ctx, true)
	if err != nil {
		return nil, err
	}
	return ps.result(s), nil
}

// inspect returns the state as it stands for the code now, without saving that.
func (p *project) inspect(ctx context.Context, asLastRun bool) (*state.State, *pass, error) {
	s, view, err := p.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	if asLastRun {
		p.follow(s.LastRun)
	}
	ps, err := p.sync(s, view)
	return s, ps, err
}

func (p *project) sync(s *state.State, view *workspace.View) (*pass, error) {
	ps, err := p.newPass(view)
	if err != nil {
		return nil, err
	}
	ps.tracker.Sync(s)
	ps.adoptFixes(s)
	s.SetGates(ps.gates(s))
	return ps, nil
}

// follow takes on the settings of an earlier run, where the options are silent.
func (p *project) follow(last state.Run) {
	if p.CI {
		return
	}
	p.Verify, p.Strict = cmp.Or(p.Verify, Verify(last.Verify)), p.Strict || last.Strict
	p.replay = p.replay || last.Replay
	if len(p.Test) == 0 {
		p.testKey = last.TestKey
	}
}
