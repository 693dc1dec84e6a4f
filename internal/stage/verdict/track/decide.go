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
	f.Print = source.Fingerprint(k.Tree.Text(f.File), Lines(f))
}

// Decide records a decision on f, with the code that it is made on: f's own and that cited for it.
func (k *Tracker) Decide(f *state.Finding, d state.Decision, cited ...Place) {
	d.Time = time.Now().UTC().Truncate(time.Second)
	d.Sightings, d.Version, d.Tree = len(f.Sightings), k.Tree.Version(f.File), k.Tree.ID
	code := k.Marks(append(k.reported(f), cited...)...)
	switch {
	case !d.Binding(), d.Call == state.CallReopened:
	case d.Call == state.CallDismissed:
		f.Print = source.Fingerprint(k.Tree.Text(f.File), Lines(f))
		d.Print, d.Owner = f.Print, owner(f, k.Tree.Text(f.File))
	case removal(&d):
		d.Removed = append(d.Removed, k.removed(f)...)
		if len(d.Removed) == 0 && d.By != state.ByLinter {
			d.RestsOn = code // nothing tells when the bug is back, so any edit here calls for a new look
		}
	default:
		d.RestsOn = code
		k.overrule(f, &d)
		if confirms(&d) && d.By != state.ByProof {
			d.Base = k.Base
		}
		if d.Call != state.CallRefuted {
			f.Code = slices.Clone(code)
			k.seen(f)
		}
	}
	f.Decisions = append(f.Decisions, d)
	k.Rate(f)
}

// overrule retires the earlier judgements on this same code, so that none comes back when d lapses.
func (k *Tracker) overrule(f *state.Finding, d *state.Decision) {
	for i := range f.Decisions {
		old := &f.Decisions[i]
		if judgement(old) && k.counts(old) && old.Replay == d.Replay && k.Intact(old.RestsOn) {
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
