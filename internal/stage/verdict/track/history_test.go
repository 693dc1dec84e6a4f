package track_test

import (
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/state"
)

// Each history is run step by step and ends clean. Then reviewed code that has a bug comes back, which costs no session to see.
func TestReviewedBugReopens(t *testing.T) {
	bug, other := function{id: 0}, function{id: 1, fix: "replaced"}
	replaced, guarded := function{fix: "replaced"}, function{fix: "guarded"}
	for name, c := range map[string]struct {
		history []code
		back    code
	}{
		"the fix was a pure insertion": {
			[]code{{"a.c": {bug}}, {"a.c": {guarded}}},
			code{"a.c": {bug}},
		},
		"other edits stand in the function": {
			[]code{{"a.c": {bug}}, {"a.c": {{noise: 1}}}, {"a.c": {{noise: 1, fix: "guarded"}}}},
			code{"a.c": {bug}},
		},
		"other edits stand in the function, and the version was only rechecked": {
			[]code{{"a.c": {bug}}, {"a.c": {{noise: 1}}}, {"a.c": {{noise: 2}}}, {"a.c": {{noise: 2, fix: "replaced"}}}},
			code{"a.c": {{noise: 1}}},
		},
		"the same text stands correctly elsewhere": {
			[]code{{"a.c": {guarded, other, bug}}, {"a.c": {guarded, other, replaced}}},
			code{"a.c": {guarded, other, bug}},
		},
		"it was fixed in the file that it moved to": {
			[]code{{"a.c": {other, bug}}, {"a.c": {other}, "b.c": {bug}}, {"a.c": {other}, "b.c": {replaced}}},
			code{"a.c": {other, bug}, "b.c": {replaced}},
		},
		"it was guarded in the file that it moved to": {
			[]code{{"a.c": {other, bug}}, {"a.c": {other}, "b.c": {bug}}, {"a.c": {other}, "b.c": {guarded}}},
			code{"a.c": {other, bug}, "b.c": {guarded}},
		},
		"the file that it left was renamed": {
			[]code{{"a.c": {other, bug}}, {"a.c": {other}, "b.c": {bug}}, {"c.c": {other}, "b.c": {replaced}}},
			code{"c.c": {other, bug}, "b.c": {replaced}},
		},
		"it moved back, and was fixed in the other file": {
			[]code{{"a.c": {bug, other}}, {"a.c": {other}, "b.c": {bug}}, {"a.c": {other}, "b.c": {{noise: 1}}}, {"a.c": {bug, other}}, {"a.c": {other}, "b.c": {{noise: 1, fix: "replaced"}}}},
			code{"a.c": {bug, other}},
		},
		"it moved and changed before the fix": {
			[]code{{"a.c": {other, bug}}, {"a.c": {other}, "b.c": {bug}}, {"a.c": {other}, "b.c": {{noise: 1}}}, {"a.c": {other}, "b.c": {{noise: 1, fix: "guarded"}}}},
			code{"a.c": {other, bug}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			var last *bugbot.Result
			for _, step := range c.history {
				w.set(step)
				last = w.do(bugbot.Run, w.options())
			}
			if !last.Passed {
				t.Fatalf("the fixed code is %s: %+v", last.Verdict, last.Gates)
			}
			w.set(c.back)
			if r := w.do(bugbot.Check, w.options()); r.Gates.Findings.Pass {
				t.Fatalf("with the bug back, no finding is open and the verdict is %s", r.Verdict)
			}
			if r := w.do(bugbot.Run, w.options()); r.Verdict != state.NotClean {
				t.Errorf("a run with the bug back is %s", r.Verdict)
			}
			w.set(c.history[len(c.history)-1])
			if r := w.do(bugbot.Run, w.options()); !r.Passed {
				t.Errorf("fixed once more, the code is %s: %+v", r.Verdict, r.Gates)
			}
		})
	}
}
