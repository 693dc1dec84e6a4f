// Package prepass runs a project's own linters and turns what they report into findings.
//
// Files in scope are grouped into projects by their nearest manifest, such as go.mod.
// Each linter that the project uses then runs there, changing nothing in the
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

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
)

const (
	defaultTimeout = 5 * time.Minute
	doesNotCompile = "the code does not compile"
)

// Options says what to lint.
type Options struct {
	Root    string          // the top of the tree
	Files   []string        // the files in scope, relative to Root, with forward slashes
	Linters map[string]bool // turns linters on or off by name; the others run if the project uses them
	Custom  []Custom        // linters beyond the built-in ones
	Scratch string          // a folder for caches and reports; "" means a temporary one
	Timeout time.Duration   // for each child process; 0 means five minutes
	Open    []Finding       // what earlier runs reported and is still open; see [Result.Unchecked]
}

// A Finding is one complaint about one place.
type Finding struct {
	Linter  string
	Rule    string // the check within the linter, such as errcheck
	File    string // relative to Root
	Line    int
	Column  int // 0 when unknown
	Message string
	// Settings is a fingerprint of the settings under which it was reported. It is "" for a linter that has none.
	Settings string
}

// Status says how a linter's run ended.
type Status string

// Only after Ran does the absence of a finding mean anything.
const (
	Ran     Status = "ran"
	Missing Status = "missing"
	Failed  Status = "failed"
	Skipped Status = "skipped" // its own settings, or the build's, leave the files out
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
	// Unchecked lists those of Options.Open whose rule may be off, though their linter ran on their file.
	// Its silence says nothing about them.
	Unchecked []Finding
	// Unsure lists those of Options.Open that something other than a fix may have silenced, such as
	// a change of settings. Silence says nothing about them while the reported line is still there.
	Unsure []Finding
}

// Run lints the files in scope. It fails only when the options are wrong,
// the scratch folder cannot be written, or ctx ends.
func Run(ctx context.Context, o Options) (Result, error) {
	if err := cmp.Or(Check(o.Linters), CheckCustom(o.Custom)); err != nil {
		return Result{}, err
	}
	root, err := paths.Real(o.Root)
	if err != nil {
		return Result{}, fmt.Errorf("find the folder to lint: %w", err)
	}
	temp, err := makeTemp(o.Scratch)
	if err != nil {
		return Result{}, fault.Causef("make a folder for the linters' reports: %w", err).
			Remedyf("Check that the disk has room and the folder can be written")
	}
	defer func() { _ = os.RemoveAll(temp) }()
	cache := temp
	if o.Scratch != "" {
		cache = filepath.Dir(temp)
	}

	var r Result
	for _, j := range jobs(root, o) {
		j.temp, j.cache, j.timeout = temp, cache, cmp.Or(o.Timeout, defaultTimeout)
		j.open = o.Open
		r.lintProject(ctx, j)
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
	}
	r.Findings, r.Broken = sorted(withoutRepeatedFormatting(r.Findings)), sorted(r.Broken)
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

func (r *Result) lintProject(ctx context.Context, j job) {
	p, whole, lang := j.project, *j.project, j.chosen[0].language
	var unfit obstacle
	if p.orphan {
		unfit = obstacle{files: p.files, detail: "no " + lang.manifests[0] + " above " + p.files[0]}
		p.files = nil
	} else if lang.prepare != nil && slices.ContainsFunc(j.chosen, func(l *linter) bool { return l.program != "" }) {
		unfit = lang.prepare(ctx, p)
	}
	r.Broken = append(r.Broken, unfit.broken...)

	for _, l := range j.chosen {
		if l.program == "" {
			r.lint(ctx, l, &whole, "")
			continue
		}
		standIn := j.standIn(l)
		if len(unfit.files) > 0 && r.skip(l, p, unfit, "") == Missing && standIn != nil {
			r.skip(standIn, p, unfit, l.name)
		}
		status := Skipped
		if len(p.files) > 0 {
			status = r.lint(ctx, l, p, "")
		}
		switch {
		case standIn == nil:
		case status == Ran, status == Skipped:
			r.recheck(ctx, standIn, l, p)
		default:
			r.lint(ctx, standIn, p, l.name)
		}
		r.leaveOut(l, p, unfit.leftOut, "left out by build constraints")
	}
}

// leaveOut records that a linter passes over some files, if there are any.
func (r *Result) leaveOut(l *linter, p *project, files []string, why string) {
	if len(files) > 0 {
		r.Outcomes = append(r.Outcomes, Outcome{Linter: l.name, Dir: p.dir, Status: Skipped, Detail: why, Files: slices.Clone(files)})
	}
}

// passedOver returns those of some files that a report does not vouch for.
func (r report) passedOver(p *project, files []string) []string {
	if !r.listed {
		return nil
	}
	checked := map[string]bool{}
	for _, file := range r.checked {
		checked[p.relative(file)] = true
	}
	for _, f := range r.found {
		checked[f.File] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return checked[file] })
}

