// Package filter picks findings by status and priority, for the commands that list them.
package filter

import (
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/state"
)

const all = "all"

// A Filter says which findings to list. The zero value keeps the open ones.
type Filter struct {
	statuses []string
	least    int // the rank of the lowest priority
}

// Parse reads statuses and a lowest priority as a person typed them. Both may be empty.
func Parse(statuses []string, minPriority string) (Filter, error) {
	var f Filter
	known := []string{all}
	for _, s := range state.Statuses() {
		known = append(known, string(s))
	}
	for _, s := range state.PublicationStatuses() {
		known = append(known, string(s))
	}
	for _, s := range statuses {
		if !slices.Contains(known, strings.ToLower(s)) {
			return f, fault.Causef("%q is no status", s).Remedyf("Use one of %s.", strings.Join(known, ", "))
		}
		f.statuses = append(f.statuses, strings.ToLower(s))
	}
	if minPriority != "" {
		f.least = state.Priority(strings.ToUpper(minPriority)).Rank()
		if f.least < 0 {
			return f, fault.Causef("%q is no priority", minPriority).
				Remedyf("Use one of %s.", strings.ToLower(text.List(state.Priorities(), 5)))
		}
	}
	return f, nil
}

// Keeps reports whether a finding is to be listed. One whose code is not in the tree is listed only
// with "all" or by the status of its publication.
func (x Filter) Keeps(f *state.Finding) bool {
	switch {
	case max(0, f.Priority.Rank()) < x.least:
		return false
	case len(x.statuses) == 0:
		return f.Live()
	case slices.Contains(x.statuses, string(f.PublicationStatus())):
		return true
	}
	return slices.Contains(x.statuses, all) || !f.Absent && slices.Contains(x.statuses, string(f.Status))
}
