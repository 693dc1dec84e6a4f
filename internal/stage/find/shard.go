package find

import (
	"hash/fnv"
	"maps"
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/state"
)

// share returns those of the due angles that fall to this shard. They are dealt out by their
// place in the order of all angles, which neither the seed nor earlier progress changes.
func (p *Planner) share(home batch.Batch, fit angles.Fit, due []angles.Angle) []angles.Angle {
	first := fnv.New32a()
	_, _ = first.Write([]byte(home.Pending[0].Path))
	order := p.View.Catalogue.Order(nil, fit)
	return slices.DeleteFunc(due, func(a angles.Angle) bool {
		place := slices.IndexFunc(order, func(o angles.Angle) bool { return o.Name == a.Name })
		return (int(first.Sum32()>>2)+place)%p.Shards != p.Shard-1
	})
}

// homes returns the batch that each file is in when nothing has been reviewed.
// Progress packs the files anew, so a share that went by today's batches would shift when a shard resumes.
func (p *Planner) homes() map[string]batch.Batch {
	p.once.Do(func() {
		p.home = map[string]batch.Batch{}
		for _, b := range p.freshBatches() {
			for _, n := range b.Pending {
				p.home[n.Path] = b
			}
		}
	})
	return p.home
}

// dueOn returns the angles that this run is to run on a batch.
func (p *Planner) dueOn(b batch.Batch, fit angles.Fit) []angles.Angle {
	n := b.Pending[0]
	if p.Shards == 0 {
		return p.nextAngles(n, fit)
	}
	home, ok := p.homes()[n.Path]
	if !ok { // the file has been removed
		home = batch.Batch{Pending: []coverage.Pending{n}}
	}
	fit = p.fit(home)
	// A shard that resumes keeps to the angles that all shards began with.
	used := n.Used
	n.Used = nil
	due := p.nextAngles(n, fit)
	if n.StillFinding || slices.ContainsFunc(used, func(name string) bool {
		return !slices.ContainsFunc(due, func(a angles.Angle) bool { return a.Name == name })
	}) {
		due = p.nextAngles(b.Pending[0], fit)
	}
	return p.share(home, fit, slices.DeleteFunc(slices.Clone(due), func(a angles.Angle) bool { return slices.Contains(used, a.Name) }))
}

// Join brings the coverage and the findings of other states, such as those of shards, into s.
func (p *Planner) Join(s *state.State, others []*state.State) {
	for _, other := range others {
		p.View.Sync(other)
	}
	open := p.unfinished(append([]*state.State{s}, others...))
	for _, other := range others {
		coverage.Merge(s, other)
	}
	p.View.Merger().Import(s, others)
	p.View.Sync(s)

	// Whether a file is due extra angles depends on what all of them found, which no shard knew.
	var complete []coverage.Pending
	for _, t := range p.View.Targets {
		for _, n := range open[t.Path] {
			if n.Used = p.View.Coverage.Used(s, n); p.View.Coverage.Complete(n.Used) {
				complete = append(complete, n)
				break
			}
		}
	}
	for _, b := range p.pack(complete) {
		p.markExtraDue(s, PlannedBatch{Batch: b}, p.fit(p.homes()[b.Pending[0].Path]))
	}
}

// unfinished returns what each state lacks for the files on which none of them has enough angles.
func (p *Planner) unfinished(states []*state.State) map[string][]coverage.Pending {
	open := map[string][]coverage.Pending{}
	for _, s := range states {
		for _, n := range p.Pending(s) {
			if !n.StillFinding {
				open[n.Path] = append(open[n.Path], n)
			}
		}
	}
	maps.DeleteFunc(open, func(_ string, pending []coverage.Pending) bool { return len(pending) < len(states) })
	return open
}
