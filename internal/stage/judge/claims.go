package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/base/text"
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

// gravest returns which of the verdicts on a hearing's claims stands for the finding, so that no claim closes another.
func (h hearing) gravest(verdicts []answer.Verdict) int {
	weight := func(i int) []int {
		call := state.Call(verdicts[i].Verdict)
		rising := []state.Call{state.CallRefuted, state.CallGone, state.CallPreexisting, state.CallUnsure, state.CallReal}
		severity := slices.Index([]string{"S2", "S3"}, cmp.Or(verdicts[i].Severity, h.claims[i].Severity)) + 1
		if call != state.CallReal && call != state.CallUnsure {
			severity = 0
		}
		return []int{min(severity, 1), slices.Index(rising, call), severity}
	}
	best := 0
	for i := range verdicts {
		if slices.Compare(weight(i), weight(best)) > 0 {
			best = i
		}
	}
	return best
}
