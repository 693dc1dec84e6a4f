package track

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/state"
)

var statusAfter = map[state.Call]state.Status{
	state.CallRefuted:   state.Refuted,
	state.CallGone:      state.Resolved,
	state.CallFixed:     state.Fixed,
	state.CallDismissed: state.Dismissed,
}

// Rate works out f's rating and status from its sightings and from the decisions that hold in the tree.
func (k *Tracker) Rate(f *state.Finding) {
	if f.Status == state.Rejected || len(f.Code) == 0 && len(f.Decisions) == 0 && f.Print == "" {
		return // there is no record of its code to go by
	}
	if p := f.Proof; p != nil {
		p.Stale = p.Code != k.Tree.Code() || p.Replay && !k.Replay || p.Head == state.ProofFail && k.Base != "" && p.BaseCommit != k.Base
	}
	holding, inDoubt := k.holding(f)
	judged := holding
	if judged == nil || !judgement(judged) {
		judged = k.lastJudgement(f)
	}

	f.Confidence, f.Hits = state.Consensus(f.Sightings)
	f.Confirmed = judged != nil && confirms(judged)
	claims := f.Sightings
	severity := state.Severity("")
	if f.Confirmed {
		f.Confidence = state.C3
		severity = judged.Severity
		if severity != "" {
			claims = claims[judged.Sightings:]
			if judged == holding {
				claims = nil
			}
		}
	}
	for _, s := range claims {
		severity = max(severity, s.Severity)
	}
	if severity != "" {
		f.Severity = severity
	}
	f.Priority = state.PriorityOf(f.Severity, f.Confidence)

	f.Status, f.Waits, f.Changed = state.Open, "", false
	serious := f.Severity >= state.S2 && !f.Absent
	switch {
	case holding == nil:
		f.Changed = !f.Absent && (inDoubt || !k.Intact(f.Code))
		f.Confirmed = f.Confirmed && !inDoubt
		if serious && !k.Unjudged {
			f.Waits = state.ForJudge
		}
	case holding.Call == state.CallUnsure:
		if serious && f.Confidence >= state.C2 {
			f.Waits = state.ForPerson
		}
	case holding.Call == state.CallPreexisting && k.Base != "":
		if holding.Base == k.Base {
			f.Status = state.Preexisting
		} else if serious && !k.Unjudged {
			f.Waits = state.ForJudge // whether this other change brought it in is a new question
		}
	case !confirms(holding):
		f.Status = statusAfter[holding.Call]
	}
}

// Holding returns the decision that sets f's status in the tree, or nil: a person's dismissal
// if one holds, else the latest decision that was made on this very code, else the latest that holds.
func (k *Tracker) Holding(f *state.Finding) *state.Decision {
	d, _ := k.holding(f)
	return d
}

// holding also reports whether a closing has lapsed with no sign of the bug. What was decided before it
// then says nothing of this code, since the edit that ended the bug may only have changed its form.
func (k *Tracker) holding(f *state.Finding) (holding *state.Decision, inDoubt bool) {
	reopened := false
	for i := range slices.Backward(f.Decisions) {
		d := &f.Decisions[i]
		switch {
		case !k.counts(d):
		case d.Call == state.CallReopened:
			reopened = true
		case reopened && d.Call != state.CallReal:
		case d.Call == state.CallDismissed:
			if f.Absent || dismissed(f, d, k.Tree.Source(f.File)) {
				return d, false
			}
		case holding != nil && (f.Absent || k.madeHere(f, holding) || !k.madeHere(f, d)):
		case inDoubt && !removal(d) && !k.madeHere(f, d):
		case k.holds(f, d):
			holding = d
		case removal(d) && holding == nil:
			inDoubt = inDoubt || len(d.RestsOn) > 0 && k.Intact(d.RestsOn) || !d.NeedsJudge && !k.returned(f, d)
		}
	}
	return holding, inDoubt && holding == nil
}

func (k *Tracker) counts(d *state.Decision) bool {
	return d.Binding() && !d.Overruled && (k.Replay || !d.Replay)
}

func (k *Tracker) holds(f *state.Finding, d *state.Decision) bool {
	switch {
	case !judgement(d) && !removal(d):
		return false // a call from a later release closes nothing here
	case f.Absent:
		return true // nothing new can be said until its code is back
	case removal(d):
		return k.closingHolds(f, d)
	case d.Call == state.CallRefuted && !d.Final && outvoted(f, d):
		return false
	}
	return k.applies(f, d)
}

// applies reports whether the code that a judgement rests on is in the tree, and the finding still stands in it.
func (k *Tracker) applies(f *state.Finding, d *state.Decision) bool {
	if d.Exact || d.Uncited && k.lostACheck(d.Tree) {
		return k.madeHere(f, d)
	}
	holdsFinding := func(m state.Mark) bool {
		if m.File != f.File {
			return false
		}
		r, found := k.Tree.Source(f.File).Find(m.Print, f.Line)
		return found && Place{f.File, r}.overlaps(Place{f.File, Lines(f)})
	}
	return k.Intact(d.RestsOn) && (len(d.RestsOn) == 0 || d.Version == k.Tree.Version(f.File) || slices.ContainsFunc(d.RestsOn, holdsFinding))
}

// outvoted reports whether two more angles have reported the finding since d, or one has made a serious claim that the judge did not read.
func outvoted(f *state.Finding, d *state.Decision) bool {
	read, unread := f.Sightings[:d.Sightings], f.Sightings[d.Sightings:]
	_, then := state.Consensus(read)
	_, now := state.Consensus(f.Sightings)
	return now-then >= 2 || slices.ContainsFunc(unread, func(s state.Sighting) bool {
		return s.Hit && s.Severity >= state.S2 && !slices.ContainsFunc(read, func(o state.Sighting) bool { return strings.EqualFold(o.Title, s.Title) })
	})
}

// lastJudgement returns the latest decision on whether the claim is true, on whatever code.
func (k *Tracker) lastJudgement(f *state.Finding) *state.Decision {
	for i := range slices.Backward(f.Decisions) {
		if d := &f.Decisions[i]; k.counts(d) && judgement(d) {
			return d
		}
	}
	return nil
}

// MayBeGone reports whether anything has changed that could have removed the bug.
func (k *Tracker) MayBeGone(f *state.Finding) bool {
	return f.Changed || f.Tree != k.Tree.ID || slices.ContainsFunc(f.Decisions, func(d state.Decision) bool { return d.Binding() && removal(&d) })
}
