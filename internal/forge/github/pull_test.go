package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
	"github.com/bugbot/bugbot/internal/forge/github"
	"github.com/bugbot/bugbot/internal/testutil/fakegithub"
	"github.com/bugbot/bugbot/internal/testutil/forgetest"
	"github.com/bugbot/bugbot/internal/testutil/githubspec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	hub := fakegithub.NewForge(t).(*fakegithub.Forge)
	forgetest.Contract(t, hub, github.NewForge)

	var rest, graph []fakegithub.Exchange
	for _, x := range hub.Exchanges() {
		if x.URI == "/api/graphql" {
			graph = append(graph, x)
		} else {
			rest = append(rest, x)
		}
	}
	t.Run("REST fits GitHub's description", func(t *testing.T) {
		spec, routes := githubspec.LoadOpenAPI(t), map[string]bool{}
		for _, x := range rest {
			routes[x.Route] = true
			// GitHub sends this, but its description lists only 200 and 404.
			if x.Status != http.StatusForbidden || !strings.HasSuffix(x.Route, "/permission") {
				spec.Check(x)
			}
		}
		if len(routes) != 7 {
			t.Errorf("these routes were checked: %v", routes)
		}
	})
	t.Run("GraphQL fits GitHub's schema", func(t *testing.T) {
		schema, documents := githubspec.LoadGraphQL(t), map[string]bool{}
		for _, x := range graph {
			document, _, _ := strings.Cut(string(x.Request), `"variables"`)
			documents[document] = true
			schema.Check(x)
		}
		if len(documents) != 5 {
			t.Errorf("these documents were checked: %v", documents)
		}
	})
}

// A rig is a pull request that changes line 10 of a file with 20, and renames it.
type rig struct {
	*fakegithub.Forge
	t    *testing.T
	head string
}

func newRig(t *testing.T) rig {
	hub := fakegithub.NewForge(t).(*fakegithub.Forge)
	clone := forgetest.NewClone(t, hub)
	clone.Push("old.txt", strings.Repeat("a\n", 9)+"old\n"+strings.Repeat("b\n", 10), "same.txt", "same\n")
	clone.Git("checkout", "-qb", "work")
	clone.Git("mv", "old.txt", "new.txt")
	head := clone.Push("new.txt", strings.Repeat("a\n", 9)+"new\n"+strings.Repeat("b\n", 10))
	hub.Open("work", "A title", "")
	return rig{hub, t, head}
}

func (r rig) as(role forgetest.Role) forge.Forge {
	a := r.Address()
	a.Number = 1
	f, err := github.NewForge(a, r.Token(role))
	must(r.t, err)
	return f
}

func (r rig) line(n int) forge.Place { return forge.Place{Commit: r.head, Path: "new.txt", Line: n} }

func (r rig) comments() []forge.Comment {
	all, err := r.as(forgetest.Bot).Comments(r.t.Context())
	must(r.t, err)
	return all
}

func TestThreadsGoOnlyInHunks(t *testing.T) {
	r := newRig(t)
	bot := r.as(forgetest.Bot)
	for at, want := range map[forge.Place]error{
		r.line(6): forge.ErrCannot, r.line(7): nil, r.line(13): nil, r.line(14): forge.ErrCannot,
		{Commit: r.head, Path: "same.txt", Line: 1}:                  forge.ErrCannot,
		{Commit: strings.Repeat("0", 40), Path: "new.txt", Line: 10}: forge.ErrCannot,
	} {
		if err := bot.OpenThread(t.Context(), at, "text"); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", at, err, want)
		}
	}
	must(t, bot.OpenThread(t.Context(), r.line(10), strings.Repeat("é", 65536)))
	if err := bot.OpenThread(t.Context(), r.line(10), strings.Repeat("a", 65537)); !forge.Refused(err) || errors.Is(err, forge.ErrCannot) {
		t.Errorf("too long a text: %v", err)
	}
}

func TestEveryPageOfThreadsIsRead(t *testing.T) {
	r := newRig(t)
	bot := r.as(forgetest.Bot)
	for i := range 101 {
		must(t, bot.OpenThread(t.Context(), r.line(10), fmt.Sprint(i)))
	}
	if all := r.comments(); len(all) != 101 || all[100].Body != "100" {
		t.Errorf("got %d comments", len(all))
	}
}

func TestResolvingNeedsTheRightToPush(t *testing.T) {
	r := newRig(t)
	limited := r.as(forgetest.Limited)
	must(t, limited.OpenThread(t.Context(), r.line(10), "text"))
	if err := limited.Resolve(t.Context(), r.comments()[0], true); !errors.Is(err, forge.ErrCannot) || r.comments()[0].Resolved {
		t.Errorf("got %v", err)
	}
	r.ResolveByHand(1, r.comments()[0])
	if !r.comments()[0].Resolved {
		t.Error("it is still open")
	}
	must(t, r.as(forgetest.Bot).Resolve(t.Context(), r.comments()[0], false))
}

func TestAnEditorIsTheAuthor(t *testing.T) {
	r := newRig(t)
	must(t, r.as(forgetest.Bot).Post(t.Context(), "text"))
	must(t, r.as(forgetest.Maintainer).Edit(t.Context(), r.comments()[0], "changed"))
	if c := r.comments()[0]; !c.Own || c.Author.Login != string(forgetest.Maintainer) {
		t.Errorf("got %+v", c)
	}
}

func TestOnlyTheAccountItselfMayWrite(t *testing.T) {
	bot := newRig(t).as(forgetest.Bot)
	for _, u := range []forge.User{{}, {Login: "maintainer[bot]"}, {ID: 999, Login: "maintainer"}} {
		if may, err := bot.MayWrite(t.Context(), u); may || err != nil {
			t.Errorf("%+v: %t, %v", u, may, err)
		}
	}
}
