// Package verdict works out the four gates from the state and the code, and runs the tests for the last of them.
//
// Nothing else decides ALL_CLEAN, and no words of a model can.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/stage/find/coverage"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/stage/verdict/regress"
	"github.com/bugbot/bugbot/state"
	"github.com/bugbot/bugbot/triggers"
)

// Gates works out how a state, synced with the view, stands against the four gates.
func Gates(v *scope.View, s *state.State) state.Gates {
	findings := v.InScope(s)
	g := state.Gates{Scope: v.Name, ScopeKind: v.Kind(), Files: len(v.Targets) + len(v.Selection.TooLarge), Findings: FindingsGate(findings)}
	g.Triggers, g.Angles = coverageGates(v, v.Assess(s))
	g.Tests = v.Suite.Gate(s, regress.Required(findings, v.Tracker))

	note := func(when bool, text string) {
		if when {
			g.Notes = append(g.Notes, text)
		}
	}
	note(v.Replay, "replayed answers")
	note(g.Files == 0, "nothing to review")
	note(v.Unjudged, "findings not judged (--verify none)")
	note(g.Angles.Rechecked > 0, text.Count(g.Angles.Rechecked, "changed line")+" covered by a recheck")
	note(g.Tests.Status == state.TestsWaived, "tests waived (--test none)")
	note(len(g.Tests.Known) > 0, text.Count(len(g.Tests.Known), "known failing test"))
	note(g.Tests.Pass && len(g.Tests.Withheld) > 0, "tests were skipped without "+text.List(g.Tests.Withheld, 3))
	note(len(g.Tests.Flaky) > 0, "flaky: "+text.List(g.Tests.Flaky, 3))
	note(len(v.Selection.Skipped) > 0, "could not read "+text.List(v.Selection.Skipped, 3))
	outside := blockersOutside(v, s)
	note(outside > 0, text.Count(outside, "open blocker")+" outside this scope (see `bugbot state`)")
	g.Notes = append(g.Notes, v.Doubts(s)...)
	g.Notes = append(g.Notes, s.Prepass.Notes...)
	return g
}

func blockersOutside(v *scope.View, s *state.State) (n int) {
	for _, f := range s.Findings {
		if f.Live() && f.Priority.Blocks() && !v.Counts(f) {
			n++
		}
	}
	return n
}

// FindingsGate sorts the findings in scope into those that block and those that wait.
func FindingsGate(findings []*state.Finding) (g state.FindingsGate) {
	critical := 0
	for _, f := range findings {
		switch {
		case !f.Live():
		case f.Waits == state.ForPerson:
			g.ForPerson = append(g.ForPerson, f.ID)
		case f.Priority.Blocks() && (f.Waits == "" || f.Confirmed && f.Changed):
			g.Blockers = append(g.Blockers, f.ID)
			if f.Priority == state.Critical {
				critical++
			}
		case f.Waits == state.ForJudge:
			g.ForJudge = append(g.ForJudge, f.ID)
		}
	}
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{
		{critical, "critical"}, {len(g.Blockers) - critical, "high"},
		{len(g.ForPerson), "waiting for a person"}, {len(g.ForJudge), "waiting for a judge"},
	} {
		if part.n > 0 {
			parts = append(parts, text.Number(part.n)+" "+part.what)
		}
	}
	g.Pass, g.Detail = len(parts) == 0, strings.Join(parts, ", ")
	if g.Pass {
		g.Detail = "none critical or high, none waiting"
	}
	return g
}

func coverageGates(v *scope.View, pending []coverage.Pending) (t state.TriggersGate, a state.AnglesGate) {
	a = state.AnglesGate{Required: v.Coverage.Minimum, TooLarge: v.Selection.TooLarge}
	var lacking, toRecheck, stillFinding []string
	var sets [][]string // the distinct sets of angles that files have had
	seen := map[string]bool{}
	for _, n := range pending {
		used := n.Used
		switch {
		case n.Recheck > 0 && n.Done:
			a.Rechecked += n.Recheck
			used = n.Inherited
		case n.Recheck > 0:
			toRecheck, used = append(toRecheck, n.Path), nil
		case n.StillFinding:
			stillFinding = append(stillFinding, n.Path)
		case !n.Done:
			lacking = append(lacking, n.Path)
		}
		if key := strings.Join(used, " "); !seen[key] {
			seen[key] = true
			sets = append(sets, used)
		}
	}
	if len(a.TooLarge) > 0 {
		sets = append(sets, nil)
	}
	var categories []angles.Category
	for i, used := range sets {
		progress := v.Catalogue.Measure(used)
		if i == 0 {
			a.Done, a.Used = progress.Angles, slices.Clone(used)
		}
		a.Done = min(a.Done, progress.Angles)
		a.Used = slices.DeleteFunc(a.Used, func(name string) bool { return !slices.Contains(used, name) })
		t.Missing, categories = append(t.Missing, progress.MissingTriggers...), append(categories, progress.MissingCategories...)
	}
	t.Missing = slices.DeleteFunc(triggers.All(), func(x triggers.Trigger) bool { return !slices.Contains(t.Missing, x) })
	a.Lacking = len(lacking) + len(toRecheck) + len(stillFinding) + len(a.TooLarge)
	t.Pass, a.Pass = len(t.Missing) == 0, a.Lacking == 0

	all := len(triggers.All())
	t.Detail = fmt.Sprintf("%d of %d", all-len(t.Missing), all)
	a.Detail = fmt.Sprintf("%d of %d", a.Done, a.Required)
	switch {
	case len(sets) == 0:
		t.Detail, a.Detail = "no file in scope", "no file in scope"
	case len(a.TooLarge) > 0:
		a.Detail = fmt.Sprintf("over the %d MiB limit for a source file: %s", workspace.MaxSource>>20, text.List(a.TooLarge, 3))
	case len(lacking) > 0 && a.Done >= a.Required && len(categories) == 0 && t.Pass:
		a.Detail += "; " + text.List(due(v, a.Used), 3) + " still due on " + someFiles(lacking)
	case len(lacking) > 0:
		a.Detail += " on " + someFiles(lacking)
	case len(toRecheck) > 0:
		a.Detail = "edits await a recheck in " + someFiles(toRecheck)
		t.Detail = "edits await a recheck"
		return t, a
	case len(stillFinding) > 0:
		a.Detail += ", but the last still found bugs in " + someFiles(stillFinding)
	default:
		a.Detail = fmt.Sprintf("%d on every file, from all %d categories", a.Done, len(angles.Categories()))
		t.Detail += " on every file"
	}
	if len(t.Missing) > 0 && len(t.Missing) < all {
		t.Detail += "; lacks " + text.List(t.Missing, all)
	}
	return t, a
}

func due(v *scope.View, used []string) []string {
	var names []string
	for _, a := range v.Catalogue.Plan(used, nil, v.Coverage.Minimum) {
		names = append(names, a.Name)
	}
	return names
}

func someFiles(paths []string) string {
	if len(paths) <= 2 {
		return strings.Join(paths, " and ")
	}
	return text.Count(len(paths), "file")
}
