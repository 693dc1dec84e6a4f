package state

import (
	"slices"
	"testing"
)

func TestAMergeNeverMakesASentFindingDueAgain(t *testing.T) {
	for _, sent := range []PublicationStatus{PublicationPosting, PublicationUncertain, PublicationSubmitted, PublicationDuplicate} {
		a := &Publication{Status: sent, Requests: []string{"a"}}
		for _, b := range []*Publication{nil, {Status: PublicationPending, Requests: []string{"b"}}, {Status: PublicationInvalid}, {Status: PublicationStale}} {
			for _, got := range []*Publication{a.Merge(b), b.Merge(a)} {
				if got.Status != sent || !slices.Contains(got.Requests, "a") || b != nil && len(got.Requests) != 1+len(b.Requests) {
					t.Errorf("%+v and %+v give %+v", a, b, got)
				}
			}
		}
	}
}
