package state

import (
	"cmp"
	"slices"
	"strings"
)

// Severity is how much harm a bug does. The values sort from least to most.
type Severity string

// The severities.
const (
	S1 Severity = "S1" // minor
	S2 Severity = "S2" // wrong behaviour or a crash
	S3 Severity = "S3" // data loss or corruption, or an access bypass
)

// Confidence is how sure it is that a bug is real. The values sort from least to most.
type Confidence string

// The confidences.
const (
	C1 Confidence = "C1" // possible
	C2 Confidence = "C2" // probable
	C3 Confidence = "C3" // confirmed
)

// Priority is severity and confidence in one word.
type Priority string

// The priorities. Critical and High block ALL_CLEAN.
const (
	Info     Priority = "INFO"
	Low      Priority = "LOW"
	Medium   Priority = "MEDIUM"
	High     Priority = "HIGH"
	Critical Priority = "CRITICAL"
)

var (
	severities  = []Severity{S1, S2, S3}
	confidences = []Confidence{C1, C2, C3}
	priorities  = []Priority{Info, Low, Medium, High, Critical}
)

// Priorities returns every priority, lowest first.
func Priorities() []Priority { return slices.Clone(priorities) }

// Rank orders priorities: 0 for Info up to 4 for Critical, and -1 for anything else.
func (p Priority) Rank() int { return slices.Index(priorities, p) }

// Blocks reports whether an open finding of this priority stands in the way of ALL_CLEAN.
func (p Priority) Blocks() bool { return p == High || p == Critical }

// PriorityOf looks up the priority table: a step in either direction is one step in priority.
func PriorityOf(s Severity, c Confidence) Priority {
	return priorities[max(0, slices.Index(severities, s))+max(0, slices.Index(confidences, c))]
}

// Consensus returns the confidence that sightings add up to, and how many angles hit.
//
// One sighting is C2 at most, and each hit from a further angle adds a level.
// Only an angle's first hit counts, and the order of the angles does not matter.
func Consensus(sightings []Sighting) (Confidence, int) {
	var angles []string
	best, bestMiss := C1, C1
	for _, s := range sightings {
		switch {
		case !s.Hit:
			bestMiss = max(bestMiss, s.Confidence)
		case !slices.Contains(angles, s.Angle):
			angles = append(angles, s.Angle)
			best = max(best, s.Confidence)
		}
	}
	if len(angles) == 0 {
		return min(bestMiss, C2), 0
	}
	level := slices.Index(confidences, min(best, C2)) + len(angles) - 1
	return confidences[min(max(level, 0), len(confidences)-1)], len(angles)
}

// WorstFirst orders findings for reading: live ones first, then by priority, severity, hits and place.
func WorstFirst(a, b *Finding) int {
	if a.Live() != b.Live() {
		if a.Live() {
			return -1
		}
		return 1
	}
	if a.Priority != b.Priority {
		return b.Priority.Rank() - a.Priority.Rank()
	}
	return cmp.Or(strings.Compare(string(b.Severity), string(a.Severity)), b.Hits-a.Hits, byPlace(a, b))
}

func byPlace(a, b *Finding) int {
	if c := strings.Compare(a.File, b.File); c != 0 {
		return c
	}
	return cmp.Or(a.Line-b.Line, len(a.key)-len(b.key), strings.Compare(a.key, b.key))
}
