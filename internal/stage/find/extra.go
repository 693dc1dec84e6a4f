package find

import (
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/state"
)

// markExtraDue records whether a batch that has reached the minimum of angles is still yielding bugs, and so
// gets one more. It goes into the same save as the last credit, so that a crash cannot skip the extra angle.
func (p *Planner) markExtraDue(s *state.State, b PlannedBatch, fit angles.Fit) {
	l, first := p.View.Coverage, b.Pending[0]
	used := l.Used(s, first)
	if first.Recheck > 0 || !l.Complete(used) {
		return
	}
	more := len(p.View.Catalogue.Order(used, fit)) > 0 && p.stillFinding(s, b, fit, used)
	for _, n := range b.Pending {
		l.SetStillFinding(s, n, more)
	}
}

// extraAngles returns the next angle past the minimum, if the batch is due one.
func (p *Planner) extraAngles(s *state.State, b PlannedBatch, fit angles.Fit) []angles.Angle {
	n := b.Pending[0]
	if n.Recheck > 0 || len(p.Angles) > 0 || p.Shards > 0 || !p.View.Coverage.StillFinding(s, n) {
		return nil
	}
	n.Used, n.StillFinding = p.View.Coverage.Used(s, n), true
	return p.nextAngles(n, fit)
}

// stillFinding reports whether either of the last two angles added an S2 or S3 finding that none
// before it had. Last means in the catalogue's order, so that the timing of sessions plays no part.
func (p *Planner) stillFinding(s *state.State, b PlannedBatch, fit angles.Fit, used []string) bool {
	var order []string
	for _, a := range p.View.Catalogue.Order(nil, fit) {
		if slices.Contains(used, a.Name) {
			order = append(order, a.Name)
		}
	}
	earlier, last := order[:len(order)-2], order[len(order)-2:]
	by := func(f *state.Finding, names []string) bool {
		return slices.ContainsFunc(f.Sightings, func(s state.Sighting) bool { return s.Hit && slices.Contains(names, s.Angle) })
	}
	began := p.View.Coverage.Began(s, b.Pending[0])
	for _, f := range s.Findings {
		if f.Run >= began && f.Severity >= state.S2 && f.Status != state.Rejected && b.covers(f) && by(f, last) && !by(f, earlier) {
			return true
		}
	}
	return false
}
