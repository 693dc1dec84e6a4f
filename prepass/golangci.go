package prepass

import (
	"bytes"
	"errors"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// golangciCommand leaves the choice of checks to the project's config, and overrides
// whatever in it would write into the tree, cut the report short or change its form.
func golangciCommand(p *project, _ []string) (args, env []string) {
	args = []string{
		"run", "--output.json.path=stdout", "--show-stats=false", "--path-mode=abs", "--path-prefix=", "--color=never",
		"--fix=false", "--modules-download-mode=" + p.modMode, "--issues-exit-code=0", "--allow-parallel-runners",
		"--max-issues-per-linter=0", "--max-same-issues=0", "--uniq-by-line=false",
	}
	for _, format := range []string{"text", "tab", "html", "checkstyle", "code-climate", "junit-xml", "teamcity", "sarif"} {
		args = append(args, "--output."+format+".path=")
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
	return report{found: found}, nil
}
