package judge

import (
	"cmp"
	"slices"

	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/agent/prompt"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/internal/repo/shown"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/stage/verdict/track"
	"github.com/bugbot/bugbot/state"
)

const (
	margin = 5 // lines shown around a cited function

	// All of a diff that touches the cited code is shown. So many more changed lines of the file are too.
	otherChanges = 200
	maxEdited    = 6
	maxVia       = 5
)

// A caseFile is what one session is shown of some findings.
type caseFile struct {
	prompt.Case
	hearings []hearing
}

// Claim returns what a session may see of a finding.
func Claim(f *state.Finding) agent.Finding {
	return agent.Finding{
		ID: f.ID, File: f.File, Line: f.Line, EndLine: f.EndLine, Title: f.Title, Description: f.Description,
		Snippet: f.Snippet, Scenario: f.Scenario, Severity: string(f.Severity), Changed: f.Changed,
	}
}

func (j *Judge) caseFile(findings []*state.Finding, withArguments bool) caseFile {
	d := caseFile{Case: prompt.Case{Change: j.tracker().Base != "", Files: j.CitedCode(findings...)}}
	for _, f := range findings {
		h := j.newHearing(f)
		if argument := j.argument(f); withArguments && argument != nil {
			h.claims[0].Argument = argumentText(argument)
		}
		d.hearings, d.Claims = append(d.hearings, h), append(d.Claims, h.claims...)
		for _, claim := range h.claims {
			if j.tracker().MayBeGone(f) || passedSince(f.Proof) {
				d.MayBeGone = append(d.MayBeGone, claim.ID)
			}
		}
	}
	d.Conventions, d.Purpose = j.View.Conventions().For(d.paths()), prompt.Purpose(j.View.Purpose())
	return d
}

func (d caseFile) ask(role agent.Role) (agent.Task, string, error) {
	if len(d.Claims) == 0 {
		return agent.Task{}, "", session.ErrNothingToAsk
	}
	d.Decisive, d.Ranks = role == agent.Vote, role == agent.Referee
	text, err := d.Text(role)
	return agent.Task{Files: d.paths(), Findings: d.Claims}, text, err
}

func (d caseFile) ids() []string {
	ids := make([]string, len(d.Claims))
	for i, c := range d.Claims {
		ids[i] = c.ID
	}
	return ids
}

func (d caseFile) paths() []string {
	paths := make([]string, len(d.Files))
	for i, f := range d.Files {
		paths[i] = f.Path
	}
	return paths
}

// CitedCode returns the code that findings cite, with the diff of the change under
// review or, outside a change, of the edits made since they were last seen.
func (j *Judge) CitedCode(findings ...*state.Finding) []prompt.File {
	t := j.tracker().Tree
	var files []prompt.File
	since := map[string]string{}
	show := func(path string) *prompt.File {
		i := slices.IndexFunc(files, func(f prompt.File) bool { return f.Path == path })
		if i < 0 {
			i, files = len(files), append(files, prompt.File{Path: path, Lines: t.Text(path), Deleted: t.Version(path) == ""})
		}
		return &files[i]
	}
	for _, f := range findings {
		for _, p := range j.tracker().Places(f) {
			if file := show(p.File); len(file.Lines) > 0 {
				file.Shown = append(file.Shown, around(file, p))
			}
		}
		for _, m := range f.Code {
			if f.Changed && m.Version != t.Version(m.File) {
				since[m.File] = m.Version
			}
		}
		if edits, _ := t.Since(f.Tree); f.Changed {
			for _, e := range edits[:min(len(edits), maxEdited)] { // any of them may have ended the bug, or taken it elsewhere
				file := show(e.Path)
				if e.Before == "" && len(file.Lines) > 0 && len(file.Shown) == 0 {
					file.Shown = []source.Range{{Start: 1, End: min(len(file.Lines), otherChanges)}}
				}
				since[e.Path] = cmp.Or(since[e.Path], e.Before)
			}
		}
		for _, s := range f.Sightings {
			for _, path := range s.Via[:min(len(s.Via), maxVia)] {
				if j.View.Change()[path].BaseVersion != "" {
					show(path)
				}
			}
		}
	}
	for i := range files {
		file := &files[i]
		file.Shown = source.Merge(file.Shown)
		target, changed := j.View.Change()[file.Path]
		switch {
		case changed && target.BaseVersion == "":
			file.New = true
		case changed:
			file.Diff = j.diff(file, target.BasePath, target.BaseVersion)
		case since[file.Path] != "":
			file.Diff = j.diff(file, file.Path, since[file.Path])
		}
	}
	return files
}

func around(file *prompt.File, p track.Place) source.Range {
	r := source.Block(file.Path, file.Lines, p.Range)
	return source.Range{Start: r.Start - margin, End: r.End + margin}.Clamp(len(file.Lines))
}

func (j *Judge) diff(file *prompt.File, oldPath, version string) string {
	t := j.tracker().Tree
	all, _ := t.Diff(version, file.Path)
	old, _ := t.Old(version)
	var hunks []source.Hunk
	room := otherChanges
	for _, h := range all {
		at := source.Range{Start: h.NewStart - 1, End: h.NewStart + h.NewLines}
		if slices.ContainsFunc(file.Shown, at.Overlaps) {
			hunks = append(hunks, h)
		} else if size := max(h.OldLines, h.NewLines); size <= room {
			hunks, room = append(hunks, h), room-size
		}
	}
	file.OtherHunks = len(all) - len(hunks)
	if len(hunks) == 0 {
		return ""
	}
	return shown.Unified(oldPath, file.Path, old, file.Lines, hunks, 3)
}
