// Package prepass runs a project's own linters and turns what they report into findings.
//
// Files in scope are grouped into projects by their nearest manifest, such as go.mod.
// Each linter of the project's language then runs once there, changing nothing in the
// tree. A linter that is missing or fails is an [Outcome], never an error and never a
// clean result, and its stand-in runs in its place.
package prepass

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const defaultTimeout = 5 * time.Minute

// Options says what to lint.
type Options struct {
	Root    string          // the top of the tree
	Files   []string        // the files in scope, relative to Root, with forward slashes
	Linters map[string]bool // turns linters on or off by name; the others keep their default
	Scratch string          // a folder for caches and reports; "" means a temporary one
	Timeout time.Duration   // for each child process; 0 means five minutes
}

// A Finding is one complaint about one place.
type Finding struct {
	Linter  string
	Rule    string // the check within the linter, such as errcheck
	File    string // relative to Root
	Line    int
	Column  int // 0 when unknown
	Message string
}

// Status says how a linter's run ended.
type Status string

// Only after Ran does the absence of a finding mean anything.
const (
	Ran     Status = "ran"
	Missing Status = "missing"
	Failed  Status = "failed"
)

// An Outcome is what became of one linter on some files of one project. When only part
// of a project can be built, the linter has a Failed outcome for that part beside another for the rest.
type Outcome struct {
	Linter      string
	Dir         string // the project, relative to Root
	Status      Status
	Detail      string   // one line saying why, unless Status is Ran
	StandsInFor string   // the linter in whose place this one ran
	Files       []string // the files in scope that the outcome speaks for
}

// Result is all that the linters said.
type Result struct {
	Findings []Finding // in files in scope, sorted by place
	Outcomes []Outcome
	// Broken lists compile errors in the packages in scope, their tests, and the packages
	// of the tree that they import. A missing dependency or toolchain is not among them.
	Broken []Finding
}

// Run lints the files in scope. It fails only when the options are wrong,
// the scratch folder cannot be written, or ctx ends.
func Run(ctx context.Context, o Options) (Result, error) {
	if err := Check(o.Linters); err != nil {
		return Result{}, err
	}
	root, err := filepath.Abs(o.Root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return Result{}, fmt.Errorf("find the folder to lint: %w", err)
	}
	temp, err := makeTemp(o.Scratch)
	if err != nil {
		return Result{}, fmt.Errorf("make a folder for the linters' reports: %w\nCheck that the disk has room and the folder can be written", err)
	}
	defer func() { _ = os.RemoveAll(temp) }()
	cache := temp
	if o.Scratch != "" {
		cache = filepath.Dir(temp)
	}

	var r Result
	for _, lang := range languages {
		chosen := choose(lang, o.Linters)
		if len(chosen) == 0 {
			continue
		}
		for _, p := range lang.projects(root, o.Files) {
			p.temp, p.cache, p.timeout = temp, cache, cmp.Or(o.Timeout, defaultTimeout)
			r.lintProject(ctx, lang, p, chosen, o.Linters)
			if err := ctx.Err(); err != nil {
				return Result{}, err
			}
		}
	}
	r.Findings, r.Broken = sorted(r.Findings), sorted(r.Broken)
	return r, nil
}

func makeTemp(scratch string) (string, error) {
	if scratch != "" {
		if err := os.MkdirAll(scratch, 0o700); err != nil {
			return "", err
		}
	}
	temp, err := os.MkdirTemp(scratch, "bugbot-lint-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(temp)
}

func (r *Result) lintProject(ctx context.Context, lang *language, p *project, chosen []*linter, switches map[string]bool) {
	var unfit obstacle
	if p.orphan {
		unfit = obstacle{files: p.files, detail: "no " + lang.manifests[0] + " above " + p.files[0]}
		p.files = nil
	} else if lang.prepare != nil {
		unfit = lang.prepare(ctx, p)
	}
	r.Broken = append(r.Broken, unfit.broken...)

	for _, l := range chosen {
		standIn := lookup(l.standIn)
		hasStandIn := standIn != nil && !slices.Contains(chosen, standIn) && standIn.enabled(switches, true)
		if len(unfit.files) > 0 && r.skip(l, p, unfit, "") == Missing && hasStandIn {
			r.skip(standIn, p, unfit, l.name)
		}
		if len(p.files) > 0 && r.lint(ctx, l, p, "") != Ran && hasStandIn {
			r.lint(ctx, standIn, p, l.name)
		}
	}
}

// skip records that a linter cannot check some files.
func (r *Result) skip(l *linter, p *project, unfit obstacle, standsInFor string) Status {
	o := Outcome{Linter: l.name, Dir: p.dir, Status: Failed, Detail: p.brief(unfit.detail), StandsInFor: standsInFor, Files: slices.Clone(unfit.files)}
	if !l.installed() {
		o.Status, o.Detail = Missing, notInstalled
	}
	r.Outcomes = append(r.Outcomes, o)
	return o.Status
}

func (r *Result) lint(ctx context.Context, l *linter, p *project, standsInFor string) Status {
	o := Outcome{Linter: l.name, Dir: p.dir, Status: Ran, StandsInFor: standsInFor, Files: slices.Clone(p.files)}
	if !l.installed() {
		o.Status, o.Detail = Missing, notInstalled
	} else if found, err := l.run(ctx, p); err != nil {
		o.Status, o.Detail = Failed, p.brief(err.Error())
	} else {
		for _, f := range found {
			f.Linter, f.File, f.Line, f.Message = l.name, p.relative(f.File), max(f.Line, 1), p.scrub(f.Message)
			if _, inScope := slices.BinarySearch(p.files, f.File); inScope {
				r.Findings = append(r.Findings, f)
			}
		}
	}
	r.Outcomes = append(r.Outcomes, o)
	return o.Status
}

// sorted orders findings by place and drops repeats, which arise when a package is checked with and without its tests.
func sorted(fs []Finding) []Finding {
	slices.SortFunc(fs, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Linter, b.Linter), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(fs)
}
