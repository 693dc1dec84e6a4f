package prepass

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/proc"
)

const (
	maxReport    = 256 << 20
	notInstalled = "not installed"
)

// A language says how files are grouped into projects.
type language struct {
	extensions []string
	manifests  []string                        // a project is the nearest folder with one of these
	ignored    func(project, file string) bool // no linter looks at this file, given relative to its project; may be nil
	settings   []string                        // environment variables that change what the linters see
	// prepare readies a project for its linters, and takes from it the files that they cannot check. It may be nil.
	prepare func(context.Context, *project) obstacle
}

// An obstacle keeps some files of a project from being linted.
type obstacle struct {
	files  []string
	detail string
	broken []Finding
}

// A linter is a program and the way to read it.
type linter struct {
	name     string
	language *language
	program  string
	optional bool   // runs only when turned on, or as a stand-in
	standIn  string // runs when this one is missing or fails
	// command returns the arguments, and what to add to the environment.
	command func(*project) (args, env []string)
	// parse returns findings with paths as the program gave them, or an error unless the run was complete.
	parse func(proc.Output) ([]Finding, error)
}

var (
	languages = []*language{&golang}
	linters   = []*linter{
		{name: "golangci-lint", language: &golang, program: "golangci-lint", standIn: "go vet", command: golangciCommand, parse: parseGolangci},
		{name: "go vet", language: &golang, program: "go", optional: true, command: vetCommand, parse: parseVet},
	}
)

// Check reports a name that is not a linter's. Letter case, spaces and dashes make no difference.
func Check(switches map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if lookup(name) != nil {
			continue
		}
		var known []string
		for _, l := range linters {
			known = append(known, l.name)
		}
		return fmt.Errorf("unknown linter %q\nUse one of: %s.", name, strings.Join(known, ", "))
	}
	return nil
}

// Key returns a fingerprint of everything but the tree's content that decides what [Run] reports:
// the options and the installed linters. Where the tree and the scratch folder lie is no part of it.
// It starts no process.
func Key(o Options) string {
	h := sha256.New()
	fmt.Fprintf(h, "files %q\ntimeout %d\n", slices.Sorted(slices.Values(o.Files)), o.Timeout)
	for _, l := range linters {
		fmt.Fprintf(h, "linter %q on %t allowed %t\n", l.name, l.enabled(o.Linters, !l.optional), l.enabled(o.Linters, true))
		path, _ := exec.LookPath(l.program)
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(h, "program %q size %d time %d\n", path, info.Size(), info.ModTime().UnixNano())
		}
		for _, name := range l.language.settings {
			fmt.Fprintf(h, "%s %q\n", name, os.Getenv(name))
		}
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

func lookup(name string) *linter {
	for _, l := range linters {
		if strings.EqualFold(separators.Replace(name), separators.Replace(l.name)) {
			return l
		}
	}
	return nil
}

func choose(lang *language, switches map[string]bool) []*linter {
	return slices.DeleteFunc(slices.Clone(linters), func(l *linter) bool {
		return l.language != lang || !l.enabled(switches, !l.optional)
	})
}

func (l *linter) enabled(switches map[string]bool, otherwise bool) bool {
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if lookup(name) == l {
			return switches[name]
		}
	}
	return otherwise
}

func (l *linter) installed() bool {
	_, err := exec.LookPath(l.program)
	return err == nil
}

func (l *linter) run(ctx context.Context, p *project) ([]Finding, error) {
	args, env := l.command(p)
	out, err := proc.Capture(ctx, proc.Cmd{
		Argv: append([]string{l.program}, args...), Dir: p.path(), Env: slices.Concat(p.env, env), Timeout: p.timeout,
	}, maxReport)
	if err != nil {
		return nil, p.explain(err)
	}
	return l.parse(out)
}

// explain shortens the error of a child process that ran out of time.
func (p *project) explain(err error) error {
	if errors.Is(err, proc.ErrTimeout) {
		return fmt.Errorf("timed out after %s", p.timeout)
	}
	return err
}

// exitError describes a failed run by the first line of its complaint that is not a warning or a heading.
func exitError(out proc.Output) error {
	for line := range strings.Lines(string(out.Stderr)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "level=warning") {
			return errors.New(strings.TrimPrefix(line, "Error: "))
		}
	}
	return fmt.Errorf("exit status %d", out.Exit)
}
