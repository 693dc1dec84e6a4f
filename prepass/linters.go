package prepass

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A language says how files are grouped into projects.
type language struct {
	owns      func(file string) bool
	manifests []string                        // a project is the nearest folder with one of these
	loose     bool                            // files with no manifest above them belong to the root
	bins      []string                        // where a project installs programs of its own
	ignored   func(project, file string) bool // no linter looks at this file, given relative to its project; may be nil
	settings  []string                        // environment variables that change what the linters see
	// prepare readies a project for its linters, and takes from it the files that they cannot check. It may be nil.
	prepare func(context.Context, *project) obstacle
}

// An obstacle keeps some files of a project from being linted.
type obstacle struct {
	files   []string
	detail  string
	leftOut []string // other files, which are not built here
	broken  []Finding
}

// A report is what a linter said, with paths as it gave them.
type report struct {
	found   []Finding
	unread  []Finding // files that it could not check, and why
	broken  []Finding // sure compile errors; their files are unread too
	listed  bool      // the linter may pass over files, so only those in checked or found count as checked
	checked []string
	rules   []string // those that were on, if it says
}

// A linter is a program and the way to read it.
type linter struct {
	name     string
	language *language
	program  string              // "" for one that is built in, and needs no code that builds
	install  string              // a sentence saying how to get the program
	wanted   func(*project) bool // whether it runs unasked; nil for always
	standIn  string              // runs when this one is missing or fails
	filters  *filters            // nil if nothing can keep it from reporting
	// command returns the arguments for checking some files, and what to add to the environment.
	command  func(p *project, files []string) (args, env []string)
	batched  bool // the arguments grow with the files, so it may take several runs
	maxFiles int  // in one such run; 0 for as many as fit
	// parse returns an error unless the run was complete.
	parse func(proc.Output) (report, error)
	// check, if not nil, takes the place of a plain execute.
	check func(context.Context, *linter, *project) (report, error)
}

var (
	languages = []*language{&golang, &python, &javascript, &rust}
	linters   = []*linter{
		{
			name: "golangci-lint", language: &golang, program: "golangci-lint", standIn: "go vet", command: golangciCommand, parse: parseGolangci,
			check: checkGolangci, filters: &golangciFilters,
			install: "Install version 2 from https://golangci-lint.run and put it on PATH.",
		},
		{
			name: "go vet", language: &golang, program: "go", wanted: func(*project) bool { return false }, command: vetCommand, parse: parseVet,
			install: "Install Go from https://go.dev/dl and put it on PATH.",
		},
		{name: "gofmt", language: &golang, check: checkGofmt},
		{
			name: "ruff", language: &python, program: "ruff", wanted: usesRuff, command: ruffCommand, batched: true, parse: parseRuff,
			check: checkRuff, filters: &ruffFilters,
			install: "Run `pip install ruff` in the project's environment.",
		},
		{
			name: "black", language: &python, program: "black", wanted: usesBlack, command: blackCommand, batched: true, parse: parseBlack,
			maxFiles: blackFiles, filters: &blackFilters,
			install: "Run `pip install black` in the project's environment.",
		},
		{
			name: "eslint", language: &javascript, program: "eslint", wanted: usesESLint, command: eslintCommand, batched: true, parse: parseESLint,
			filters: &eslintFilters,
			install: "Install the project's dependencies, or run `npm install --save-dev eslint` in it.",
		},
		{
			name: "clippy", language: &rust, program: "cargo-clippy", wanted: func(p *project) bool { return !p.orphan }, parse: parseClippy, check: checkClippy,
			filters: &clippyFilters,
			install: "Run `rustup component add clippy`.",
		},
	}
)

func extensions(list ...string) func(string) bool {
	return func(file string) bool { return slices.Contains(list, path.Ext(file)) }
}

// Check reports a name that is not a built-in linter's. Letter case, spaces and dashes make no difference.
//
// It is for bugbot's own use.
func Check(switches map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if lookup(name) != nil {
			continue
		}
		var known []string
		for _, l := range linters {
			known = append(known, l.name)
		}
		return fault.Causef("unknown linter %q", name).
			Remedyf("Use one of: %s. Any other goes under custom_linters.", strings.Join(known, ", "))
	}
	return nil
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

func sameName(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

func lookup(name string) *linter {
	for _, l := range linters {
		if sameName(name, l.name) {
			return l
		}
	}
	return nil
}

func (l *linter) enabled(switches map[string]bool, otherwise bool) bool {
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if sameName(name, l.name) {
			return switches[name]
		}
	}
	return otherwise
}

// A job is a project with the linters chosen for it, all of one language.
type job struct {
	*project
	chosen   []*linter
	switches map[string]bool
}

// jobs puts custom linters last, so that one that edits files cannot affect the others.
func jobs(root string, o Options) []job {
	var list []job
	for _, lang := range languages {
		for _, p := range lang.projects(root, o.Files) {
			chosen := slices.DeleteFunc(slices.Clone(linters), func(l *linter) bool {
				return l.language != lang || !l.enabled(o.Linters, l.wanted == nil || l.wanted(p))
			})
			if len(chosen) > 0 {
				list = append(list, job{p, chosen, o.Linters})
			}
		}
	}
	for _, c := range o.Custom {
		l := c.linter(o.Files)
		for _, p := range l.language.projects(root, o.Files) {
			list = append(list, job{project: p, chosen: []*linter{l}})
		}
	}
	return list
}

// standIn returns the linter that may run in l's place, or nil.
func (j job) standIn(l *linter) *linter {
	if s := lookup(l.standIn); s != nil && !slices.Contains(j.chosen, s) && s.enabled(j.switches, true) {
		return s
	}
	return nil
}
