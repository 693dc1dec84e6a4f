package state

import (
	"maps"
	"slices"
)

// Clone returns a copy that later changes to s do not reach.
func (s *State) Clone() *State {
	c := *s
	c.Trees = slices.Clone(s.Trees)
	c.Sessions, c.Merged, c.Scopes, c.Spend = slices.Clone(s.Sessions), slices.Clone(s.Merged), maps.Clone(s.Scopes), maps.Clone(s.Spend)
	c.Findings, c.Coverage, c.Tests = make(map[string]*Finding, len(s.Findings)), make(map[string][]*Review, len(s.Coverage)), nil
	for key, f := range s.Findings {
		c.Findings[key] = f.Clone()
	}
	for path, reviews := range s.Coverage {
		for _, r := range reviews {
			review := *r
			review.Parts = maps.Clone(r.Parts)
			c.Coverage[path] = append(c.Coverage[path], &review)
		}
	}
	for _, t := range s.Tests {
		c.Tests = append(c.Tests, new(*t))
	}
	c.index()
	return &c
}

// Clone returns a copy that later changes to f do not reach.
func (f *Finding) Clone() *Finding {
	c := *f
	c.Sightings = slices.Clone(f.Sightings)
	c.Decisions = slices.Clone(f.Decisions)
	c.Attempts = slices.Clone(f.Attempts)
	c.Doubts = slices.Clone(f.Doubts)
	c.Aliases = slices.Clone(f.Aliases)
	c.Code = slices.Clone(f.Code)
	c.Former = slices.Clone(f.Former)
	c.Publication = f.Publication.Clone()
	if f.Proof != nil {
		c.Proof = new(*f.Proof)
	}
	if f.Odds != nil {
		c.Odds = new(*f.Odds)
	}
	if f.Lint != nil {
		c.Lint = new(*f.Lint)
	}
	for i, s := range c.Sightings {
		c.Sightings[i].Via = slices.Clone(s.Via)
	}
	for i, d := range c.Decisions {
		c.Decisions[i].RestsOn, c.Decisions[i].Removed = slices.Clone(d.RestsOn), slices.Clone(d.Removed)
	}
	for i, a := range c.Attempts {
		c.Attempts[i].Code = slices.Clone(a.Code)
		if a.Test != nil {
			c.Attempts[i].Test = new(*a.Test)
			c.Attempts[i].Test.Files = slices.Clone(a.Test.Files)
		}
	}
	return &c
}
