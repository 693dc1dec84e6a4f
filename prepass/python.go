package prepass

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

var python = language{
	owns:      extensions(".py", ".pyi"),
	manifests: []string{"pyproject.toml", "setup.py", "setup.cfg", "ruff.toml", ".ruff.toml", "Pipfile", "requirements.txt", "requirements-dev.txt"},
	loose:     true,
	bins:      []string{".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"},
}

var (
	comment   = regexp.MustCompile(`#.*`)
	ruffUse   = pythonUse("ruff")
	blackUse  = pythonUse("black")
	toolLists = []string{"pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt", "requirements/*.txt", ".pre-commit-config.yaml"}
)

// pythonUse matches a tool's section, a dependency on it and its pre-commit hook, but not a value such as profile = "black".
func pythonUse(tool string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(`(?im)^\s*\[+\s*tool\.TOOL[.\]\s]|(?:^|[\[,])\s*["']?TOOL[ \t]*(?:["'=<>~!\[;@]|$)|\bid: *TOOL(?:-check)? *$`, "TOOL", tool))
}

func (p *project) usesPython(use *regexp.Regexp) bool {
	return p.has(func(text string) bool { return use.MatchString(comment.ReplaceAllString(text, "")) }, toolLists...)
}

func usesRuff(p *project) bool {
	return p.has(nil, "ruff.toml", ".ruff.toml") || p.usesPython(ruffUse)
}

func usesBlack(p *project) bool { return p.usesPython(blackUse) }

func ruffCommand(_ *project, files []string) (args, env []string) {
	return append([]string{"check", "--output-format=json", "--no-fix", "--no-fix-only", "--no-cache", "--force-exclude"}, files...), nil
}

var (
	ruffFilters = filters{
		configs: []string{"pyproject.toml", "ruff.toml", ".ruff.toml", "*ruff*.toml"}, applies: ruffApplies,
		inline: regexp.MustCompile(`(?i)#\s*(?:(?:ruff|flake8)\s*:\s*(?:noqa|disable|file-ignore)|isort:\s*(?:skip_file|off)).*`),
	}
	blackFilters = filters{configs: []string{"pyproject.toml"}, inline: regexp.MustCompile(`#\s*(?:fmt:\s*off|yapf:\s*disable)`)}
)

// checkRuff also asks for the files that ruff reads, as its report does not tell a clean file from an excluded one.
func checkRuff(ctx context.Context, l *linter, p *project) (report, error) {
	r, err := l.execute(ctx, p)
	if err != nil {
		return report{}, err
	}
	lister := *l
	lister.command = func(_ *project, files []string) (args, env []string) {
		return append([]string{"check", "--show-files", "--no-cache", "--force-exclude"}, files...), nil
	}
	lister.parse = func(out proc.Output) (report, error) {
		return report{checked: strings.Split(string(source.Normalize(out.Stdout)), "\n")}, nil
	}
	list, err := lister.execute(ctx, p)
	r.listed, r.checked = true, list.checked
	return r, err
}

var (
	ruffEnabled  = regexp.MustCompile(`(?ms)^linter\.rules\.enabled = \[$.*?^\]`)
	ruffExcluded = regexp.MustCompile(`(?ms)^linter\.exclude = \[$.*?^\]`)
	ruffIgnored  = regexp.MustCompile(`(?s)basename_matcher = (".*?")\s+negated = (\w+)\s+data = \[(.*?)\]`)
	quoted       = regexp.MustCompile(`"(.*)"`)
)

func ruffApplies(ctx context.Context, l *linter, p *project, f Finding) bool {
	out, err := p.capture(ctx, p.path(), []string{l.locate(p), "check", "--show-settings", "--no-cache", filepath.Join(p.root, f.File)})
	settings, code := string(source.Normalize(out.Stdout)), "("+f.Rule+")"
	if err != nil || f.Rule != "invalid-syntax" && !strings.Contains(ruffEnabled.FindString(settings), code) {
		return false
	}
	// The patterns start from a folder that is not shown, so any will do.
	mayCover := func(list string) bool {
		return slices.ContainsFunc(quoted.FindAllStringSubmatch(list, -1), func(m []string) bool {
			pattern := strings.TrimPrefix(strings.TrimPrefix(m[1], filepath.ToSlash(p.root)+"/"), "./")
			set, err := glob.Compile([]string{"**/" + pattern, "**/" + pattern + "/**"})
			return err != nil || set.Match(f.File)
		})
	}
	return !mayCover(ruffExcluded.FindString(settings)) && !slices.ContainsFunc(ruffIgnored.FindAllStringSubmatch(settings, -1), func(m []string) bool {
		return strings.Contains(m[3], code) && (m[2] == "true" || mayCover(m[1]))
	})
}

