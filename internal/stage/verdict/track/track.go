// Package track keeps findings up to date as the code changes.
//
// It moves them with edits and renames, records the code that each decision was
// made on, and works out from those records how each finding stands in a given
// tree. A heuristic here may keep a finding open or send it to a judge, and may never close it.
package track

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/tree"
	"github.com/bugbot/bugbot/state"
)

// A Tracker reads findings against one tree. Use it under the lock of the state.
type Tracker struct {
	Tree     *tree.Tree
	Base     string // the commit that the scope is a change from, if it is one
	Replay   bool   // decisions from recordings count
	Unjudged bool   // findings stand on consensus and wait for no judge

	checks sync.Map // by tree; see lostACheck
	edits  sync.Map // by tree.Edit; see editsIn

	samples sync.Map // by file; see sample
	alike   sync.Map // by file and sample; see lookalikes
}

// Sync brings the place, rating and status of every finding up to date with the tree.
// It returns the findings that were closed and have opened again.
func (k *Tracker) Sync(s *state.State) (reopened []*state.Finding) {
	m := &mover{Tracker: k, tree: k.Tree, state: s}
	m.reviewed = sync.OnceValue(m.lastReviewed)
	for _, f := range s.Findings {
		m.upgrade(f)
	}
	m.followRenames()
	// In this order, what is worked out for a tree or a file serves all its findings before it is let go.
	all := slices.SortedFunc(maps.Values(s.Findings), func(a, b *state.Finding) int {
		return cmp.Or(cmp.Compare(a.Tree, b.Tree), cmp.Compare(a.File, b.File))
	})
	for _, f := range all {
		if f.Status == state.Rejected {
			continue
		}
		was := f.Status
		m.follow(f)
		k.Rate(f)
		if f.Live() && was != state.Open && was != state.Preexisting {
			reopened = append(reopened, f)
		}
	}
	s.Readdress(all...)
	slices.SortFunc(reopened, state.WorstFirst)
	return reopened
}

// Lines returns a finding's own lines.
func Lines(f *state.Finding) source.Range {
	return source.Range{Start: f.Line, End: max(f.Line, f.EndLine)}
}

// A Place is some lines of a file in the tree.
type Place struct {
	File  string
	Range source.Range
}

func (p Place) overlaps(o Place) bool { return p.File == o.File && p.Range.Overlaps(o.Range) }

// Where returns where the code that a sighting cited stands now. If that cannot be told, it is the finding's place.
func (k *Tracker) Where(f *state.Finding, s state.Sighting) Place {
	if s.Version != "" && k.Tree.Version(s.File) != "" && !slices.Contains(f.Former, s.File) {
		if _, ok := k.Tree.Diff(s.Version, s.File); ok {
			r, _ := k.Tree.Follow(s.Version, s.File, source.Range{Start: s.Line, End: max(s.Line, s.EndLine)})
			return Place{s.File, r}
		}
	}
	return Place{f.File, Lines(f)}
}

// Places returns the finding's own place, then those of its sightings and of the code that its last judge relied on.
func (k *Tracker) Places(f *state.Finding) []Place {
	places := k.reported(f)
	for _, m := range f.Code {
		if r, ok := k.stretch(m); ok {
			r, _ = k.Tree.Follow(m.Version, m.File, r)
			places = append(places, Place{m.File, r})
		}
	}
	return places
}

func (k *Tracker) reported(f *state.Finding) []Place {
	places := []Place{{f.File, Lines(f)}}
	for _, s := range f.Sightings {
		if p := k.Where(f, s); !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	return places
}

// Stands reports whether the code that a report of f quoted is still where f has followed it to.
func (k *Tracker) Stands(f *state.Finding, s state.Sighting) bool {
	at := k.Where(f, s)
	return s.Version == k.Tree.Version(at.File) ||
		quotedAt(&state.Finding{File: at.File, Line: at.Range.Start, EndLine: at.Range.End, Snippet: s.Snippet}, k.Tree.Text(at.File))
}
