package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/merge"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

// Wrongly dismissing a bug costs twice what catching a false one earns, so a
// skeptic's refutation is worth passing on only above two chances in three.
const refuteAbove = 67

// maxCited bounds the places that a decision comes to rest on.
const maxCited = 8

// skeptic asks for the case against each finding that has none yet for this tree.
func (j *Judge) skeptic(group []*state.Finding, rank int) session.Job {
	return j.hear(agent.Skeptic, state.BySkeptic, group, rank, func(f *state.Finding) bool { return j.argument(f) == nil })
}

func (j *Judge) referee(group []*state.Finding, rank int) session.Job {
	return j.hear(agent.Referee, state.ByReferee, group, rank, func(*state.Finding) bool { return true })
}

// argument returns the skeptic's case that no referee has heard yet, or nil.
func (j *Judge) argument(f *state.Finding) *state.Decision {
	if len(f.Decisions) == 0 {
		return nil
	}
	d := &f.Decisions[len(f.Decisions)-1]
	if d.By != state.BySkeptic || d.Tree != j.tracker().Tree.ID || d.Replay && !j.tracker().Replay {
		return nil
	}
	return d
}

// argumentText words a skeptic's case for the referee.
func argumentText(d *state.Decision) string {
	call := d.Call
	if call == state.CallRefuted && d.Certainty <= refuteAbove {
		call = state.CallUnsure
	}
	head := "Verdict: " + string(call)
	if call == d.Call {
		head += fmt.Sprintf(", certainty %d", d.Certainty)
	}
	if d.Severity != "" {
		head += ", severity " + string(d.Severity)
	}
	return head + ".\n" + d.Reason
}

// hear returns the job in which one session gives verdicts on those of a group that are still open and wanted.
func (j *Judge) hear(role agent.Role, by state.Decider, group []*state.Finding, rank int, wanted func(*state.Finding) bool) session.Job {
	var shown caseFile
	return session.Job{
		Role: role, Subject: subject(group), Rank: rank, Avoid: finder(group[0]), Snapshot: j.tracker().Tree.Snapshot,
		Ask: func() (agent.Task, string, error) {
			var heard []*state.Finding
			var dismissals []prompt.Dismissal
			err := j.Store.View(func(s *state.State) {
				for _, old := range group {
					if f := s.Lookup(old.ID); f != nil && f.ID == old.ID && f.Live() && wanted(f) {
						heard = append(heard, f.Clone())
					}
				}
				dismissals = j.View.Shared.Nearby(j.tracker(), s, heard)
			})
			if err != nil {
				return agent.Task{}, "", err
			}
			shown = j.caseFile(heard, role == agent.Referee)
			shown.Dismissals = dismissals
			return shown.ask(role)
		},
		Read: func(a session.Answer) (session.Reading, error) { return j.rule(by, shown, a) },
	}
}

// rule checks a judge's answer and returns what it decides.
func (j *Judge) rule(by state.Decider, c caseFile, a session.Answer) (session.Reading, error) {
	verdicts, err := answer.ParseVerdicts(a.Text, c.ids())
	if err != nil {
		return session.Reading{}, err
	}
	for i, v := range verdicts {
		switch call := state.Call(v.Verdict); {
		case call == state.CallGone && !slices.Contains(c.MayBeGone, v.ID):
			return session.Reading{}, fmt.Errorf("the verdict on %s is \"gone\", but the code has not changed since the claim was made", v.ID)
		case call == state.CallPreexisting && !c.Change:
			verdicts[i].Verdict = string(state.CallReal) // without a change there is nothing to be older than
		}
	}
	all, ignored := verdicts, ""
	groups, err := answer.ParseMends(a.Text, c.ids())
	if err != nil {
		ignored = "; its groups are ignored: " + text.Line(err.Error())
	}
	if i := slices.IndexFunc(all, func(v answer.Verdict) bool { return v.BadOdds != "" }); i >= 0 {
		ignored += fmt.Sprintf("; odds of %s are ignored, as they are no number from 0 to 100", all[i].BadOdds)
	}
	rulings := make([][]ruling, len(c.hearings))
	for i, h := range c.hearings {
		rulings[i] = j.rulings(by, h, verdicts[:len(h.claims)], a)
		verdicts = verdicts[len(h.claims):]
	}
	var changes []merge.Change
	return session.Reading{
		Credit: func(s *state.State) {
			if by == state.ByReferee {
				keepRanking(s, c, all, groups)
			}
			for i, h := range c.hearings {
				changes = append(changes, j.apply(s, h, rulings[i])...)
			}
		},
		Summary: func() string { return tally(slices.Concat(rulings...)) + ignored },
		After:   func() { j.report(changes) },
	}, nil
}

// cited returns the places that a judge's evidence on a file points to. dir is the copy that it worked in.
func (j *Judge) cited(evidence, dir, file string) (places []track.Place) {
	for _, c := range j.View.Merger().Checker.Citations(evidence, dir, file) {
		places = append(places, track.Place{File: c.File, Range: c.Range})
	}
	return places[:min(len(places), maxCited)]
}

func (j *Judge) report(changes []merge.Change) {
	for _, c := range changes {
		j.Report(c)
	}
}

func tally(rulings []ruling) string {
	var parts []string
	for _, call := range []state.Call{state.CallReal, state.CallUnsure, state.CallPreexisting, state.CallRefuted, state.CallGone} {
		n := 0
		for _, r := range rulings {
			if r.decision.Call == call {
				n++
			}
		}
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", call))
		}
	}
	return strings.Join(parts, ", ")
}
