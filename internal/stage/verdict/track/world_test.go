package track_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bugbot/bugbot/bugbot"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// titles are worded so unlike each other that no two are taken for one bug.
var titles = []string{
	"negative balance accepted", "socket leaks forever", "timezone shifts birthday",
	"cursor skips page", "password logged plainly", "queue drops newest",
}

// A function has a bug of its own, which either a new line or a guard can fix.
type function struct {
	id    int
	fix   string // "", "replaced" or "guarded"
	noise int    // changes the line above the bug
}

func (f function) bug() string { return fmt.Sprintf("\treturn n + %d", f.id) }

func (f function) lines() []string {
	lines := []string{fmt.Sprintf("int step%d(int n) {", f.id), fmt.Sprintf("\ttrace(%d, %d);", f.id, f.noise)}
	switch f.fix {
	case "replaced":
		return append(lines, fmt.Sprintf("\treturn safely(n, %d)", f.id), "}", "")
	case "guarded":
		lines = append(lines, fmt.Sprintf("\tif (n < %d) abort();", f.id))
	}
	return append(lines, f.bug(), "}", "")
}

// code is the functions of each file.
type code map[string][]function

func (c code) clone() code {
	other := code{}
	for name, functions := range c {
		other[name] = slices.Clone(functions)
	}
	return other
}

func (c code) names() []string { return slices.Sorted(maps.Keys(c)) }

func (c code) lines(name string) []string {
	lines := []string{"#include <stdlib.h>", ""}
	for _, f := range c[name] {
		lines = append(lines, f.lines()...)
	}
	return lines
}

// A world is a repository, and an agent that is right about all the code that it is shown.
type world struct {
	t    *testing.T
	dir  string
	code code

	mu       sync.Mutex
	sessions int
	fails    func(agent.Task) bool
	seen     map[string]map[string]bool // the angles that were shown a line
}

func newWorld(t *testing.T, c code) *world {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	w := &world{t: t, dir: t.TempDir(), seen: map[string]map[string]bool{}}
	w.set(c)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) git(args ...string) {
	out, err := exec.Command("git", append([]string{"-C", w.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (w *world) set(c code) {
	for name := range w.code {
		w.must(os.Remove(filepath.Join(w.dir, name)))
	}
	w.code = c.clone()
	for name := range c {
		w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(strings.Join(c.lines(name), "\n")), 0o644))
	}
}

func (w *world) options() bugbot.Options {
	return bugbot.Options{Dir: w.dir, Scope: bugbot.Scope{All: true}, Agents: []agent.Agent{w}, Test: []string{"none"}, NoPrepass: true}
}

func (w *world) do(command func(context.Context, bugbot.Options) (*bugbot.Result, error), o bugbot.Options) *bugbot.Result {
	w.t.Helper()
	w.sessions = 0
	result, err := command(w.t.Context(), o)
	w.must(err)
	return result
}

func (w *world) Info() agent.Info { return agent.Info{Name: "oracle"} }

var numbered = regexp.MustCompile(`(?m)^\d+ \| (.*)$`)

func (w *world) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions++
	if w.fails != nil && w.fails(s.Task) {
		return agent.Reply{}, errors.New("the agent broke")
	}
	answers := []map[string]any{}
	reply := map[string]any{"groups": []string{}}
	switch s.Role {
	case agent.Match:
	case agent.Find:
		shown := map[string]bool{}
		for _, m := range numbered.FindAllStringSubmatch(s.Prompt, -1) {
			if shown[m[1]] = true; w.seen[m[1]] == nil {
				w.seen[m[1]] = map[string]bool{}
			}
			w.seen[m[1]][s.Angle] = true
		}
		for _, name := range s.Files {
			for i, f := range w.code[name] {
				if line := (code{name: w.code[name][:i]}).lines(name); f.fix == "" && shown[f.bug()] {
					answers = append(answers, map[string]any{
						"file": name, "line": len(line) + 3, "title": titles[f.id], "description": titles[f.id], "scenario": titles[f.id],
						"snippet": f.bug(), "severity": "S2", "confidence": "C2",
					})
				}
			}
		}
		reply = map[string]any{"findings": answers}
	default:
		for _, f := range s.Findings {
			verdict := "gone"
			if slices.ContainsFunc(w.code[f.File], func(fn function) bool { return titles[fn.id] == f.Title && fn.fix == "" }) {
				verdict = "real"
			}
			answers = append(answers, map[string]any{"id": f.ID, "verdict": verdict, "certainty": 90, "evidence": fmt.Sprintf("See %s:%d.", f.File, f.Line)})
		}
		reply = map[string]any{"verdicts": answers}
	}
	text, err := json.Marshal(reply)
	return agent.Reply{Text: string(text)}, err
}
