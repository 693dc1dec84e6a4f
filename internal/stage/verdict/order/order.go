// Package order puts findings in the order in which every view lists them. It never leaves one out.
package order

import (
	"cmp"
	"slices"

	"github.com/bugbot/bugbot/state"
)

// Whole is how many entries a view shows in full. The rest get a line each.
const Whole = 3

// unknownOdds stands in where no referee gave any.
const unknownOdds = 50

// weight makes an S3 finding at odds of 40 level with an S2 one at 80.
var weight = map[state.Severity]int{state.S1: 1, state.S2: 4, state.S3: 8}

// An Entry is a finding, with the others that the same edit would mend.
type Entry struct {
	*state.Finding
	Also []*state.Finding
}

// Compare orders open findings before closed ones and blockers before the rest. Among blockers, proven
// regressions come first, and then severity and odds count together.
func Compare(a, b *state.Finding) int {
	first := func(is func(*state.Finding) bool) int {
		switch {
		case is(a) == is(b):
			return 0
		case is(a):
			return -1
		}
		return 1
	}
	blocks := func(f *state.Finding) bool { return f.Priority.Blocks() }
	regression := func(f *state.Finding) bool { return f.Proof.Regression() }
	if c := cmp.Or(first((*state.Finding).Live), first(blocks), first(regression)); c != 0 || !blocks(a) {
		return cmp.Or(c, state.WorstFirst(a, b))
	}
	return cmp.Or(cmp.Compare(worth(b), worth(a)), state.WorstFirst(a, b))
}

func worth(f *state.Finding) int {
	if f.Odds == nil {
		return weight[f.Severity] * unknownOdds
	}
	return weight[f.Severity] * *f.Odds
}

// Entries sorts findings, and folds the open ones of each group into the first of them.
func Entries(findings []*state.Finding) (entries []Entry) {
	at := map[string]int{}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), Compare) {
		if i, folded := at[f.Group]; folded && f.Live() {
			entries[i].Also = append(entries[i].Also, f)
			continue
		}
		if f.Group != "" && f.Live() {
			at[f.Group] = len(entries)
		}
		entries = append(entries, Entry{Finding: f})
	}
	return entries
}
