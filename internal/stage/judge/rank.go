package judge

import (
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/state"
)

// keepRanking stores a referee's odds and groups, which only order and fold findings. verdicts are those on c.Claims.
func keepRanking(s *state.State, c caseFile, verdicts []answer.Verdict, groups [][]string) {
	for _, v := range verdicts {
		f := s.Lookup(v.ID)
		if f == nil || f.ID != v.ID {
			continue
		}
		if v.HasOdds {
			f.Odds = new(v.Odds)
		}
		if len(c.hearings) > 1 {
			f.Group = ""
		}
		if f.Proof != nil && slices.ContainsFunc(c.Claims, func(claim agent.Finding) bool { return claim.ID == f.ID && claim.Proof != "" }) {
			f.Proof.Unheard = false
		}
	}
	for _, ids := range groups {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return s.Lookup(id) == nil }) // the other claims of one finding
		for _, id := range ids {
			if len(ids) > 1 {
				s.Lookup(id).Group = ids[0]
			}
		}
	}
}
