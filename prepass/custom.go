package prepass

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A Format is a way in which a custom linter reports.
type Format string

// The formats. An empty one means Lines.
const (
	Lines Format = "lines" // file:line:column: message, on either stream
	SARIF Format = "sarif" // on standard output
)

// filesWord is the word of a custom command that stands for the files to check.
const filesWord = "{files}"

// A Custom linter is any program that reports in a known format. It runs in the root.
type Custom struct {
	Name    string
	Command []string // the program and its arguments, of which "{files}" stands for the files
	Files   []string // those it applies to, as patterns of a .gitignore
	Format  Format
}

var customName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// CheckCustom reports the first mistake in a list of custom linters.
//
// It is for bugbot's own use.
func CheckCustom(list []Custom) error {
	for i, c := range list {
		misplaced := func(word string) bool { return word != filesWord && strings.Contains(word, filesWord) }
		switch {
		case !customName.MatchString(c.Name):
			return fault.New("a custom linter needs a name of letters, digits, dots, - and _",
				"Give it one, as in \"name: shellcheck\".")
		case lookup(c.Name) != nil, slices.ContainsFunc(list[:i], func(other Custom) bool { return sameName(c.Name, other.Name) }):
			return fault.Causef("there is already a linter named %q", c.Name).Remedyf("Choose another name.")
		case len(c.Command) == 0 || c.Command[0] == filesWord:
			return fault.Causef("the linter %q has no command", c.Name).
				Remedyf("Give the program and its arguments, with %s for the files.", filesWord)
		case slices.ContainsFunc(c.Command, misplaced):
			return fault.Causef("the linter %q has %s inside another word", c.Name, filesWord).
				Remedyf("Make it an argument of its own.")
		case len(c.Files) == 0:
			return fault.Causef("the linter %q applies to no files", c.Name).Remedyf("Give patterns, as in files: \"*.sh\".")
		case !slices.Contains([]Format{"", Lines, SARIF}, c.Format):
			return fault.Causef("the linter %q has the unknown format %q", c.Name, c.Format).Remedyf("Use %s or %s.", Lines, SARIF)
		}
		if _, err := glob.Compile(c.Files); err != nil {
			return err
		}
	}
	return nil
}

// linter returns the table entry for c, which fails if a run changes any file in scope.
func (c Custom) linter(scope []string) *linter {
	patterns, _ := glob.Compile(c.Files)
	program := ""
	if len(c.Command) > 0 {
		program = c.Command[0]
	}
	return &linter{
		name: c.Name, program: program, batched: slices.Contains(c.Command, filesWord),
		language: &language{owns: patterns.Match, loose: true, bins: slices.Concat(python.bins, javascript.bins)},
		install:  fmt.Sprintf("Install %s, or correct the linter's command under custom_linters.", program),
		command:  c.command,
		filters: &filters{
			opaque: true, extra: c.settings,
			configs: []string{".*rc", ".*ignore", ".*" + c.Name + "*", c.Name + ".*"},
		},
		check: func(ctx context.Context, l *linter, p *project) (report, error) {
			before := checksums(p.root, scope)
			l.parse = func(out proc.Output) (report, error) { return c.parse(p, out) }
			r, err := l.execute(ctx, p)
			var changed []string
			for i, sum := range checksums(p.root, scope) {
				if sum != before[i] {
					changed = append(changed, scope[i])
				}
			}
			slices.Sort(changed)
			if len(changed) > 0 {
				return report{}, fmt.Errorf("a linter must only report, and it changed %s", strings.Join(changed, ", "))
			}
			return r, err
		},
	}
}

// settings returns the command, and the text of the files in the tree that it names, such as a script or a config.
func (c Custom) settings(p *project) string {
	texts := slices.Clone(c.Command)
	for _, word := range strings.FieldsFunc(strings.Join(c.Command, " "), func(r rune) bool { return r == ' ' || r == '=' }) {
		if _, linted := slices.BinarySearch(p.files, path.Clean(word)); filepath.IsLocal(word) && !linted {
			texts = append(texts, readText(filepath.Join(p.root, word)))
		}
	}
	return sum(texts)
}

func (c Custom) command(_ *project, files []string) (args, env []string) {
	for _, word := range c.Command[1:] {
		if word == filesWord {
			args = append(args, files...)
		} else {
			args = append(args, word)
		}
	}
	return args, []string{"NO_COLOR=1"}
}

// checksums returns the checksum of each file, "" where it cannot be read.
func checksums(root string, files []string) []string {
	sums := make([]string, len(files))
	for i, file := range files {
		file = filepath.Join(root, file)
		if !paths.IsFile(file) {
			continue
		}
		if f, err := os.Open(file); err == nil {
			h := sha256.New()
			_, _ = io.Copy(h, f)
			_ = f.Close()
			sums[i] = string(h.Sum(nil))
		}
	}
	return sums
}

// parse keeps only findings in files of the tree, so that a line of a stack trace is not taken for a finding.
func (c Custom) parse(p *project, out proc.Output) (report, error) {
	if out.Exit < 0 || out.Exit > 125 { // killed, or a script could not start its program
		return report{}, exitError(out)
	}
	read := parseLines
	if c.Format == SARIF {
		read = parseSARIF
	}
	found, err := read(out)
	if err != nil {
		return report{}, err
	}
	placed := slices.DeleteFunc(slices.Clone(found), func(f Finding) bool { return !paths.IsFile(filepath.Join(p.root, p.relative(f.File))) })
	if len(placed) == 0 && len(found) > 0 {
		return report{}, fmt.Errorf("it names no file by its path from the root, as in %q: %s", found[0].File, found[0].Message)
	}
	return report{found: placed}.explained(out)
}

var (
	colour      = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
	lineFinding = regexp.MustCompile(`^\s*(.+?):(\d+)(?::(\d+))?(?::\s*|\s+)(\S.*?)\s*$`)
	timeOfDay   = regexp.MustCompile(`(?:^|[\s\[T=])\d\d$`)
)

func parseLines(out proc.Output) ([]Finding, error) {
	if len(out.Stderr) >= keptOfStderr {
		return nil, errors.New("it printed too much on standard error; have it report on standard output")
	}
	var found []Finding
	for line := range strings.Lines(string(source.Normalize(out.Stdout)) + "\n" + string(source.Normalize(out.Stderr))) {
		if m := lineFinding.FindStringSubmatch(colour.ReplaceAllString(line, "")); m != nil && !timeOfDay.MatchString(m[1]) {
			f := Finding{File: m[1], Message: m[4]}
			f.Line, _ = strconv.Atoi(m[2])
			f.Column, _ = strconv.Atoi(m[3])
			found = append(found, f)
		}
	}
	return found, nil
}
