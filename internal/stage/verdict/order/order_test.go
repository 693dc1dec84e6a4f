package order

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/state"
)

func TestEntries(t *testing.T) {
	type change func(*state.Finding)
	finding := func(id string, changes ...change) *state.Finding {
		f := &state.Finding{ID: id, File: id, Status: state.Open, Priority: state.High, Severity: state.S2}
		for _, c := range changes {
			c(f)
		}
		return f
	}
	odds := func(n int) change { return func(f *state.Finding) { f.Odds = &n } }
	proof := func(base state.ProofResult, stale bool) change {
		return func(f *state.Finding) { f.Proof = &state.Proof{Head: state.ProofFail, Base: base, Stale: stale} }
	}
	critical := func(f *state.Finding) { f.Priority, f.Severity = state.Critical, state.S3 }
	low := func(f *state.Finding) { f.Priority, f.Severity = state.Low, state.S1 }
	closed := func(f *state.Finding) { f.Status = state.Refuted }
	grouped := func(f *state.Finding) { f.Group = "g" }

	for _, test := range []struct {
		name, want string
		findings   []*state.Finding
	}{
		{"a regression comes first", "b a", []*state.Finding{finding("a", critical, odds(100)), finding("b", odds(0), proof(state.ProofPass, false))}},
		{"other proofs do not", "c a b", []*state.Finding{finding("a", proof(state.ProofPass, true)), finding("b", proof(state.ProofFail, false)), finding("c", critical)}},
		{"severity and odds count together", "c b a", []*state.Finding{finding("a", critical, odds(10)), finding("b"), finding("c", odds(90))}},
		{"no odds put a blocker behind the rest", "c b a", []*state.Finding{finding("a", critical, closed), finding("b", low, odds(100)), finding("c", odds(0))}},
		{"a group goes where its first does", "c+a b", []*state.Finding{finding("a", low, grouped), finding("b"), finding("c", critical, grouped)}},
		{"closed findings are not folded", "c a b", []*state.Finding{finding("a", closed, grouped), finding("b", closed, grouped), finding("c", grouped)}},
	} {
		var got []string
		for _, e := range Entries(test.findings) {
			ids := e.ID
			for _, f := range e.Also {
				ids += "+" + f.ID
			}
			got = append(got, ids)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", test.name, got, test.want)
		}
	}
}
