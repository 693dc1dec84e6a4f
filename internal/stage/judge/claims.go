package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	// maxApart is how many other claims of one finding get a verdict of their own. The judge reads the rest beside the first.
	maxApart = 3
	maxAlso  = 30
)

// A hearing is one finding before a judge, with each distinct claim that was merged into it.
type hearing struct {
	id     string
	claims []agent.Finding  // its own first
	others []state.Sighting // behind the later claims
	known  int              // how many other claims it had
}

func (j *Judge) newHearing(f *state.Finding) hearing {
	others := j.View.Merger().OtherClaims(f)
	h := hearing{id: f.ID, known: len(others), others: others[:min(len(others), maxApart)]}
	own := Claim(f)
	own.Proof = proofText(f.Proof)
	var also []string
	for _, s := range others[len(h.others):min(len(others), maxAlso)] {
		also = append(also, text.Line(fmt.Sprintf("%s. %s", s.Title, s.Description)))
	}
	own.Also = strings.Join(also, "\n")
	for _, a := range f.Attempts {
		if a.Applied && !a.Undone && f.Changed {
			own.Fix = a.Diff
		}
	}
	h.claims = []agent.Finding{own}
	for i, s := range h.others {
		at := j.tracker().Where(f, s)
		h.claims = append(h.claims, agent.Finding{
			ID: fmt.Sprintf("%s-%d", f.ID, i+2), File: at.File, Line: at.Range.Start, EndLine: at.Range.End, Title: s.Title,
			Description: s.Description, Snippet: s.Snippet, Scenario: s.Scenario, Severity: string(s.Severity), Changed: f.Changed,
		})
	}
	return h
}

// A ruling is what one session decided of some claims of a finding.
type ruling struct {
	claims   []state.Sighting // none for the finding's own
	decision state.Decision
	cited    []track.Place
}

// rulings sorts the verdicts on a hearing's claims into one ruling for each outcome, that of the finding's own
// claim first. Only a referee's word parts claims; of any other, the gravest stands for them all.
func (j *Judge) rulings(by state.Decider, h hearing, verdicts []answer.Verdict, a session.Answer) (all []ruling) {
	var outcomes []int
	var gravest []int // the weight of each ruling's decision
	for i, v := range verdicts {
		weight := gravity(v, h.claims[i])
		outcome := 0
		if by == state.ByReferee {
			outcome = weight / 2
		}
		n := slices.Index(outcomes, outcome)
		if n < 0 {
			n = len(all)
			all, outcomes, gravest = append(all, ruling{}), append(outcomes, outcome), append(gravest, -1)
		}
		if n > 0 {
			all[n].claims = append(all[n].claims, h.others[i-1])
		}
		all[n].cited = append(all[n].cited, j.cited(v.Evidence, a.Dir, h.claims[i].File)...)
		if weight > gravest[n] {
			gravest[n] = weight
			all[n].decision = state.Decision{
				By: by, Call: state.Call(v.Verdict), Certainty: v.Certainty, Severity: state.Severity(v.Severity), Agent: a.Agent, Replay: a.Replay, NoTools: a.NoTools,
				Reason: text.Stored(v.Evidence, a.Dir), Suggestion: text.Stored(v.Suggestion, a.Dir),
			}
		}
	}
	return all
}

// gravity orders verdicts by how much they hold against the code. Halved, it is the same for the same outcome.
func gravity(v answer.Verdict, claim agent.Finding) int {
	severity := state.Severity(cmp.Or(v.Severity, claim.Severity))
	const minor = "minor"
	call := state.Call(v.Verdict)
	if severity < state.S2 && (call == state.CallReal || call == state.CallUnsure) {
		call = minor
	}
	weight := 2 * slices.Index([]state.Call{state.CallRefuted, state.CallGone, state.CallPreexisting, minor, state.CallUnsure, state.CallReal}, call)
	if severity == state.S3 {
		weight++
	}
	return weight
}

// apply records the rulings on one finding, and returns the changes if they bind.
// Claims with another outcome than the finding's own are other bugs, and become findings.
func (j *Judge) apply(s *state.State, h hearing, rulings []ruling) (changes []merge.Change) {
	f := s.Lookup(h.id)
	if f == nil || f.ID != h.id || !f.Live() { // a person may have closed it meanwhile, and that stands
		return nil
	}
	own := rulings[0].decision
	lowers := own.Call != state.CallReal && own.Call != state.CallUnsure || own.Severity == state.S1
	if lowers && own.Binding() && len(j.View.Merger().OtherClaims(f)) > h.known {
		return nil // a claim has come in that the judge did not read, so it waits for another
	}
	before := f.Clone()
	for _, r := range slices.Backward(rulings) {
		ruled := f
		if len(r.claims) > 0 {
			ruled = j.View.Merger().Split(s, f, r.claims)
		}
		j.tracker().Decide(ruled, r.decision, r.cited...)
		s.Readdress(ruled)
		if r.decision.Binding() {
			changes = append(changes, merge.Change{Finding: ruled.Clone(), Before: before})
		}
	}
	return changes
}
