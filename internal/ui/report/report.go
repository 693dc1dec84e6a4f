// Package report writes a state out for people and for other tools: as Markdown,
// HTML, JSON, SARIF, reviewdog's rdjson and annotations of GitHub Actions.
//
// Whatever comes from the state is data, and each format keeps it as text.
package report

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/ui/render"
	"github.com/bugbot/bugbot/state"
)

// A Report is a verdict and the findings that were asked for.
type Report struct {
	Version string // of bugbot
	Warning string // why the report does not speak for the code here, or ""
	Output  string // the file that it will be saved as, or ""

	state    *state.State
	stored   bool // the state was not brought up to date with any code
	findings []finding
	versions map[string]string // of the files in scope, and of other reviewed files that the working tree has
	outside  map[string]bool   // the ids of the open findings that the verdict does not count

	root       string // of the repository; no format shows it
	name, home string // of the repository, and its page on a forge if it has one
}

// A finding is one that the report lists.
type finding struct {
	*state.Finding
	outside   bool             // of the scope, so the verdict does not count it
	endColumn int              // just past the end of its last line, in UTF-16 units from 1
	mates     []*state.Finding // the listed ones that the same edit would mend
	link      string           // to its lines on a forge, or ""
}

// A Format turns a report into the content of a file.
type Format func(*Report) ([]byte, error)

// ParseFormat returns the format of this name.
func ParseFormat(name string) (Format, error) {
	format, ok := map[string]Format{
		"markdown": asMarkdown, "html": asHTML, "json": asJSON, "sarif": asSARIF, "rdjson": asRDJSON, "github": asAnnotations,
	}[strings.ToLower(name)]
	if !ok {
		return nil, fault.Causef("%q is no format", name).Remedyf("Use markdown, html, json, sarif, rdjson or github.")
	}
	return format, nil
}

// headline returns the verdict with its scope and notes.
func (r *Report) headline() string {
	return string(r.state.Verdict) + ": " + render.VerdictScope(r.state.Gates)
}

// tally counts the findings of the state as the Findings gate does, and says how many of them are listed.
func (r *Report) tally() string {
	line := render.Tally(slices.DeleteFunc(r.state.Sorted(), func(f *state.Finding) bool { return r.outside[f.ID] }))
	if len(r.outside) > 0 {
		line += "; " + text.Number(len(r.outside)) + " open outside the scope"
	}
	return line + ". This report lists " + text.Number(len(r.findings)) + "."
}

// origin says which run wrote the state, or "" if none has.
func (r *Report) origin() string {
	run := r.state.LastRun
	if run.Number == 0 {
		return ""
	}
	text := "Last run: " + run.Started.UTC().Format("2006-01-02 15:04 MST")
	for _, part := range [][2]string{{"branch", run.Branch}, {"commit", fmt.Sprintf("%.7s", run.Commit)}, {"agent", run.Agent}, {"model", run.Model}} {
		if part[1] != "" {
			text += ", " + part[0] + " " + part[1]
		}
	}
	return text
}

func (f finding) rating() string {
	if f.outside {
		return render.Rating(f.Finding) + ", outside the scope"
	}
	return render.Rating(f.Finding)
}

// entries returns the findings with those of a group together, its first one first.
func (r *Report) entries() (entries [][]finding) {
	for rest := r.findings; len(rest) > 0; {
		size := 1 + len(rest[0].mates)
		entries, rest = append(entries, rest[:size]), rest[size:]
	}
	return entries
}

// placed reports whether the finding has a place in the code at hand.
func (f finding) placed() bool {
	return f.File != "" && f.Line > 0 && !f.Absent && f.Status != state.Rejected
}

func (f finding) lastLine() int { return max(f.Line, f.EndLine) }

// A level is how loudly a tool shows a finding. Each format has its own three words for it.
type level int

const (
	note level = iota
	warning
	failure
)

func (f finding) level() level {
	switch {
	case !f.Live():
		return note
	case f.Priority.Blocks() && !f.outside:
		return failure
	case f.Priority.Rank() >= state.Medium.Rank() || f.Waits == state.ForPerson:
		return warning
	}
	return note
}

// An object is a JSON object. Its members are written in the order of their names.
type object = map[string]any

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := render.JSON(&b, v)
	return b.Bytes(), err
}

func asJSON(r *Report) ([]byte, error) {
	listed, outside := []*state.Finding{}, []string{}
	for _, f := range r.findings {
		listed = append(listed, f.Finding)
		if f.outside {
			outside = append(outside, f.ID)
		}
	}
	return encode(object{
		"version": state.Version, "verdict": r.state.Verdict, "gates": r.state.Gates, "as_stored": r.stored,
		"findings": listed, "outside_scope": outside,
	})
}

// MayReplace refuses a file that a report must not be written over: git's own, or code of the current repository.
func MayReplace(ctx context.Context, name string) error {
	abs, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	root, err := workspace.Root(ctx, ".")
	if err != nil {
		return err
	}
	rel, inside := paths.InTree(root, abs)
	file, err := os.Open(name)
	if !inside || err != nil {
		return nil // there is nothing to lose, or the write will say what is wrong
	}
	defer file.Close()
	head := make([]byte, filekind.HeadSize)
	n, _ := file.ReadAt(head, 0) // a short file ends in EOF
	spare := []filekind.Reason{filekind.Generated, filekind.Prose, filekind.Empty}
	if strings.HasPrefix(rel, ".git/") || !slices.Contains(spare, filekind.Of(rel, head[:n])) {
		return fault.Causef("--output names %s, which is no earlier report and would be lost", name).
			Remedyf("Name another file, or delete that one first.")
	}
	return nil
}
