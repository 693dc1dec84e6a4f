package find

import (
	"cmp"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/state"
)

// A Planner works out which find sessions a view is due.
type Planner struct {
	View   *scope.View
	Angles []string // if any, only these

	// With Shards above 0, it plans only the share of the shard with that number, counted from 1.
	Shard, Shards int

	home map[string]batch.Batch // see homes
	once sync.Once
}

// A PlannedBatch is a batch with the number of find sessions that it is due.
type PlannedBatch struct {
	batch.Batch
	Sessions int

	only func(angles.Angle) bool // if not nil, picks from the angles that it is due
}

// Batches packs pending files. The state must be synced with the view.
func (p *Planner) Batches(s *state.State, pending []coverage.Pending) (batches []PlannedBatch) {
	for _, b := range p.pack(pending) {
		batches = append(batches, PlannedBatch{Batch: b, Sessions: len(p.unseen(s, b, p.dueOn(b, nil)))})
	}
	productFirst(batches)
	return batches
}

// covers reports whether a finding was reported in, or while reviewing, one of the batch's files.
func (b PlannedBatch) covers(f *state.Finding) bool {
	return scope.Touches(f, func(file string) bool {
		for _, n := range b.Pending {
			if n.Path == file {
				return true
			}
		}
		return false
	})
}

// Pending returns the files that are due some angle.
func (p *Planner) Pending(s *state.State) []coverage.Pending {
	if len(p.Angles) == 0 {
		return slices.DeleteFunc(p.View.Assess(s), func(n coverage.Pending) bool { return n.Done })
	}
	return slices.DeleteFunc(p.View.Coverage.Direct(s, p.View.Targets), func(n coverage.Pending) bool {
		return !slices.ContainsFunc(p.Angles, func(name string) bool { return !slices.Contains(n.Used, name) })
	})
}

// nextAngles returns the angles that a file is due, in order.
func (p *Planner) nextAngles(n coverage.Pending, fit angles.Fit) []angles.Angle {
	order := p.View.Catalogue.Order(n.Used, fit)
	switch {
	case len(p.Angles) > 0:
		return slices.DeleteFunc(order, func(a angles.Angle) bool { return !slices.Contains(p.Angles, a.Name) })
	case n.Recheck > 0:
		return order[:coverage.RecheckAngles-len(n.Used)]
	case n.StillFinding:
		return order[:min(1, len(order))]
	}
	return p.View.Catalogue.Plan(n.Used, fit, p.View.Coverage.Minimum)
}

// unseen returns the tasks that these angles take on a batch, less those of a split file that are done.
func (p *Planner) unseen(s *state.State, b batch.Batch, due []angles.Angle) []Task {
	var tasks []Task
	for _, a := range due {
		for _, part := range b.Parts {
			if len(b.Parts) == 1 || !p.View.Coverage.Seen(s, part[0].Pending, a.Name, part[0].Range) {
				tasks = append(tasks, Task{Angle: a, Part: part})
			}
		}
	}
	return tasks
}

// fit weighs the angles by what a batch's files hold.
func (p *Planner) fit(b batch.Batch) angles.Fit {
	texts := make([][]string, len(b.Pending))
	for i, n := range b.Pending {
		texts[i] = p.View.Tree.Text(n.Path)
	}
	return angles.FitOf(texts...)
}

// freshBatches packs the whole scope, whatever reviews it has had.
func (p *Planner) freshBatches() []batch.Batch {
	pending := make([]coverage.Pending, len(p.View.Targets))
	for i, t := range p.View.Targets {
		pending[i] = coverage.Pending{Path: t.Path, Version: t.Version, Base: t.BaseVersion, BasePath: t.BasePath}
	}
	return p.pack(pending)
}

func (p *Planner) pack(pending []coverage.Pending) []batch.Batch {
	return batch.Pack(p.View.Tree, pending, cmp.Or(p.View.Settings.BatchLines, batch.DefaultLines))
}

// Parts returns the whole scope as finders are shown it.
func (p *Planner) Parts() (parts []batch.Part) {
	for _, b := range p.freshBatches() {
		parts = append(parts, b.Parts...)
	}
	return parts
}
