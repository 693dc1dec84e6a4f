package prepass

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	maxReport    = 256 << 20
	keptOfStderr = 64 << 10 // by proc.Capture
)

var errUnreadable = errors.New("its report cannot be read")

// ownProgram returns the linter's program as installed in one folder of the tree, or "".
func (l *linter) ownProgram(dir string) string {
	bins := l.language.bins
	if l.inTree() {
		bins = []string{"."}
	}
	for _, bin := range bins {
		if found, err := exec.LookPath(filepath.Join(dir, bin, l.program)); err == nil {
			return found
		}
	}
	return ""
}

// inTree reports whether the program is named by a path from the root.
func (l *linter) inTree() bool {
	return filepath.Base(l.program) != l.program && !filepath.IsAbs(l.program)
}

// sharedProgram returns the linter's program as installed for the whole machine, or "".
func (l *linter) sharedProgram() string {
	if found, err := exec.LookPath(l.program); err == nil && !l.inTree() {
		return found
	}
	return ""
}

// locate returns the program that is installed nearest to the project, or "".
func (l *linter) locate(p *project) string {
	for _, dir := range paths.Upwards(p.dir) {
		if found := l.ownProgram(filepath.Join(p.root, dir)); found != "" {
			return found
		}
	}
	return l.sharedProgram()
}

func (l *linter) installed(p *project) bool { return l.program == "" || l.locate(p) != "" }

func (l *linter) run(ctx context.Context, p *project) (report, error) {
	if l.check != nil {
		return l.check(ctx, l, p)
	}
	return l.execute(ctx, p)
}

// execute runs the linter's command as often as the length of the list of files requires.
func (l *linter) execute(ctx context.Context, p *project) (report, error) {
	var all report
	var files []string
	program := l.locate(p)
	// Windows runs such a script through cmd.exe, which would act on parts of a file's name.
	viaShell := l.batched && slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(program)))
	for _, file := range p.files {
		name := "./" + strings.TrimPrefix(file, p.dir+"/") // no name may pass for a flag
		if viaShell && strings.ContainsAny(name, `&|<>^%!"`) {
			all.unread = append(all.unread, Finding{File: name, Message: "its name is not safe to pass to a .cmd script"})
		} else {
			files = append(files, name)
		}
	}
	runs := [][]string{files}
	if l.batched {
		runs = nil
		for some := range slices.Chunk(files, cmp.Or(l.maxFiles, len(files), 1)) {
			runs = append(runs, batches(some)...)
		}
	}
	for _, files := range runs {
		args, env := l.command(p, files)
		out, err := p.capture(ctx, p.path(), append([]string{program}, args...), env...)
		if err != nil {
			return report{}, err
		}
		r, err := l.parse(out)
		if err != nil {
			return report{}, err
		}
		all.found, all.unread, all.broken = append(all.found, r.found...), append(all.unread, r.unread...), append(all.broken, r.broken...)
		all.listed, all.checked, all.rules = r.listed, append(all.checked, r.checked...), r.rules
	}
	return all, nil
}

// batches splits files into lists that fit on a command line, even when quoted or joined into one argument.
func batches(files []string) (lists [][]string) {
	limit := 48 << 10
	if runtime.GOOS == "windows" {
		limit = 6 << 10
	}
	size := limit
	for _, file := range files {
		size += len(file) + 3
		if size > limit {
			lists, size = append(lists, nil), len(file)+3
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], file)
	}
	return lists
}

func (p *project) capture(ctx context.Context, dir string, argv []string, env ...string) (proc.Output, error) {
	out, err := proc.Capture(ctx, proc.Cmd{Argv: argv, Dir: dir, Env: slices.Concat(p.env, env), Timeout: p.timeout}, maxReport)
	return out, p.explain(err)
}

// explain shortens the error of a child process that ran out of time.
func (p *project) explain(err error) error {
	if errors.Is(err, proc.ErrTimeout) {
		return fmt.Errorf("timed out after %s", p.timeout)
	}
	return err
}

// preambles start the lines that come before a program's complaint.
var preambles = []string{"#", "level=warning", "warning", "Oops!", "ESLint: ", "Usage: ", "Try '", "ruff failed"}

// exitError describes a failed run by the first line of its complaint that is not a warning or a heading.
func exitError(out proc.Output) error {
	var first string
	for line := range strings.Lines(string(out.Stderr)) {
		line = strings.TrimSpace(line)
		if complaint, ok := strings.CutPrefix(line, "error: "); ok { // cargo prints its progress first
			return errors.New(complaint)
		}
		if !slices.ContainsFunc(preambles, func(p string) bool { return strings.HasPrefix(line, p) }) {
			first = cmp.Or(first, strings.TrimPrefix(strings.TrimPrefix(line, "Error: "), "Cause: "))
		}
	}
	return errors.New(cmp.Or(first, fmt.Sprintf("exit status %d", out.Exit)))
}

// explained returns r, unless the exit status says that something is wrong and r does not say what.
func (r report) explained(out proc.Output) (report, error) {
	if out.Exit != 0 && len(r.found)+len(r.unread)+len(r.broken) == 0 {
		return report{}, exitError(out)
	}
	return r, nil
}

// unreadable explains a report that is missing or cut short.
func unreadable(out proc.Output) error {
	if out.Exit != 0 {
		return exitError(out)
	}
	return errUnreadable
}
