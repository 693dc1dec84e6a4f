package prepass

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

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

// blackCommand has black search for the files, because it ignores the project's excludes for any that are named.
func blackCommand(p *project, files []string) (args, env []string) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.TrimPrefix(file, "./")), "\n", `\n`)
	}
	return []string{"--check", "--diff", "--quiet", "--no-color", "--include", "/(?:" + strings.Join(names, "|") + ")$", "."},
		[]string{"BLACK_CACHE_DIR=" + filepath.Join(p.temp, "black"), "PYTHONUTF8=1"}
}

var (
	blackError = regexp.MustCompile(`(?m)^error: cannot format (.+?\.pyi?): (.*)`)
	// A diff's header is told from removed lines by the two time stamps and the hunk after them.
	diffHeader = regexp.MustCompile(`(?m)^--- ((?s:[^\t]+))\t\d{4}-.*\n\+\+\+ [^\t]+\t\d{4}-.*\n@@ `)
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)`)
)

func parseBlack(out proc.Output) (report, error) {
	var r report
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
