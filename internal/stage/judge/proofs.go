package judge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/state"
)

// HearProofs tells a referee, once, of each test that speaks against a finding which no judge is due to see.
func (j *Judge) HearProofs(ctx context.Context, chosen func(*state.Finding) bool) error {
	var unheard []*state.Finding
	err := j.Store.View(func(s *state.State) {
		for _, f := range s.Findings {
			if f.Live() && f.Proof != nil && f.Proof.Unheard && !f.Proof.Stale && !Due(f, false) && chosen(f) {
				unheard = append(unheard, f.Clone())
			}
		}
	})
	var jobs []session.Job
	for i, group := range j.group(unheard) {
		jobs = append(jobs, j.referee(group, 2*rank+i))
	}
	return cmp.Or(err, session.FirstFatal(j.Pool.Start(ctx, jobs...)()))
}

// proofText words for a judge what came of testing a finding on this code, or returns "".
func proofText(p *state.Proof) string {
	if p == nil || p.Stale || p.Head != state.ProofFail && !p.Unheard {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("%s.\n%s\n%s", strings.TrimSuffix(p.String(), "."), p.Command, p.Output))
}

// passedSince reports whether a test that failed for a finding has come to pass, so that an edit may have ended the bug.
func passedSince(p *state.Proof) bool {
	return p != nil && !p.Stale && p.Head == state.ProofPass && p.Test != nil
}
