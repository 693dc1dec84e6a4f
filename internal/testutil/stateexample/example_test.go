package stateexample

import (
	"context"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/fakeagent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
	"github.com/bugbot/bugbot/state"
)

var update = flag.Bool("update", false, "rewrite the example")

const example = "../../../bugbot-state.example.json"

const cart = `package cart

import "fmt"

// Total adds up prices, in cents.
func Total(prices []int) (sum int) {
	for i := 1; i < len(prices); i++ {
		sum += prices[i]
	}
	return sum
}

// Share returns what each person pays.
func Share(total, people int) int {
	people = max(people, 1)
	return total / people
}

// Discount takes a percentage off.
func Discount(cents, percent int) int {
	return cents * (100 - percent) / 100
}

// Label describes a count.
func Label(n int) string {
	return fmt.Sprint(n, " items")
}
`

const cartTest = `package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{5, 7}); got != 12 {
		t.Error(got)
	}
}
`

var bugs = []fakeagent.Bug{
	{
		File: "cart.go", Snippet: "for i := 1; i < len(prices); i++ {", Angles: []string{"open-sweep", "limits"},
		Title: "Total leaves out the first price", Description: "The loop starts at index 1.",
		Scenario: "Total([]int{5, 7}) is 7, not 12.", Evidence: "The loop at cart.go:7 decides whether index 0 is read.",
	},
	{
		File: "cart.go", Snippet: "return total / people", Angles: []string{"open-sweep"}, Verdict: "refuted",
		Title: "Share divides by zero", Description: "Nothing stops people from being 0.",
		Scenario: "Share(100, 0) panics.", Evidence: "cart.go:15 raises people to 1 first.",
	},
	{
		File: "cart.go", Snippet: "return cents * (100 - percent) / 100", Angles: []string{"open-sweep"}, Severity: "S1",
		Title: "Discount always rounds down", Description: "Integer division drops the fraction of a cent.",
		Scenario: "Discount(199, 50) is 99, not 100.",
	},
	{
		File: "cart.go", Snippet: `return fmt.Sprint(n, " items")`, Angles: []string{"open-sweep"}, Severity: "S1",
		Title: "Label has no singular", Description: "The noun is plural for any count.",
		Scenario: `Label(1) is "1 items".`,
	},
}

type scripted struct{ fakeagent.Script }

func (scripted) Info() agent.Info { return agent.Info{Name: "scripted"} }

func (a scripted) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	return agent.Reply{Text: string(a.Answer(s.Dir, s.Task, s.Prompt))}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scenario reviews the cart, fixes one bug, dismisses another, reviews again, and returns the state file.
func scenario(t *testing.T) []byte {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	dir := t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	write("go.mod", "module example.com/cart\n\ngo 1.21\n")
	write("cart.go", cart)
	write("cart_test.go", cartTest)
	must(t, exec.Command("git", "init", "-q", "-b", "main", dir).Run())

	// The linters stay off, as which of them are installed would change the result.
	o := bugbot.Options{
		Dir: dir, Scope: bugbot.Scope{All: true}, Jobs: 1, Seed: 1, NoPrepass: true,
		Agents: []agent.Agent{scripted{fakeagent.Script{Bugs: bugs}}},
	}
	run := func(want state.Verdict) {
		r, err := bugbot.Run(t.Context(), o)
		must(t, err)
		if r.Verdict != want {
			t.Fatalf("%s, want %s: %+v", r.Verdict, want, r.Gates)
		}
	}
	run(state.NotClean)
	write("cart.go", strings.Replace(cart, "i := 1", "i := 0", 1))
	_, err := bugbot.Dismiss(t.Context(), o, "cart.go:21", "we round in the customer's favour")
	must(t, err)
	run(state.AllClean)

	data, err := os.ReadFile(filepath.Join(dir, state.FileName))
	must(t, err)
	return data
}

// paths returns the path of every value, with "#" for any index.
func paths(value gjson.Result, at string, found map[string]bool) map[string]bool {
	found[at] = true
	if value.IsObject() || value.IsArray() {
		for key, member := range value.ForEach {
			name := key.Str
			if value.IsArray() {
				name = "#"
			}
			paths(member, at+"/"+name, found)
		}
	}
	return found
}

func TestExampleIsCurrent(t *testing.T) {
	fresh := scenario(t)
	if *update {
		must(t, os.WriteFile(example, fresh, 0o644))
	}
	kept, err := os.ReadFile(example)
	must(t, err)
	s, err := state.Decode(example, kept)
	must(t, err)

	var statuses []state.Status
	for _, f := range s.Findings {
		statuses = append(statuses, f.Status)
	}
	slices.Sort(statuses)
	if want := []state.Status{state.Dismissed, state.Open, state.Refuted, state.Resolved}; s.Version != state.Version || !slices.Equal(statuses, want) {
		t.Errorf("the example is version %d with findings %v, want version %d with %v", s.Version, statuses, state.Version, want)
	}

	has, want := paths(gjson.ParseBytes(kept), "", map[string]bool{}), paths(gjson.ParseBytes(fresh), "", map[string]bool{})
	either := maps.Clone(has)
	maps.Copy(either, want)
	for _, path := range slices.Sorted(maps.Keys(either)) {
		if has[path] != want[path] {
			t.Errorf("%s: in the example %t, in a fresh run %t; run `make example`", path, has[path], want[path])
		}
	}
}