// outcome returns an Outcome whose status is Ran or Missing.
func (l *linter) outcome(p *project, files []string, standsInFor string) Outcome {
	o := Outcome{Linter: l.name, Dir: p.dir, Status: Ran, StandsInFor: standsInFor, Files: slices.Clone(files)}
	if !l.installed(p) {
		o.Status, o.Detail = Missing, "not installed"
	}
	return o
}

// skip records that a linter cannot check some files.
func (r *Result) skip(l *linter, p *project, unfit obstacle, standsInFor string) Status {
	o := l.outcome(p, unfit.files, standsInFor)
	if o.Status != Missing {
		o.Status, o.Detail = Failed, p.brief(unfit.detail)
	}
	r.Outcomes = append(r.Outcomes, o)
	return o.Status
}

func (r *Result) lint(ctx context.Context, l *linter, p *project, standsInFor string) Status {
	o := l.outcome(p, p.files, standsInFor)
	if o.Status == Missing {
		return r.skip(l, p, obstacle{files: p.files}, standsInFor)
	}
	said, err := l.run(ctx, p)
	for _, list := range [][]Finding{said.found, said.unread, said.broken} {
		for i := range list {
			f := &list[i]
			f.Linter, f.File, f.Line, f.Message = l.name, p.relative(f.File), max(f.Line, 1), p.scrub(f.Message)
		}
	}
	for _, f := range said.broken {
		f.Rule = "compile"
		r.Broken = append(r.Broken, f)
	}
	if err != nil {
		return r.skip(l, p, obstacle{files: p.files, detail: err.Error()}, standsInFor)
	}

	var unfit obstacle
	for _, f := range sorted(slices.Concat(said.unread, said.broken)) {
		if i, inScope := slices.BinarySearch(o.Files, f.File); inScope {
			o.Files = slices.Delete(o.Files, i, i+1)
			unfit.files, unfit.detail = append(unfit.files, f.File), cmp.Or(unfit.detail, f.File+": "+f.Message)
		}
	}
	if len(unfit.files) > 0 {
		r.skip(l, p, unfit, standsInFor)
	}
	if len(o.Files) == 0 {
		return Failed
	}
	leftOut := said.passedOver(p, o.Files)
	r.leaveOut(l, p, leftOut, "left out by the project's settings")
	o.Files = slices.DeleteFunc(o.Files, func(file string) bool {
		_, left := slices.BinarySearch(leftOut, file)
		return left
	})
	if len(o.Files) == 0 {
		return Skipped
	}
	found := slices.DeleteFunc(said.found, func(f Finding) bool {
		_, inScope := slices.BinarySearch(o.Files, f.File)
		return !inScope
	})
	r.weighSilence(ctx, l, p, o.Files, found)
	r.Findings = append(r.Findings, found...)
	r.Outcomes = append(r.Outcomes, o)
	return Ran
}

// sorted orders findings by place and drops repeats, which arise when a package is checked with and without its tests.
func sorted(fs []Finding) []Finding {
	slices.SortFunc(fs, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Linter, b.Linter), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(fs)
}
