package gitlab_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/gitlab"
	"github.com/bugbot/bugbot/internal/testutil/fakegitlab"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
)

func TestContract(t *testing.T) {
	forgetest.Contract(t, fakegitlab.NewForge(t), gitlab.NewForge)
}

// A rig is a server with request 1 open.
type rig struct {
	*fakegitlab.Server
	t     *testing.T
	clone forgetest.Clone
	head  string
}

func newRig(t *testing.T) rig {
	s := fakegitlab.NewForge(t).(*fakegitlab.Server)
	clone, rest := forgetest.NewClone(t, s), strings.Repeat("same\n", 20)
	clone.Push("a", "one\ntwo\nthree\n"+rest, "old", "x\n"+strings.ToUpper(rest), "still", "still\n", "untouched", "y\n")
	clone.Git("checkout", "-qb", "work")
	clone.Git("mv", "old", "new")
	clone.Git("mv", "still", "moved")
	head := clone.Push("a", "added\nalso\none\nthree\n"+rest, "new", "z\n"+strings.ToUpper(rest), "fresh", "no newline")
	s.Open("work", "", "")
	return rig{s, t, clone, head}
}

func (r rig) as(role forgetest.Role) forge.Forge {
	a := r.Address()
	a.Number = 1
	f, err := gitlab.NewForge(a, r.Token(role))
	must(r.t, err)
	return f
}

func (r rig) comments() []forge.Comment {
	all, err := r.as(forgetest.Bot).Comments(r.t.Context())
	must(r.t, err)
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestThreadGoesOnlyWhereItFitsTheDiff(t *testing.T) {
	r := newRig(t)
	r.clone.Push("a", "a later version\n")
	for at, fits := range map[forge.Place]bool{
		{Path: "a", Line: 2}:                                   true,
		{Path: "a", Line: 2, OldLine: 2}:                       false,
		{Path: "a", Line: 3, OldLine: 1}:                       true,
		{Path: "a", Line: 3}:                                   false,
		{Path: "a", Line: 4, OldLine: 3}:                       true,
		{Path: "a", Line: 4, OldLine: 2}:                       false,
		{Path: "a", Line: 24, OldLine: 23}:                     true,
		{Path: "a", Line: 25, OldLine: 24}:                     false,
		{Path: "fresh", Line: 1}:                               true,
		{Path: "new", OldPath: "old", Line: 1}:                 true,
		{Path: "new", Line: 1}:                                 false,
		{Path: "moved", OldPath: "still", Line: 1, OldLine: 1}: false,
		{Path: "untouched", Line: 1, OldLine: 1}:               false,
	} {
		at.Commit = r.head
		if err := r.as(forgetest.Bot).OpenThread(t.Context(), at, "text"); fits && err != nil || !fits && !errors.Is(err, forge.ErrCannot) {
			t.Errorf("%+v: %v", at, err)
		}
	}
	if err := r.as(forgetest.Bot).OpenThread(t.Context(), forge.Place{Commit: "abc", Path: "a", Line: 1}, "text"); !errors.Is(err, forge.ErrCannot) {
		t.Errorf("at no version: %v", err)
	}
	if err := r.as(forgetest.Bot).OpenThread(t.Context(), forge.Place{Commit: r.head, Path: "a", Line: 1}, " "); !forge.Refused(err) || errors.Is(err, forge.ErrCannot) {
		t.Errorf("with no text: %v", err)
	}
}

func TestCommentsAreInOrderAcrossThreads(t *testing.T) {
	r := newRig(t)
	must(t, r.as(forgetest.Bot).Post(t.Context(), "first\r\nline \n"))
	r.Say(1, forgetest.Outsider, nil, "second")
	r.Say(1, forgetest.Maintainer, &r.comments()[0], "third")
	all := r.comments()
	var bodies []string
	for _, c := range all {
		bodies = append(bodies, c.Body)
	}
	if !slices.Equal(bodies, []string{"first\nline", "second", "third"}) || all[0].Thread != all[2].Thread || all[0].Thread == all[1].Thread {
		t.Errorf("got %+v", all)
	}
}

func TestResolvedThreadStaysSoAfterAPushAndAReply(t *testing.T) {
	r := newRig(t)
	must(t, r.as(forgetest.Limited).OpenThread(t.Context(), forge.Place{Commit: r.head, Path: "a", Line: 1}, "text"))
	c := r.comments()[0]
	if err := r.as(forgetest.Limited).Resolve(t.Context(), c, true); !errors.Is(err, forge.ErrCannot) {
		t.Errorf("with a limited token: %v", err)
	}
	r.ResolveByHand(1, c)
	r.clone.Push("a", "later\n")
	r.Settle(1)
	r.Say(1, forgetest.Outsider, &c, "reply")
	if all := r.comments(); len(all) != 2 || !all[0].Resolved || !all[1].Resolved {
		t.Errorf("got %+v", all)
	}
	must(t, r.as(forgetest.Bot).Resolve(t.Context(), c, false))
	if all := r.comments(); all[0].Resolved || all[1].Resolved {
		t.Errorf("opened again: %+v", all)
	}
}
