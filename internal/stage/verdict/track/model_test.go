package track_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/state"
)

// TestNeverCleanAgainstTheModel plays random histories. BUGBOT_SOAK=N plays N of them.
func TestNeverCleanAgainstTheModel(t *testing.T) {
	seeds := 4
	if n, err := strconv.Atoi(os.Getenv("BUGBOT_SOAK")); err == nil {
		seeds = n
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { play(t, uint64(seed)) })
	}
}

// A game is a world with the model's own record of it.
type game struct {
	*world
	*rand.Rand
	strict    bool
	hasGit    bool            // without it, a switch of branches only swaps the files
	dismissed map[string]bool // by title
	reviewed  []code
	parked    code // the other branch
	branch    int
	story     []string
}

func play(t *testing.T, seed uint64) {
	g := &game{Rand: rand.New(rand.NewPCG(seed, 0)), dismissed: map[string]bool{}}
	g.strict = g.IntN(5) == 0
	g.world = newWorld(t, code{"a.c": {{id: 0}, {id: 1, fix: "guarded"}}, "b.c": {{id: 2, fix: "replaced"}, {id: 3, fix: "guarded"}}})
	if g.hasGit = seed%4 == 0; g.hasGit {
		g.git("init", "-q", "-b", "branch0")
		g.commit()
		g.git("branch", "branch1")
	}
	g.parked = g.code.clone()
	g.run()
	for range 24 {
		switch n := g.IntN(20); {
		case n < 2:
			g.switchBranch()
		case n < 3:
			g.dismiss()
		case n < 4:
			g.runBadly()
		default:
			g.edit()
		}
		if g.compare("check", g.do(bugbot.Check, g.options())); g.IntN(2) == 0 {
			g.run()
		}
	}
}

func (g *game) options() bugbot.Options {
	o := g.world.options()
	o.Strict = g.strict
	return o
}

// objection is the model: why the code is not clean, or "".
func (g *game) objection() string {
	angles := 2
	if g.strict {
		angles = 15
	}
	for _, name := range g.code.names() {
		for _, f := range g.code[name] {
			if f.fix == "" && !g.dismissed[titles[f.id]] {
				return fmt.Sprintf("%s has bug %d", name, f.id)
			}
			for _, line := range f.lines() {
				if line != "" && len(g.seen[line]) < angles {
					return fmt.Sprintf("%d angles saw %q", len(g.seen[line]), line)
				}
			}
		}
	}
	return ""
}

func (g *game) compare(step string, r *bugbot.Result) {
	g.story = append(g.story, fmt.Sprintf("%s %v: %s", step, g.code, r.Verdict))
	if why := g.objection(); r.Passed && why != "" {
		g.fail(r, "clean, but "+why)
	}
}

func (g *game) fail(r *bugbot.Result, why string) {
	for _, f := range r.State.Sorted() {
		g.story = append(g.story, fmt.Sprintf("%s %q %s absent=%t former=%v", f.Key(), f.Title, f.Status, f.Absent, f.Former))
	}
	g.t.Fatalf("%s\n%s\n%+v", why, strings.Join(g.story, "\n"), r.Gates)
}

// run has a sound agent, so it must end with a verdict, and with ALL_CLEAN if there is no bug at all.
func (g *game) run() {
	r := g.do(bugbot.Run, g.options())
	g.compare("run", r)
	g.reviewed = append(g.reviewed, g.code.clone())
	buggy := slices.ContainsFunc(g.code.names(), func(name string) bool {
		return slices.ContainsFunc(g.code[name], func(f function) bool { return f.fix == "" })
	})
	if r.Verdict == state.Incomplete || !buggy && !r.Passed {
		g.fail(r, "a sound run ended "+string(r.Verdict))
	}
}

func (g *game) runBadly() {
	role := []agent.Role{agent.Find, agent.Skeptic, agent.Referee}[g.IntN(3)]
	g.edit()
	g.fails = func(task agent.Task) bool { return task.Role == role && len(task.Angle)%2 == 0 }
	g.compare("run with a failing "+string(role), g.do(bugbot.Run, g.options()))
	g.fails = nil
}

func (g *game) dismiss() {
	if found := g.do(bugbot.Check, g.options()).Findings; len(found) > 0 && found[0].Live() {
		_, err := bugbot.Dismiss(g.t.Context(), g.options(), found[0].ID, "intended")
		g.must(err)
		g.dismissed[found[0].Title] = true
		g.story = append(g.story, "dismiss "+found[0].Key())
	}
}

func (g *game) commit() {
	g.git("add", "-A", "--", ".", ":!"+state.FileName)
	g.git("commit", "-q", "--allow-empty", "-m", "step")
}

func (g *game) switchBranch() {
	left := g.code
	if g.branch = 1 - g.branch; g.hasGit {
		g.commit()
		g.git("switch", "-q", fmt.Sprint("branch", g.branch))
		g.code = g.parked
	} else {
		g.set(g.parked)
	}
	g.parked = left
}

func (g *game) edit() {
	c := g.code.clone()
	name, other := c.names()[g.IntN(len(c))], []string{"a.c", "b.c", "c.c", "d.c"}[g.IntN(4)]
	past := g.reviewed[g.IntN(len(g.reviewed))].clone()
	i := g.IntN(max(1, len(c[name])))
	holds := func(f function) bool { return f.id == c[name][i].id }
	switch n := g.IntN(14); {
	case n < 2:
		c = past
	case n < 4: // one file is taken back, perhaps under another name
		from := past.names()[g.IntN(len(past))]
		c[[]string{from, from, other}[g.IntN(3)]] = past[from]
	case n < 5:
		moved := c[name]
		delete(c, name)
		c[other] = moved
	case len(c[name]) == 0:
		c[name] = []function{{id: 4 + g.IntN(2)}}
	case n < 7 && !slices.ContainsFunc(c[other], holds):
		c[other] = append(c[other], c[name][i])
		c[name] = slices.Delete(c[name], i, i+1)
	case n < 9:
		c[name][i].noise++
	case n < 10:
		c[name][i].fix = ""
	default:
		fix := []string{"replaced", "guarded"}[g.IntN(2)]
		for _, functions := range c {
			if j := slices.IndexFunc(functions, func(f function) bool { return f.fix == "" }); j >= 0 {
				functions[j].fix = fix
			}
		}
	}
	g.set(c)
}
