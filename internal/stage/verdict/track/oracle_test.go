package track_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/bugbot/agent"
)

// A bugID names a planted bug. Routine r holds bug 2r, and may get bug 2r+1 on the next line, with a title much like it.
type bugID int

var (
	subjects = []string{"balance", "socket", "birthday", "cursor", "password", "queue"}
	bugCount = bugID(2 * len(subjects))
)

func (b bugID) title() string {
	return titles[b/2] + []string{" when the amount is zero", " when the amount is huge"}[b%2]
}

func bugTitled(title string) (bugID, bool) {
	for b := range bugCount {
		if b.title() == title {
			return b, true
		}
	}
	return 0, false
}

type bugLine int

const (
	unwritten bugLine = iota
	faulty
	rewritten
)

// A routine is a C function. A tree holds it once at most.
type routine struct {
	id     int
	bugs   [2]bugLine
	guards uint // a bit for each bug that a line here makes harmless, wherever that bug is

	name, variable, indent, comment, remark, noise int
	split                                          bool
}

func (r routine) header() string {
	return fmt.Sprintf("int %s_%d(int %s) {", subjects[r.id], r.name, r.param())
}

func (r routine) param() string { return []string{"n", "amount", "count"}[r.variable%3] }
func (r routine) pad() string   { return []string{"\t", "  ", "    "}[r.indent%3] }

func (r routine) guard(b bugID) string {
	return fmt.Sprintf("%srequire(%s_%s_ok());", r.pad(), subjects[b/2], []string{"low", "high"}[b%2])
}

// own returns the lines of the routine's first or second bug.
func (r routine) own(k int) []string {
	if r.bugs[k] == unwritten {
		return nil
	}
	call := []string{"divide", "scale"}[k]
	if r.bugs[k] == rewritten {
		call = "checked_" + call
	}
	head, tail := fmt.Sprintf("%ssum += %s(%s_total,", r.pad(), call, subjects[r.id]), r.param()+");"
	if r.remark > 0 {
		tail += fmt.Sprintf(" // remark %d", r.remark)
	}
	if r.split {
		return []string{head, r.pad() + r.pad() + tail}
	}
	return []string{head + " " + tail}
}

func (r routine) lines() []string {
	lines := []string{r.header()}
	if r.comment > 0 {
		lines = append(lines, fmt.Sprintf("%s// Note %d on the %s.", r.pad(), r.comment, subjects[r.id]))
	}
	lines = append(lines, fmt.Sprintf("%sint sum = start(%d, %d);", r.pad(), r.id, r.noise))
	for b := range bugCount {
		if r.guards&(1<<b) != 0 {
			lines = append(lines, r.guard(b))
		}
	}
	return slices.Concat(lines, r.own(0), r.own(1), []string{r.pad() + "return sum;", "}", ""})
}

// A tree is the routines of each file.
type tree map[string][]routine

func (t tree) clone() tree {
	other := tree{}
	for file, routines := range t {
		other[file] = slices.Clone(routines)
	}
	return other
}

func (t tree) files() []string       { return slices.Sorted(maps.Keys(t)) }
func (t tree) equal(other tree) bool { return maps.EqualFunc(t, other, slices.Equal) }

func (t tree) lines(file string) []string {
	lines := []string{`#include "app.h"`, ""}
	for _, r := range t[file] {
		lines = append(lines, r.lines()...)
	}
	return lines
}

// routine returns the routine with this id and its file, or nil.
func (t tree) routine(id int) (*routine, string) {
	for file, routines := range t {
		for i := range routines {
			if routines[i].id == id {
				return &routines[i], file
			}
		}
	}
	return nil, ""
}

func (t tree) routines() (all []*routine) {
	for id := range subjects {
		if r, _ := t.routine(id); r != nil {
			all = append(all, r)
		}
	}
	return all
}

func (t tree) remove(id int) {
	if r, file := t.routine(id); r != nil {
		if t[file] = slices.DeleteFunc(t[file], func(r routine) bool { return r.id == id }); len(t[file]) == 0 {
			delete(t, file)
		}
	}
}

// put moves or adds a routine to the end of a file.
func (t tree) put(file string, r routine) {
	t.remove(r.id)
	t[file] = append(t[file], r)
}

func (t tree) guardsOf(b bugID) []*routine {
	return slices.DeleteFunc(t.routines(), func(r *routine) bool { return r.guards&(1<<b) == 0 })
}

// exposed reports whether the bug is there for anyone who reads only its routine.
func (t tree) exposed(b bugID) bool {
	r, _ := t.routine(int(b / 2))
	return r != nil && r.bugs[b%2] == faulty && r.guards&(1<<b) == 0
}

func (t tree) alive(b bugID) bool         { return t.exposed(b) && len(t.guardsOf(b)) == 0 }
func (t tree) heldElsewhere(b bugID) bool { return t.exposed(b) && !t.alive(b) }