// newerSyntax matches a syntax error that depends on the version of Python that ruff assumes.
var newerSyntax = regexp.MustCompile(`Python \d`)

func parseRuff(out proc.Output) (report, error) {
	if out.Exit != 0 && out.Exit != 1 {
		return report{}, exitError(out)
	}
	list := gjson.ParseBytes(out.Stdout)
	if !gjson.ValidBytes(out.Stdout) || !list.IsArray() {
		return report{}, unreadable(out)
	}
	var r report
	for _, item := range list.Array() {
		f := Finding{
			Rule: item.Get("code").Str, Message: item.Get("message").Str,
			File: item.Get("filename").Str, Line: int(item.Get("location.row").Int()), Column: int(item.Get("location.column").Int()),
		}
		switch {
		case f.Rule == "E902", f.Rule == "", f.Rule == "E999": // cannot be read, or parsed by an old ruff
			r.unread = append(r.unread, f)
		case f.Rule == "invalid-syntax" && !newerSyntax.MatchString(f.Message):
			r.broken = append(r.broken, f)
		default:
			r.found = append(r.found, f)
		}
	}
	return r.explained(out)
}

// blackFiles is few enough for black's line about each file to fit in what is kept of standard error.
const blackFiles = 128

// blackCommand has black search for the files, because it ignores the project's excludes for any that are named.
func blackCommand(p *project, files []string) (args, env []string) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.TrimPrefix(file, "./")), "\n", `\n`)
	}
	return []string{"--check", "--diff", "--verbose", "--no-color", "--include", "/(?:" + strings.Join(names, "|") + ")$", "."},
		[]string{"BLACK_CACHE_DIR=" + filepath.Join(p.temp, "black"), "PYTHONUTF8=1"}
}

var (
	blackError = regexp.MustCompile(`(?m)^error: cannot format (.+?\.pyi?): (.*)`)
	blackClean = regexp.MustCompile(`(?m)^(.+) (?:already well formatted, good job|wasn't modified on disk since last run)\.\r?$`)
	// A diff's header is told from removed lines by the two time stamps and the hunk after them.
	diffHeader = regexp.MustCompile(`(?m)^--- ((?s:[^\t]+))\t\d{4}-.*\n\+\+\+ [^\t]+\t\d{4}-.*\n@@ `)
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)`)
)

func parseBlack(out proc.Output) (report, error) {
	r := report{listed: true}
	for _, m := range blackClean.FindAllStringSubmatch(string(out.Stderr), -1) {
		r.checked = append(r.checked, m[1])
	}
	for _, m := range blackError.FindAllStringSubmatch(string(out.Stderr), -1) {
		r.unread = append(r.unread, Finding{File: m[1], Message: m[2]})
	}
	if out.Exit != 0 && out.Exit != 1 && (out.Exit != 123 || len(r.unread) == 0 || len(out.Stderr) >= keptOfStderr) {
		return report{}, exitError(out)
	}
	diff := string(out.Stdout)
	headers := diffHeader.FindAllStringSubmatchIndex(diff, -1)
	for i, h := range headers {
		end := len(diff)
		if i+1 < len(headers) {
			end = headers[i+1][0]
		}
		for _, line := range changedLines(diff[h[1]-len("@@ ") : end]) {
			r.found = append(r.found, unformatted(diff[h[2]:h[3]], line))
		}
	}
	return r.explained(out)
}

// changedLines returns where each run of changes in one file's hunks starts, as lines of the old file.
func changedLines(hunks string) (starts []int) {
	at, changing := 0, false
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			if m := hunkHeader.FindStringSubmatch(line); m != nil {
				at, _ = strconv.Atoi(m[1])
			}
			changing = false
		case ' ':
			at, changing = at+1, false
		case '-', '+':
			if !changing {
				starts, changing = append(starts, cmp.Or(at, 1)), true
			}
			if line[0] == '-' {
				at++
			}
		}
	}
	return starts
}
