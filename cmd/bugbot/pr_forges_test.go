//go:build forges

package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
	"github.com/bugbot/bugbot/internal/testutil/realgitea"
)

func TestForgesRealGitea(t *testing.T) {
	s := realgitea.NewForge(t)
	for name, test := range prContract {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func TestForgesFakes(t *testing.T) {
	for forge, start := range fakeForges {
		for name, test := range prContract {
			t.Run(forge+"/"+name, func(t *testing.T) { t.Parallel(); test(t, start(t)) })
		}
	}
}

// Each call of a run that opens threads, and of one that closes a thread, is broken in each way. Then the job is run again.
func TestForgesPostOnceWhateverFails(t *testing.T) {
	for name, start := range fakeForges {
		for _, fault := range []string{"502 before", "502 after", "outage", "kill"} {
			t.Run(name+"/"+fault, func(t *testing.T) {
				t.Parallel()
				r := newPRRig(t, start(t), shells("good", "tax", "total"), shells("bad", "tax", "total")...)
				r.plant("tax", "total")
				for n, reached := 0, true; reached; n++ {
					r.Git("checkout", "-qb", fmt.Sprint("try-", n))
					r.Push(shells("bad", "tax")...)
					r.open()
					reached = breakCall(r, fault, n)
					r.run(quick...).want(1, -1, "2 high")
					r.posts(2, 1)

					r.push(shells("mended", "tax")...)
					reached = breakCall(r, fault, n) || reached
					r.run(quick...).want(1, -1, "1 high")
					posts := r.posts(2, 1)
					if fixed := r.about(posts, "Bad tax"); !fixed.Resolved {
						t.Fatalf("call %d: not resolved: %s", n, fixed.Body)
					}
					matches(t, posts[2].Body, "1 closed finding")
				}
			})
		}
	}
}

// breakCall runs a job whose call number n goes wrong, and reports whether it made so many.
func breakCall(r *prRig, fault string, n int) bool {
	process := make(chan *os.Process, 1)
	r.started = func(p *os.Process) { process <- p }
	r.proxy.Reset(func(i int, _ forgetest.Call) forgetest.Fault {
		switch {
		case i > n && fault == "outage", i == n && fault == "502 before":
			return forgetest.FailBefore
		case i != n:
			return forgetest.Pass
		case fault == "kill":
			_ = (<-process).Kill() // the exit status is checked
		}
		return forgetest.FailAfter
	})
	j := r.run(quick...)
	r.started = nil
	if single := fault != "outage" && fault != "kill"; j.exit == 0 || single && j.exit != 1 {
		r.Fatalf("call %d: exit %d\n%s", n, j.exit, j.out)
	}
	return len(j.calls) > n
}
