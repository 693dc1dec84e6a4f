package track

import (
	"slices"
	"time"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/state"
)

// Sight adds a report of f at a place in the tree. A finding that was thought gone opens again.
func (k *Tracker) Sight(f *state.Finding, s state.Sighting) {
	for d := k.Holding(f); d != nil && removal(d); d = k.Holding(f) {
		d.Overruled = true
	}
	f.Sightings = append(f.Sightings, s)
	f.Code = slices.DeleteFunc(f.Code, func(m state.Mark) bool { return !present(k.Tree, m) })
	for _, m := range k.Marks(Place{f.File, Lines(f)}, k.Where(f, s)) {
		if !slices.ContainsFunc(f.Code, func(o state.Mark) bool { return sameCode(m, o) }) {
			f.Code = append(f.Code, m)
		}
	}
	k.seen(f)
	k.Rate(f)
}

// seen notes that the bug is in the tree as it is.
func (k *Tracker) seen(f *state.Finding) {
	f.Version, f.Tree, f.Absent = k.Tree.Version(f.File), k.Tree.ID, false
	if f.Version != "" {
		f.Print = source.Fingerprint(k.Tree.Text(f.File), Lines(f))
	}
	if slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Session != "" || s.Severity >= state.S2 }) {
		k.Tree.Remember()
	}
}

// stamp records in d when it is made, and on what.
func (k *Tracker) stamp(f *state.Finding, d *state.Decision) {
	d.Time = time.Now().UTC().Truncate(time.Second)
	d.Sightings, d.Version, d.Tree, d.Code = len(f.Sightings), k.Tree.Version(f.File), k.Tree.ID, k.Tree.Code()
	d.Exact = d.Version == "" // nothing marks code that cannot be found
	d.Rewritten = removal(d) && d.By != state.ByLinter && !k.quoted(f)
}

// Decide records a decision on f, with the code that it is made on: f's own and that cited for it.
func (k *Tracker) Decide(f *state.Finding, d state.Decision, cited ...Place) {
	if d.Binding() && confirms(&d) {
		k.followJudge(f, cited)
	}
	k.stamp(f, &d)
	switch {
	case !d.Binding(), d.Call == state.CallReopened:
	case d.Call == state.CallDismissed:
		d.Print, d.Owner = k.Prints(f)
		f.Print = d.Print
	case removal(&d):
		if fix := k.UnjudgedFix(f); fix != nil && d.By != state.ByPerson {
			d.Call, d.Removed, d.RestsOn = state.CallFixed, slices.Clone(fix.Removed), slices.Clone(fix.RestsOn)
		} else {
			k.close(f, &d, cited)
		}
	default:
		own := k.reported(f)
		if d.Call == state.CallRefuted && !slices.ContainsFunc(cited, func(p Place) bool { return !k.near(f, p) }) {
			d.Uncited, cited = true, append(cited, k.neighbours(f, d.Reason)...)
			k.Tree.Remember()
		}
		d.RestsOn = k.Marks(append(own, cited...)...)
		k.overrule(f, &d)
		if confirms(&d) && d.By != state.ByProof {
			d.Base = k.Base
		}
		if d.Call != state.CallRefuted && !d.Exact {
			f.Code = slices.Clone(d.RestsOn)
			k.seen(f)
		}
	}
	f.Decisions = append(f.Decisions, d)
	k.Rate(f)
}

// followJudge moves f to where a judge has found its bug, if its code is no longer at its own place.
func (k *Tracker) followJudge(f *state.Finding, cited []Place) {
	if len(cited) > 0 && !slices.ContainsFunc(cited, func(p Place) bool { return p.File == f.File }) && !k.Intact(f.Code) && !k.quoted(f) {
		(&mover{Tracker: k, tree: k.Tree}).relocate(f, cited[0].File, &cited[0].Range)
	}
}

// Doubt takes back the refutation of f, so that a judge hears the claim again.
func (k *Tracker) Doubt(f *state.Finding) {
	if d := k.Holding(f); d != nil && d.Call == state.CallRefuted && !k.madeHere(f, d) {
		d.Overruled = true
	}
}

// overrule retires the earlier judgements on this same code, so that none comes back when d lapses.
func (k *Tracker) overrule(f *state.Finding, d *state.Decision) {
	for i := range f.Decisions {
		old := &f.Decisions[i]
		if judgement(old) && k.counts(old) && old.Replay == d.Replay && k.applies(f, old) {
			d.Final = d.Final || d.Call == state.CallRefuted && old.Call == state.CallRefuted && (old.Final || outvoted(f, old))
			old.Overruled = true
		}
	}
}

// removal reports whether d says that the bug was taken out.
func removal(d *state.Decision) bool { return d.Call == state.CallGone || d.Call == state.CallFixed }

// judgement reports whether d decides that the claim is true or false.
func judgement(d *state.Decision) bool {
	return confirms(d) || d.Call == state.CallRefuted || d.Call == state.CallUnsure
}

func confirms(d *state.Decision) bool {
	return d.Call == state.CallReal || d.Call == state.CallPreexisting
}
