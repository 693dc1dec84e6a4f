package bugbot

import (
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/state"
)

// conclude notes whether a batch that has enough angles is due another. It goes into
// the same save as the last credit, so that a crash cannot skip the further angles.
func (p *pass) conclude(s *state.State, b work, fit angles.Fit) {
	l, first := p.ledger, b.Pending[0]
	used := l.Used(s, first)
	if first.Recheck > 0 || !l.Complete(used) {
		return
	}
	more := len(p.catalogue.Order(used, fit)) > 0 && p.fruitful(s, b, fit, used)
	for _, n := range b.Pending {
		l.SetStillFinding(s, n, more)
	}
}

// further returns the next angle past the minimum, if the batch is due one.
func (p *pass) further(s *state.State, b work, fit angles.Fit) []angles.Angle {
	n := b.Pending[0]
	if n.Recheck > 0 || len(p.Angles) > 0 || p.Shard.Of > 0 || !p.ledger.StillFinding(s, n) {
		return nil
	}
	n.Used, n.StillFinding = p.ledger.Used(s, n), true
	return p.nextAngles(n, fit)
}

// fruitful reports whether either of the last two angles added an S2 or S3 finding that none
// before it had. Last means in the catalogue's order, so that the timing of sessions plays no part.
func (p *pass) fruitful(s *state.State, b work, fit angles.Fit, used []string) bool {
	var order []string
	for _, a := range p.catalogue.Order(nil, fit) {
		if slices.Contains(used, a.Name) {
			order = append(order, a.Name)
		}
	}
	earlier, last := order[:len(order)-2], order[len(order)-2:]
	by := func(f *state.Finding, names []string) bool {
		return slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Hit && slices.Contains(names, s.Angle) })
	}
	began := p.ledger.Began(s, b.Pending[0])
	for _, f := range s.Findings {
		if f.Run >= began && f.Severity >= state.S2 && f.Status != state.Rejected && b.holds(f) && by(f, last) && !by(f, earlier) {
			return true
		}
	}
	return false
}
