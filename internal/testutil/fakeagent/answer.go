package fakeagent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/service/demo/stockroom"
)

// A Bug is reported, and judged real, for as long as its snippet stands in its file.
type Bug struct {
	File, Snippet, Title  string
	Description, Scenario string   // made from Title if empty
	Severity, Confidence  string   // S2 and C2 if empty
	Angles                []string // that report it; all if empty
	Via                   string   // the file whose review turns it up; File if empty

	Skeptic, Verdict string // what the skeptic and later judges say while it stands; "real" if empty
	Certainty        int    // 90 if zero
	Judged           string // the severity that judges give
	Evidence         string
	Group            string // match sessions merge the bugs of one group

	Filed      string // an issue with these words, or with Snippet, in its body or comments is this bug
	MaybeFiled string // of an issue with these words the model is unsure

	Test  map[string]string // the files that a prover writes; with none, it is blocked
	Argv  []string          // the command that it names
	Fixed string            // what a fixer puts in place of Snippet
	Adds  map[string]string // the files that a fixer writes
}

type report struct {
	File        string `json:"file"`
	Line        int    `json:"line"`
	EndLine     int    `json:"end_line"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Snippet     string `json:"snippet"`
	Scenario    string `json:"scenario"`
	Severity    string `json:"severity"`
	Confidence  string `json:"confidence"`
	Trigger     string `json:"trigger"`
}

type verdict struct {
	ID         string `json:"id"`
	Verdict    string `json:"verdict"`
	Certainty  int    `json:"certainty"`
	Severity   string `json:"severity"`
	Evidence   string `json:"evidence"`
	Suggestion string `json:"suggestion"`
}

// Answer returns the answer of a well-behaved session that works in dir.
func (s Script) Answer(dir string, task agent.Task, prompt string) json.RawMessage {
	var answer any
	switch task.Role {
	case agent.Find:
		if text, ok := stockroom.Answer(task.Angle); ok && s.Stockroom && !strings.Contains(prompt, "\nThe change:\n") {
			return json.RawMessage(text)
		}
		answer = map[string]any{"findings": s.reports(dir, task), "unread": []string{}}
	case agent.Match:
		match := map[string]any{"groups": s.groups(task)}
		answer = match
		if task.Angle == "summary" {
			match["summary"] = fmt.Sprintf("There are %d bugs. Fix the worst first.", len(task.Findings))
		}
	case agent.Duplicate:
		answer = map[string][]likeness{"issues": s.likenesses(task)}
	case agent.Plan:
		answer = map[string]string{"plan": "1. Start with " + task.Findings[0].ID + ".\n2. Add a test."}
	case agent.Critic:
		answer = map[string]string{"verdict": "approve", "reason": "Each step removes a cause."}
	case agent.Prove, agent.Fix:
		b, _ := s.bug(task.Findings[0])
		answer = b.edit(dir, task)
	default:
		answer = map[string][]verdict{"verdicts": s.verdicts(dir, task)}
	}
	data, _ := json.Marshal(answer) // it holds only strings and numbers
	return data
}

// edit does a prover's or a fixer's work, and returns its answer.
func (b Bug) edit(dir string, task agent.Task) map[string]any {
	files, answer := b.Test, map[string]any{"outcome": "written", "argv": b.Argv, "dir": ".", "reason": "It shows the bug."}
	if task.Role == agent.Fix {
		files, answer = map[string]string{}, map[string]any{"outcome": "fixed", "reason": "The cause is removed."}
		maps.Copy(files, b.Adds)
		if name := task.Findings[0].File; b.Fixed != "" {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = strings.Replace(strings.ReplaceAll(string(data), "\r\n", "\n"), b.Snippet, b.Fixed, 1)
		}
	}
	if err := writeAll(dir, files); err != nil || task.Role == agent.Prove && len(files) == 0 {
		answer["outcome"], answer["reason"] = "blocked", "No test can show it."
		if task.Role == agent.Prove {
			answer["argv"] = []string{}
		}
	}
	return answer
}

// line returns where the bug stands in a file, or 0.
func (b Bug) line(dir, file string) int {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	before, _, found := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), b.Snippet)
	if !found {
		return 0
	}
	return 1 + strings.Count(before, "\n")
}

func (s Script) reports(dir string, task agent.Task) []report {
	reports := []report{}
	for _, b := range s.Bugs {
		line := b.line(dir, b.File)
		if line > 0 && slices.Contains(task.Files, cmp.Or(b.Via, b.File)) && (len(b.Angles) == 0 || slices.Contains(b.Angles, task.Angle)) {
			reports = append(reports, report{
				b.File, line, line + strings.Count(strings.TrimSpace(b.Snippet), "\n"), b.Title, cmp.Or(b.Description, b.Title+"."), b.Snippet,
				cmp.Or(b.Scenario, "Call it: "+b.Title+"."), cmp.Or(b.Severity, "S2"), cmp.Or(b.Confidence, "C2"), "boundary",
			})
		}
	}
	return reports
}

func (s Script) bug(f agent.Finding) (Bug, bool) {
	i := slices.IndexFunc(s.Bugs, func(b Bug) bool { return strings.Join(strings.Fields(b.Title), " ") == f.Title })
	if i < 0 {
		return Bug{}, false
	}
	return s.Bugs[i], true
}

func (s Script) verdicts(dir string, task agent.Task) []verdict {
	var verdicts []verdict
	for _, f := range task.Findings {
		b, known := s.bug(f)
		call := cmp.Or(b.Verdict, "real")
		if task.Role == agent.Skeptic {
			call = cmp.Or(b.Skeptic, call)
		}
		if known && b.line(dir, f.File) == 0 || !known && f.Changed {
			call = "gone"
		}
		evidence := cmp.Or(b.Evidence, fmt.Sprintf("See %s:%d.", f.File, f.Line))
		verdicts = append(verdicts, verdict{f.ID, call, cmp.Or(b.Certainty, 90), cmp.Or(b.Judged, f.Severity), evidence, ""})
	}
	return verdicts
}

func (s Script) groups(task agent.Task) [][]string {
	byName := map[string][]string{}
	for _, f := range task.Findings {
		b, known := s.bug(f)
		if !known && s.Stockroom {
			b.Group = stockroom.Bug(f.Title)
		}
		if b.Group != "" {
			byName[b.Group] = append(byName[b.Group], f.ID)
		}
	}
	groups := [][]string{}
	for _, ids := range byName {
		groups = append(groups, ids)
	}
	return groups
}

type likeness struct {
	Number int      `json:"number"`
	Reason string   `json:"reason"`
	Same   []string `json:"same"`
	Unsure []string `json:"unsure"`
}

func (s Script) likenesses(task agent.Task) (all []likeness) {
	for _, issue := range task.Issues {
		l := likeness{Number: issue.Number, Same: []string{}, Unsure: []string{}}
		says := func(phrase string) bool { return phrase != "" && strings.Contains(issue.Text, phrase) }
		for _, f := range task.Findings {
			if b, _ := s.bug(f); says(b.Filed) || says(f.Snippet) {
				l.Same, l.Reason = append(l.Same, f.ID), "Both come from one line."
			} else if says(b.MaybeFiled) {
				l.Unsure, l.Reason = append(l.Unsure, f.ID), "The symptom fits."
			}
		}
		all = append(all, l)
	}
	return all
}
