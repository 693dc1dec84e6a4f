// Package verdict works out the four gates from the state and the code, and runs the tests for the last of them.
//
// Nothing else decides ALL_CLEAN, and no words of a model can.
package verdict

import (
	"cmp"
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
	note(slices.ContainsFunc(v.Targets, func(t workspace.Target) bool { return v.Coverage.NoTools(s, t.Path, t.Version) }), "reviewed without tools, so no other file was read")
	note(slices.ContainsFunc(findings, func(f *state.Finding) bool { d := f.Ruling(); return d != nil && d.NoTools }), "judged without tools")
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
	for _, f := range findings {
		switch {
		case !f.Live():
		case f.Waits == state.ForPerson:
			g.ForPerson = append(g.ForPerson, f.ID)
		case f.Priority.Blocks() && (f.Waits == "" || f.Confirmed && f.Changed):
			g.Blockers = append(g.Blockers, f.ID)
		case f.Waits == state.ForJudge:
			g.ForJudge = append(g.ForJudge, f.ID)
		}
	}
	g.Pass, g.Detail = len(g.Blockers)+len(g.ForPerson)+len(g.ForJudge) == 0, findingsDetail(findings)
	return g
}

// findingsDetail counts every open critical or high finding, waiting or not, so that it agrees with the tally under a list.
func findingsDetail(findings []*state.Finding) string {
	var parts []string
	for _, priority := range []state.Priority{state.Critical, state.High} {
		open := slices.DeleteFunc(slices.Clone(findings), func(f *state.Finding) bool { return !f.Live() || f.Priority != priority })
		if len(open) == 0 {
			continue
		}
		part := text.Number(len(open)) + " " + strings.ToLower(string(priority))
		if waits := waiting(open, ""); waits != "" {
			part += " (" + waits + ")"
		}
		parts = append(parts, part)
	}
	lesser, kind := slices.DeleteFunc(slices.Clone(findings), func(f *state.Finding) bool { return !f.Live() || f.Priority.Blocks() }), ""
	if len(parts) > 0 {
		kind = " more"
	}
	if waits := waiting(lesser, kind); waits != "" {
		parts = append(parts, waits)
	}
	return cmp.Or(strings.Join(parts, ", "), "none critical or high, none waiting")
}

// waiting counts the open findings that wait, by whom they wait for.
func waiting(open []*state.Finding, kind string) string {
	counts := map[state.Wait]int{}
	for _, f := range open {
		counts[f.Waits]++
	}
	var parts []string
	for _, whom := range []state.Wait{state.ForPerson, state.ForJudge} {
		if n := counts[whom]; n > 0 {
			parts = append(parts, text.Number(n)+kind+" waiting for a "+string(whom))
		}
	}
	return strings.Join(parts, ", ")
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
