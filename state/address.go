package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
)

// Lookup returns the finding with this id or address, or nil.
func (s *State) Lookup(ref string) *Finding {
	if f := s.byID[ref]; f != nil {
		return f
	}
	return s.Findings[ref]
}

// Find is [State.Lookup] for what a person typed: an id in any letter case, or an
// address with backslashes or from a subfolder. The error says how to find the right one.
func (s *State) Find(ref string) (*Finding, error) {
	clean := path.Clean(strings.ReplaceAll(strings.TrimSpace(ref), `\`, "/"))
	if f := cmp.Or(s.Lookup(ref), s.Lookup(clean), s.byID[strings.ToLower(clean)]); f != nil {
		return f, nil
	}
	var fits []string
	for key := range s.Findings {
		if strings.HasSuffix(strings.ToLower("/"+key), strings.ToLower("/"+clean)) {
			fits = append(fits, key)
		}
	}
	slices.Sort(fits)
	switch len(fits) {
	case 0:
		return nil, fault.Causef("no finding has the id or address %q", ref).
			Remedyf("List them with `bugbot state`. An address moves with the code; an id does not.")
	case 1:
		return s.Findings[fits[0]], nil
	}
	return nil, fault.Causef("%q fits several findings: %s", ref, strings.Join(fits, ", ")).
		Remedyf("Give the whole address, or the id.")
}

// Sorted returns all findings, worst first.
func (s *State) Sorted() []*Finding {
	return slices.SortedFunc(maps.Values(s.Findings), WorstFirst)
}

// Add stores a new finding under a free address. If its id is empty or taken, it gets one.
func (s *State) Add(f *Finding) {
	for n := 0; f.ID == "" || s.byID[f.ID] != nil; n++ {
		sum := sha256.Sum256(fmt.Appendf(nil, "file %q\nline %d\ntitle %q\ntry %d\n", f.File, f.Line, f.Title, n))
		f.ID = fmt.Sprintf("b%x", sum[:4])[:7]
	}
	s.byID[f.ID] = f
	s.address(f)
}

// Absorb makes other a part of f, which from then on answers to both ids.
// The caller carries over the sightings and decisions.
func (s *State) Absorb(f, other *Finding) {
	delete(s.Findings, other.key)
	f.Aliases = append(append(f.Aliases, other.ID), other.Aliases...)
	for _, id := range f.Aliases {
		s.byID[id] = f
	}
	if f.key != place(f) && s.Findings[place(f)] == nil {
		delete(s.Findings, f.key)
		s.address(f)
	}
}

// Readdress gives a new address to each of these findings whose file or line has changed.
func (s *State) Readdress(findings ...*Finding) {
	var moved []*Finding
	for _, f := range findings {
		if rest, ok := strings.CutPrefix(f.key, place(f)); !ok || rest != "" && rest[0] != '#' {
			delete(s.Findings, f.key)
			moved = append(moved, f)
		}
	}
	slices.SortFunc(moved, byPlace)
	for _, f := range moved {
		s.address(f)
	}
}

func (s *State) address(f *Finding) {
	f.key = place(f)
	for n := 2; s.Findings[f.key] != nil; n++ {
		f.key = place(f) + "#" + strconv.Itoa(n)
	}
	s.Findings[f.key] = f
}

func place(f *Finding) string { return f.File + ":" + strconv.Itoa(f.Line) }

// index prepares a state that is new or freshly read.
func (s *State) index() {
	if s.Findings == nil {
		s.Findings = map[string]*Finding{}
	}
	if s.Coverage == nil {
		s.Coverage = map[string][]*Review{}
	}
	if s.Scopes == nil {
		s.Scopes = map[string]Choice{}
	}
	if s.Spend == nil {
		s.Spend = map[string]Spend{}
	}
	s.byID = make(map[string]*Finding, len(s.Findings))
	for key, f := range s.Findings {
		f.key = key
		s.byID[f.ID] = f
		for _, id := range f.Aliases {
			if other := s.byID[id]; other == nil || other.ID != id { // an id outranks an alias
				s.byID[id] = f
			}
		}
	}
}
