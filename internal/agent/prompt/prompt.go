// Package prompt writes the prompts. Their wording is in text/, one template a role.
//
// Whatever comes from a repository or a model is quoted or fenced, so that it
// cannot pass for a part of the prompt.
package prompt

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/triggers"
)

//go:embed text/*.md
var wording embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"name": name, "quote": quote, "fence": fence, "notice": notice, "trim": strings.TrimSpace,
}).ParseFS(wording, "text/*.md"))

// A File is code to be shown.
type File struct {
	Path       string
	Lines      []string       // the whole file
	Shown      []source.Range // in order
	Diff       string
	Deleted    bool
	New        bool // the change under review adds it
	OtherHunks int  // how many hunks Diff leaves out
}

// Extent says in a few words how much of the file is shown.
func (f File) Extent() string {
	switch {
	case f.Deleted:
		return "deleted"
	case len(f.Shown) == 1 && f.Shown[0].Len() >= len(f.Lines):
		return "whole file"
	case len(f.Shown) == 1:
		return fmt.Sprintf("lines %d-%d of %d", f.Shown[0].Start, f.Shown[0].End, len(f.Lines))
	}
	return fmt.Sprintf("excerpts; the file has %d lines", len(f.Lines))
}

// Text returns the file as a reviewer reads it. That reads every byte, so a template asks once.
func (f File) Text() *shown.Text { return shown.Of(f.Path, f.Lines) }

// Numbered returns the shown lines with their numbers.
func (f File) Numbered(text *shown.Text) string {
	parts := make([]string, len(f.Shown))
	for i, r := range f.Shown {
		parts[i] = text.Numbered(r)
	}
	return strings.Join(parts, "...\n")
}

// notice says how what is shown differs from the file, if it does.
func notice(text *shown.Text) string {
	var notes []string
	if text.Notebook() {
		notes = append(notes, "This notebook is shown as its cells. The numbers are lines of the stored JSON, so they may skip or repeat: cite them, and quote the code as it is shown here.")
	}
	if cuts := text.Cuts(); len(cuts) > 0 {
		notes = append(notes, "Not shown: "+strings.Join(cuts, ", ")+". Open the file if the code's behaviour may turn on that; otherwise it counts as read without.")
	}
	return strings.Join(notes, " ")
}

// A Find is the content of a finder's prompt.
type Find struct {
	Angle       angles.Angle
	Focus       string // the user's own words
	Purpose     Purpose
	Files       []File   // in the same order for all the sessions of a batch
	Order       []string // their paths, in the order for this session to read them
	Conventions []Convention
	Lints       []string
	Single      bool     // ask for the one worst bug that a test can show
	Closed      []string // for a recheck, the claims that the edits may have brought back
	Known       []string // other finders' results; a session that sees any earns no hit and no coverage
}

// Change reports whether any file is shown as a change.
func (f Find) Change() bool {
	return slices.ContainsFunc(f.Files, func(file File) bool { return file.Diff != "" })
}

// Triggers lists the triggers by name.
func (Find) Triggers() string {
	var names []string
	for _, t := range triggers.All() {
		names = append(names, string(t))
	}
	return strings.Join(names, ", ")
}

// Text returns the prompt.
func (f Find) Text() (string, error) {
	text, _, err := f.Shared()
	return text, err
}

// Shared returns the prompt, and how many bytes at its start are the same for every angle.
func (f Find) Shared() (text string, shared int, err error) {
	start, err := render("find", f)
	if err != nil {
		return "", 0, err
	}
	own, err := render("angle", f)
	return start + "\n" + own, len(start), err
}

// A Purpose is what an author says of a change.
type Purpose string

// maxPurpose bounds what is quoted of it, in bytes.
const maxPurpose = 4 << 10

// Short returns as much as is quoted.
func (p Purpose) Short() string {
	return text.Clip(strings.ToValidUTF8(strings.TrimSpace(string(p)), "\uFFFD"), maxPurpose)
}

// A Dismissal is what a person said of an earlier claim.
type Dismissal struct {
	File          string
	Line          int
	Title, Reason string
}

// A Case is the content of a prompt about findings.
type Case struct {
	Claims      []agent.Finding
	Files       []File
	Conventions []Convention
	Dismissals  []Dismissal // near the claims; only for those who give verdicts
	Change      bool        // the scope is a change, so a bug may be preexisting
	MayBeGone   []string    // ids of the claims whose code has changed
	Purpose     Purpose
	Ranks       bool   // ask for odds and groups
	Decisive    bool   // "unsure" is not on offer
	Summary     bool   // a match session is to sum the claims up too
	Plan        string // for a critic
}

// Text returns the prompt for a role.
func (c Case) Text(role agent.Role) (string, error) { return render(string(role), c) }

// Probe returns the smallest prompt that shows whether an agent answers.
func Probe() (string, error) { return render("probe", nil) }

// Retry returns what is added to a prompt whose first answer failed for this reason.
func Retry(reason string) (string, error) { return render("retry", reason) }

func render(name string, data any) (string, error) {
	var b strings.Builder
	if err := templates.ExecuteTemplate(&b, name+".md", data); err != nil {
		return "", fmt.Errorf("write the %s prompt: %w", name, err)
	}
	return strings.TrimRight(b.String(), "\n") + "\n", nil
}

// name quotes a path that would not stay on its line.
func name(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}

var lineEnds = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ")

func quote(s string) string { return "> " + lineEnds.Replace(strings.TrimSpace(s)) }

// fence puts text between fences that are longer than any inside it.
func fence(language, s string) string {
	marks := "```"
	for strings.Contains(s, marks) {
		marks += marks
	}
	return marks + language + "\n" + strings.TrimSuffix(s, "\n") + "\n" + marks
}

// A Fix is the content of a prover's or a fixer's prompt.
type Fix struct {
	Compared bool // the test is also run on the base of a change

	Claim       agent.Finding
	Files       []File
	Conventions []Convention
	Earlier     string // why the last try was refused

	Suite []string // for the prover: the project's test commands

	// For the fixer:
	Suggestion      string
	Paths           []string // the only places that it may change, if any
	Test            string   // the regression test, as a diff
	Command, Output string   // of its failing run
}

// Text returns the prompt for a role.
func (f Fix) Text(role agent.Role) (string, error) { return render(string(role), f) }

// A Comparison is the content of a prompt that asks which findings have been filed before.
type Comparison struct {
	Claims []agent.Finding
	Issues []agent.Issue
}

// Text returns the prompt.
func (c Comparison) Text() (string, error) { return render(string(agent.Duplicate), c) }
