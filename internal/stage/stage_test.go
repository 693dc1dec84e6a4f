package stage_test

import (
	"testing"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/stage/fix"
	"github.com/bugbot/bugbot/internal/stage/scope"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

var badValue = fakeagent.Bug{
	File: "a.sh", Snippet: "value=bad", Title: "Bad value", Fixed: "value=good",
	Argv: []string{"sh", "tests/value.sh"}, Test: map[string]string{"tests/value.sh": ". ./a.sh\n[ $value = good ] || { echo FAIL; exit 1; }\necho PASS\n"},
}

func TestGatesOfAnEmptyStateAreIncomplete(t *testing.T) {
	g := newRig(t, "value=good\n").gates(t)
	if g.Verdict() != state.Incomplete || g.Angles.Lacking != 1 || len(g.Triggers.Missing) != 7 || g.ScopeKind != state.ScopeEverything {
		t.Errorf("got %+v", g)
	}
}

func TestFindAloneEarnsTheCoverageGates(t *testing.T) {
	r := newRig(t, "value=good\n")
	r.find(t)
	if g := r.gates(t); g.Verdict() != state.AllClean || g.Angles.Done != 15 {
		t.Errorf("got %+v", g)
	}
}

func TestFixAloneProvesAndAppliesAFix(t *testing.T) {
	testenv.Need(t, "sh")
	r := newRig(t, "value=bad\n", badValue)
	r.find(t)
	patches, err := patch.Open(r.view.Repo.Root)
	must(t, err)
	fixer := &fix.Fixer{Config: fix.Config{
		Store: r.store, Pool: r.pool, Patches: patches, Observer: r, MaxFixes: 1,
		View: func() *scope.View { return r.view }, Refresh: r.refresh,
		Stepped: func(*state.Finding, string) {}, Ended: func(*state.Finding, fix.Result) {},
	}}
	defer fixer.Close()
	must(t, fixer.Fix(t.Context(), r.gates(t).Findings.Blockers))
	if got := fixer.Results(); len(got) != 1 || !got[0].Applied || r.view.Tree.Text("a.sh")[0] != "value=good" || !r.gates(t).Findings.Pass {
		t.Errorf("got %+v, and the code %q", got, r.view.Tree.Text("a.sh"))
	}
}
