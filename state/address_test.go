package state

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func add(s *State, file string, line int) *Finding {
	f := &Finding{File: file, Line: line, Title: "a bug", Severity: S2, Confidence: C2, Status: Open}
	s.Add(f)
	return f
}

func TestFindTakesWhatAPersonTypes(t *testing.T) {
	s := New()
	first, second, other := add(s, "store/items.go", 3), add(s, "store/items.go", 3), add(s, "api/items.go", 3)
	for ref, want := range map[string]*Finding{
		first.ID: first, strings.ToUpper(other.ID): other, "store/items.go:3": first, "store/items.go:3#2": second,
		`.\api\items.go:3`: other, "API/Items.go:3\r\n": other, "items.go:3#2": second,
		"items.go:3": nil, "tems.go:3#2": nil, "store/items.go:33": nil, "": nil,
	} {
		if got, err := s.Find(ref); got != want || (err != nil) != (want == nil) {
			t.Errorf("Find(%q) = %v, %v", ref, got, err)
		}
	}
}

func TestNoIDIsLostAsFindingsMoveAndMerge(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	s := New()
	owners := map[string]*Finding{add(s, "a.go", 1).ID: s.Sorted()[0]}
	for range 300 {
		all := s.Sorted()
		f, other := all[r.IntN(len(all))], all[r.IntN(len(all))]
		switch line := []int{1, 2, 11, 12}[r.IntN(4)]; {
		case r.IntN(3) == 0:
			f = add(s, "a.go", line)
			owners[f.ID] = f
		case r.IntN(3) == 0 && f != other:
			s.Absorb(f, other)
			for id := range owners {
				if owners[id] == other {
					owners[id] = f
				}
			}
		default:
			f.Line, other.Line = other.Line, line
			s.Readdress(all...)
		}
		for id, f := range owners {
			if at, _, _ := strings.Cut(f.Key(), "#"); s.Lookup(id) != f || s.Findings[f.Key()] != f || at != place(f) {
				t.Fatalf("%s at %s has the address %s", id, place(f), f.Key())
			}
		}
	}
	again := must(Decode("state", must(s.Encode())))
	for id, f := range owners {
		if got := again.Lookup(id); got == nil || got.Key() != f.Key() {
			t.Errorf("%s is lost in a save", id)
		}
	}
}