// place returns where the bug's line, or the line that replaced it, is now. The file is "" if there is none.
func (t tree) place(b bugID) (file string, line int, text []string) {
	r, file := t.routine(int(b / 2))
	if r == nil || r.bugs[b%2] == unwritten {
		return "", 0, nil
	}
	text = r.own(int(b % 2))
	return file, slices.Index(t.lines(file), text[0]) + 1, text
}

func (t tree) String() string {
	var words []string
	for _, file := range t.files() {
		words = append(words, file+":")
		for _, r := range t[file] {
			var notes []string
			for k, line := range r.bugs {
				if line != unwritten {
					notes = append(notes, fmt.Sprint([]string{faulty: "bug", rewritten: "rewrote"}[line], 2*r.id+k))
				}
			}
			for b := range bugCount {
				if r.guards&(1<<b) != 0 {
					notes = append(notes, fmt.Sprint("guard", b))
				}
			}
			words = append(words, fmt.Sprint(subjects[r.id], notes))
		}
	}
	return strings.Join(words, " ")
}

// An oracle is an agent that knows where each bug truly is. As a finder it reports a bug once, ever.
type oracle struct {
	mu          sync.Mutex
	tree        tree
	citesGuards bool
	reported    map[bugID]bool
	wasAlive    map[bugID]bool // at some time since it was reported
	sessions    map[agent.Role]int
	story       []string
}

func (o *oracle) tell(format string, args ...any) {
	o.story = append(o.story, fmt.Sprintf(format, args...))
}

func (o *oracle) Info() agent.Info { return agent.Info{Name: "oracle"} }

func (o *oracle) Run(_ context.Context, s agent.Session) (agent.Reply, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sessions[s.Role]++
	var reply map[string]any
	switch s.Role {
	case agent.Find:
		reply = map[string]any{"findings": o.find(s)}
	case agent.Match:
		reply = map[string]any{"groups": o.match(s)}
	default:
		reply = map[string]any{"verdicts": o.judge(s)}
	}
	text, err := json.Marshal(reply)
	return agent.Reply{Text: string(text)}, err
}

// find overlooks guards in other routines, so some of its reports are false.
func (o *oracle) find(s agent.Session) []map[string]any {
	reports := []map[string]any{}
	for b := range bugCount {
		if o.reported[b] || !o.tree.exposed(b) {
			continue
		}
		file, line, text := o.tree.place(b)
		if !slices.Contains(s.Files, file) || !strings.Contains(s.Prompt, text[0]) {
			continue
		}
		o.reported[b], o.wasAlive[b] = true, o.tree.alive(b)
		o.tell("    a finder reports bug%d at %s:%d", b, file, line)
		reports = append(reports, map[string]any{
			"file": file, "line": line, "end_line": line + len(text) - 1, "snippet": strings.Join(text, "\n"),
			"title": b.title(), "description": b.title(), "scenario": b.title(), "severity": "S2", "confidence": "C2",
		})
	}
	return reports
}

func (o *oracle) match(s agent.Session) [][]string {
	groups := [][]string{}
	for b := range bugCount {
		var ids []string
		for _, f := range s.Findings {
			if f.Title == b.title() {
				ids = append(ids, f.ID)
			}
		}
		if len(ids) > 1 {
			groups = append(groups, ids)
		}
	}
	return groups
}

var goneOffer = regexp.MustCompile("(?m)^  - `gone`.*$")

func (o *oracle) judge(s agent.Session) []map[string]any {
	mayBeGone := strings.Fields(goneOffer.FindString(s.Prompt))
	verdicts := []map[string]any{}
	for _, f := range s.Findings {
		b, known := bugTitled(f.Title)
		if !known {
			o.tell("    the %s is asked about %q, which nobody reported", s.Role, f.Title)
			continue
		}
		verdict := "refuted"
		if o.tree.alive(b) {
			verdict = "real"
		} else if o.wasAlive[b] && slices.ContainsFunc(mayBeGone, func(word string) bool { return strings.TrimRight(word, ",.;") == f.ID }) {
			verdict = "gone"
		}
		evidence := o.evidence(b, f)
		if s.Role != agent.Skeptic {
			o.tell("    the %s calls bug%d (shown at %s:%d) %s. %s", s.Role, b, f.File, f.Line, verdict, evidence)
		}
		verdicts = append(verdicts, map[string]any{"id": f.ID, "verdict": verdict, "certainty": 90, "evidence": evidence})
	}
	return verdicts
}

func (o *oracle) evidence(b bugID, f agent.Finding) string {
	file, line, _ := o.tree.place(b)
	if guards := o.tree.guardsOf(b); o.citesGuards && file != "" && len(guards) > 0 {
		_, file = o.tree.routine(guards[0].id)
		lines := o.tree.lines(file)
		start := slices.Index(lines, guards[0].header())
		line = start + slices.Index(lines[start:], guards[0].guard(b)) + 1
	}
	switch {
	case file != "":
	case o.tree[f.File] != nil:
		file, line = f.File, max(1, min(f.Line, len(o.tree.lines(f.File))-1))
	default:
		file, line = o.tree.files()[0], 1
	}
	return fmt.Sprintf("See %s:%d.", file, line)
}
