package bugbot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/stage/find/batch"
	"github.com/bugbot/bugbot/state"
)

// A Shard is one of several runs that share the finding out. The zero value is no shard.
type Shard struct {
	Index int `json:"index"` // counted from 1
	Of    int `json:"of"`
}

func (s Shard) check() error {
	if s != (Shard{}) && (s.Index < 1 || s.Index > s.Of) {
		return fault.Causef("there is no shard %d of %d", s.Index, s.Of).Remedyf("Write it as I/N, with I from 1 to N.")
	}
	return nil
}

// share returns those of the due angles that fall to this shard. They are dealt out by their
// place in the order of all angles, which neither the seed nor earlier progress changes.
func (p *pass) share(home batch.Batch, fit angles.Fit, due []angles.Angle) []angles.Angle {
	first := fnv.New32a()
	_, _ = first.Write([]byte(home.Pending[0].Path))
	order := p.catalogue.Order(nil, fit)
	return slices.DeleteFunc(due, func(a angles.Angle) bool {
		place := slices.IndexFunc(order, func(o angles.Angle) bool { return o.Name == a.Name })
		return (int(first.Sum32()>>2)+place)%p.Shard.Of != p.Shard.Index-1
	})
}

// homes returns the batch that each file is in when nothing has been reviewed.
// Progress packs the files anew, so a share that went by today's batches would shift when a shard resumes.
func (p *pass) homes() map[string]batch.Batch {
	byPath := map[string]batch.Batch{}
	for _, b := range p.freshBatches() {
		for _, n := range b.Pending {
			byPath[n.Path] = b
		}
	}
	return byPath
}

// dueOn returns the angles that this run is to hold on a batch.
func (p *pass) dueOn(b batch.Batch, fit angles.Fit) []angles.Angle {
	n := b.Pending[0]
	if p.Shard.Of == 0 {
		return p.nextAngles(n, fit)
	}
	home := p.home()[n.Path]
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

// codeID identifies the source of the tree, whatever else a machine has put beside it.
func (p *pass) codeID() string {
	h := sha256.New()
	for _, f := range p.tree.Files {
		if f.Reason == "" {
			fmt.Fprintf(h, "%q %s\n", f.Path, f.Version)
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

func (p *pass) shardRecord() *state.Shard {
	if p.Shard.Of == 0 {
		return nil
	}
	return &state.Shard{Index: p.Shard.Index, Of: p.Shard.Of, Code: p.codeID()}
}

// shard does a share of the finding. It has passed if it did all of its share.
func (r *run) shard(ctx context.Context) error {
	r.conclude = func(result *Result) {
		result.Shard, result.Verdict, result.Passed = &r.Shard, state.Incomplete, result.Gates.Unfinished == ""
	}
	return cmp.Or(r.round(ctx, 1), ctx.Err())
}
