package prepass

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// golangciCommand leaves the choice of checks to the project's config, and overrides
// whatever in it would write into the tree, cut the report short or change its form.
func golangciCommand(p *project, _ []string) (args, env []string) {
	args = []string{
		"run", "--output.json.path=stdout", "--show-stats=false", "--path-mode=abs", "--path-prefix=", "--color=never",
		"--fix=false", "--modules-download-mode=" + p.modMode, "--issues-exit-code=0", "--allow-parallel-runners",
		"--max-issues-per-linter=0", "--max-same-issues=0", "--uniq-by-line=false",
		"--new=false", "--new-from-rev=", "--new-from-merge-base=", "--new-from-patch=",
	}
	for _, format := range []string{"text", "tab", "html", "checkstyle", "code-climate", "junit-xml", "teamcity", "sarif"} {
		args = append(args, "--output."+format+".path=")
	}
	if p.golangci.file != "" { // which one it finds depends on the packages that it is given
		args = append(args, "--config="+p.golangci.file)
	}
	// The cache holds absolute paths, so two checkouts must not share one.
	cache := filepath.Join(p.cache, "golangci-lint", userdirs.Key(p.root))
	return append(args, p.targets...), []string{"GOLANGCI_LINT_CACHE=" + cache}
}

func parseGolangci(out proc.Output) (report, error) {
	// The version that a build reports is unreliable, so this goes by the flags that it accepts.
	if bytes.Contains(out.Stderr, []byte("unknown flag: --output.json.path")) {
		return report{}, errors.New("version 1 is installed, and version 2 is needed")
	}
	doc := gjson.ParseBytes(out.Stdout)
	switch problem := doc.Get("Report.Error").Str; {
	case problem != "":
		return report{}, errors.New(problem)
	case out.Exit != 0:
		return report{}, exitError(out)
	case !gjson.ValidBytes(out.Stdout) || !doc.Get("Issues").Exists():
		return report{}, errUnreadable
	}
	var found []Finding
	for _, issue := range doc.Get("Issues").Array() {
		f := Finding{
			Rule: issue.Get("FromLinter").Str, Message: issue.Get("Text").Str,
			File: issue.Get("Pos.Filename").Str, Line: int(issue.Get("Pos.Line").Int()), Column: int(issue.Get("Pos.Column").Int()),
		}
		if f.Rule == "typecheck" { // hides every other issue
			return report{}, errors.New("it could not load the code: " + f.Message)
		}
		found = append(found, f)
	}
	r := report{found: found}
	for _, name := range doc.Get("Report.Linters.#(Enabled==true)#.Name").Array() {
		r.rules = append(r.rules, name.Str)
	}
	return r, nil
}

func vetCommand(p *project, _ []string) (args, env []string) {
	return slices.Concat([]string{"vet", "-json"}, p.golangci.tagFlags(), p.targets), nil
}

// parseVet reads a stream of objects, {package: {analyzer: [diagnostic]}}. Before Go 1.26 it comes on stderr, among headings.
func parseVet(out proc.Output) (report, error) {
	if out.Exit != 0 {
		return report{}, exitError(out)
	}
	var found []Finding
	var object strings.Builder
	for line := range strings.Lines(string(out.Stdout) + "\n" + string(out.Stderr)) {
		if object.Len() == 0 && !strings.HasPrefix(line, "{") {
			continue
		}
		object.WriteString(line)
		if line[0] != '{' && line[0] != '}' || !gjson.Valid(object.String()) {
			continue
		}
		for _, analyzers := range gjson.Parse(object.String()).Map() {
			for analyzer, diagnostics := range analyzers.Map() {
				if !diagnostics.IsArray() {
					return report{}, fmt.Errorf("%s: %s", analyzer, diagnostics.Get("error").Str)
				}
				for _, d := range diagnostics.Array() {
					if f, ok := parsePosition(d.Get("posn").Str); ok {
						f.Rule, f.Message = analyzer, d.Get("message").Str
						found = append(found, f)
					}
				}
			}
		}
		object.Reset()
	}
	if object.Len() > 0 {
		return report{}, errUnreadable
	}
	return report{found: found}, nil
}

// unformatted is a formatter's finding at the first of some adjacent lines that it would change.
func unformatted(file string, line int) Finding {
	return Finding{Rule: "format", File: file, Line: line, Message: "the formatter would change this code"}
}

// checkGofmt formats in memory, where line endings and a byte order mark can be overlooked.
func checkGofmt(ctx context.Context, _ *linter, p *project) (report, error) {
	var r report
	for _, file := range p.files {
		if err := ctx.Err(); err != nil {
			return report{}, err
		}
		file = filepath.Join(p.root, file)
		before, err := os.ReadFile(file)
		before = source.Normalize(before)
		var after []byte
		if err == nil {
			after, err = format.Source(before)
		}
		if err != nil {
			r.unread = append(r.unread, Finding{File: file, Message: err.Error()})
			continue
		}
		lines := slices.Collect(strings.Lines(string(before)))
		for _, h := range source.Diff(lines, slices.Collect(strings.Lines(string(after)))) {
			r.found = append(r.found, unformatted(file, min(h.OldStart, len(lines))))
		}
	}
	return r, nil
}

// withoutRepeatedFormatting drops what gofmt says of a file whose formatting golangci-lint has reported.
func withoutRepeatedFormatting(found []Finding) []Finding {
	reported := map[string]bool{}
	for _, f := range found {
		if f.Linter == "golangci-lint" && slices.Contains([]string{"gofmt", "gofumpt", "goimports", "golines"}, f.Rule) {
			reported[f.File] = true
		}
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return f.Linter == "gofmt" && reported[f.File] })
}
