package shared

import (
	"cmp"
	"math"
	"slices"

	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	maxNearby = 8
	maxReason = 600 // bytes
)

// Nearby returns what people said when they dismissed findings in the same files as these, shared or not, nearest first.
// It includes dismissals whose code has changed since, and none that was reopened.
func (d *Folder) Nearby(k *track.Tracker, s *state.State, findings []*state.Finding) []prompt.Dismissal {
	distance := func(file string, line int) int {
		least := math.MaxInt
		for _, f := range findings {
			if f.File == file {
				least = min(least, max(0, f.Line-line, line-track.Lines(f).End))
			}
		}
		return least
	}
	var near []prompt.Dismissal
	add := func(file string, line int, title, reason string) {
		if reason != "" && distance(file, line) < math.MaxInt {
			near = append(near, prompt.Dismissal{File: file, Line: line, Title: text.Line(title), Reason: text.Clip(reason, maxReason)})
		}
	}
	mirrored := map[string]bool{}
	for _, f := range s.Findings {
		for _, decision := range slices.Backward(f.Decisions) {
			if reopens(decision) {
				break
			}
			if decision.Call == state.CallDismissed && !decision.Overruled {
				mirrored[decision.Source] = true
				add(f.File, f.Line, f.Title, decision.Reason)
			}
		}
	}
	for _, r := range d.current() {
		if !mirrored[r.path] {
			add(k.Home(r.anchor()), max(1, r.Line), r.Title.stored(), r.Reason.stored())
		}
	}
	slices.SortFunc(near, func(a, b prompt.Dismissal) int {
		return cmp.Or(cmp.Compare(distance(a.File, a.Line), distance(b.File, b.Line)),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Title, b.Title), cmp.Compare(a.Reason, b.Reason))
	})
	near = slices.Compact(near)
	return near[:min(len(near), maxNearby)]
}
