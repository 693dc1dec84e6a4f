package fakegitlab

import (
	"fmt"
	"sync"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestQuickActionOfABotFailsTheTest(t *testing.T) {
	for body, command := range map[string]bool{"/merge": true, "a\n/close b": true, "a\n\r/\rapprove": true, " /merge": false, "a\r/merge": false, "// a": false} {
		for role, watched := range map[forgetest.Role]bool{forgetest.Bot: true, forgetest.Limited: true, forgetest.Outsider: false} {
			r := &recorder{TB: t}
			if _, err := (&Server{t: r}).accept(userOf(role), body); err != nil || r.failed != (command && watched) {
				t.Errorf("%q from %s: failed %t, %v", body, role, r.failed, err)
			}
		}
	}
}

func TestPositionNeedsTheCommitsOfOneVersion(t *testing.T) {
	s := NewForge(t).(*Server)
	clone := forgetest.NewClone(t, s)
	base := clone.Push("a", "one\ntwo\n")
	clone.Git("checkout", "-qb", "work")
	head := clone.Push("a", "one\n")
	clone.Git("checkout", "-q", "main")
	start := clone.Push("b", "later\n")
	s.Open("work", "", "")
	for commits, want := range map[[3]string]bool{{base, start, head}: true, {base, base, head}: false, {start, start, head}: false, {base, start, ""}: false} {
		p := position{Type: "text", Base: commits[0], Start: commits[1], Head: commits[2], OldPath: "a", NewPath: "a", OldLine: new(2)}
		if err := s.checkPosition(s.requests[0], p); (err == nil) != want {
			t.Errorf("%v: %v", commits, err)
		}
	}
}

func TestCommitLeftBehindCanBeFetched(t *testing.T) {
	s := NewForge(t)
	clone := forgetest.NewClone(t, s)
	clone.Push()
	old := clone.Push("a", "one\n")
	clone.Git("reset", "-q", "--hard", "HEAD^")
	clone.Push()
	forgetest.NewClone(t, s).Git("-c", "protocol.version=0", "fetch", "-q", "origin", old)
}

func TestManyMaySpeakAtOnce(t *testing.T) {
	s := NewForge(t).(*Server)
	clone := forgetest.NewClone(t, s)
	clone.Push()
	clone.Git("checkout", "-qb", "work")
	clone.Push()
	number := s.Open("work", "", "")
	var all sync.WaitGroup
	for i := range 500 {
		all.Go(func() { s.Say(number, forgetest.Outsider, nil, fmt.Sprint(i)) })
	}
	all.Wait()
	if got := len(s.requests[0].discussions); got != 501 {
		t.Errorf("got %d discussions, want 500 and a system note", got)
	}
}
