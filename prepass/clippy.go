package prepass

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

var rust = language{
	owns:      extensions(".rs"),
	manifests: []string{"Cargo.toml"},
	settings:  []string{"RUSTFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_BUILD_TARGET", "CLIPPY_CONF_DIR"},
}

func checkClippy(ctx context.Context, l *linter, p *project) (report, error) {
	target := filepath.Join(p.cache, "cargo", userdirs.Key(p.root))
	env := []string{"CARGO_TARGET_DIR=" + target, "CARGO_BUILD_BUILD_DIR=" + target, "CARGO_TERM_COLOR=never", "RUSTUP_AUTO_INSTALL=0"}
	out, err := p.capture(ctx, p.path(), []string{"cargo", "locate-project", "--workspace", "--message-format=plain"}, env...)
	if err != nil {
		return report{}, err
	} else if out.Exit != 0 {
		return report{}, exitError(out)
	}
	workspace := filepath.Dir(strings.TrimRight(string(out.Stdout), "\r\n"))

	// Cargo must write a lock file where there is none, so then it works in a mirror of the tree.
	top, argv := p.root, []string{l.locate(p), "clippy", "--all-targets", "--no-deps", "--message-format=json"}
	above := slices.Contains(paths.Upwards(p.dir), p.relative(workspace))
	if paths.IsFile(filepath.Join(workspace, "Cargo.lock")) || !above {
		argv = append(argv, "--locked")
	} else if top, err = p.mirror(); err != nil {
		return report{}, fmt.Errorf("it needs a Cargo.lock; run `cargo generate-lockfile`: %w", err)
	}
	// A denied lint would stop the build, and hide the findings of the targets after it.
	if out, err = p.capture(ctx, filepath.Join(top, p.dir), append(argv, "--", "--cap-lints=warn"), env...); err != nil {
		return report{}, err
	}
	inTree := func(file string) string {
		if rest, ok := strings.CutPrefix(file, top+string(filepath.Separator)); ok {
			return filepath.Join(p.root, rest)
		}
		return paths.From(workspace, file)
	}
	r, err := l.parse(out)
	for _, list := range [][]Finding{r.found, r.broken} {
		for i, f := range list {
			list[i].File = inTree(f.File)
		}
	}
	r.listed = true
	for _, file := range compiledFiles(out) {
		if file = inTree(file); !wholeFileCfg.MatchString(readText(file)) {
			r.checked = append(r.checked, file)
		}
	}
	if len(r.broken) > 0 {
		if slices.ContainsFunc(r.broken, func(f Finding) bool { return p.relative(f.File) == "" || !paths.IsFile(f.File) }) {
			return report{}, errors.New("a dependency does not compile: " + r.broken[0].Message)
		}
		return report{broken: r.broken}, errors.New(doesNotCompile)
	}
	return r, err
}

var (
	// rustFilter matches a condition other than cfg(test), and an allowance for a whole module.
	rustFilter = regexp.MustCompile(`#!?\[cfg\((?:[^t\]]|t[^e])[^\]]*\]|#!\[(?:allow|expect|cfg_attr)\([^\]]*\]|#\[allow\([^\]]*\]\s*(?:pub\S* )?mod `)
	// wholeFileCfg matches in a file that the compiler reads and may then drop.
	wholeFileCfg  = regexp.MustCompile(`(?m)^#!\[cfg\((?:[^t]|t[^e])`)
	clippyConfigs = []string{"Cargo.toml", "clippy.toml", ".clippy.toml", ".cargo/config.toml", ".cargo/config"}
	clippyFilters = filters{configs: clippyConfigs, inline: rustFilter, parents: []string{"lib.rs", "main.rs", "mod.rs"}, applies: clippyApplies}
	rustAllowance = regexp.MustCompile(`(?m)^.*(?:["']allow["']|-A).*$`)
	lintGroup     = regexp.MustCompile(`\b(?:all|warnings|unused|correctness|suspicious|style|complexity|perf|pedantic|nursery|restriction)\b`)
)

// clippyApplies cannot ask clippy, so it says no wherever features or an allowance may hide the finding.
func clippyApplies(_ context.Context, _ *linter, p *project, f Finding) bool {
	settings := strings.Join(append(p.textsAbove(f.File, clippyConfigs), os.Getenv("RUSTFLAGS")), "\n")
	return !strings.Contains(readText(filepath.Join(p.root, f.File)), "feature =") && !slices.ContainsFunc(rustAllowance.FindAllString(settings, -1), func(line string) bool {
		return strings.Contains(strings.ReplaceAll(line, "-", "_"), f.Rule) || lintGroup.MatchString(line)
	})
}

// compiledFiles returns the sources of the local crates, from the list that the compiler leaves beside each one's output.
func compiledFiles(out proc.Output) (files []string) {
	for line := range strings.Lines(string(out.Stdout)) {
		event := gjson.Parse(line)
		if event.Get("reason").Str != "compiler-artifact" || !strings.Contains(event.Get("package_id").Str, "path+file:") {
			continue
		}
		dir, name := filepath.Split(event.Get("filenames.0").Str)
		pattern := strings.TrimPrefix(strings.TrimSuffix(name, filepath.Ext(name)), "lib") + ".d"
		if event.Get("target.kind.0").Str == "custom-build" {
			pattern = "*.d"
		}
		for _, list := range paths.Glob(dir, pattern) {
			for entry := range strings.SplitSeq(readText(list), "\n") {
				if file, ok := strings.CutSuffix(entry, ".rs:"); ok {
					files = append(files, strings.ReplaceAll(file, `\ `, " ")+".rs")
				}
			}
		}
	}
	return files
}

// mirror returns a folder that looks like the root. The folders from there down to the
// project are real, so what is created in them stays out of the tree; all else is a link.
func (p *project) mirror() (string, error) {
	top, err := os.MkdirTemp(p.temp, "mirror-")
	if err == nil {
		err = os.MkdirAll(filepath.Join(top, p.dir), 0o700)
	}
	if err != nil {
		return "", err
	}
	folders := paths.Upwards(p.dir)
	for _, dir := range folders {
		entries, err := os.ReadDir(filepath.Join(p.root, dir))
		if err != nil {
			return "", err
		}
		for _, e := range entries {
			if name := path.Join(dir, e.Name()); !slices.Contains(folders, name) && e.Name() != "Cargo.lock" && e.Name() != ".git" {
				if err := os.Symlink(filepath.Join(p.root, name), filepath.Join(top, name)); err != nil {
					return "", err
				}
			}
		}
	}
	return filepath.EvalSymlinks(top)
}

// ownFault matches the code and text of errors that no other toolchain, feature or generated
// file would cure: syntax, unknown local names, types, patterns and borrows.
var ownFault = regexp.MustCompile(`^(?: (?:expected |unexpected |mismatched closing|unterminated |this file contains an unclosed)` +
	`|E04(?:12|25) .* in this scope|E0(?:004|061|063|106|308|382|384|428|499|502|505|506|507|515|596|597|765) )`)

// parseClippy calls the code broken only if every error is its own fault, as one error of another kind may cause the rest.
func parseClippy(out proc.Output) (report, error) {
	var r report
	finished := false
	for line := range strings.Lines(string(out.Stdout)) {
		if !gjson.Valid(line) {
			continue
		}
		event := gjson.Parse(line)
		finished = finished || event.Get("reason").Str == "build-finished"
		if event.Get("reason").Str != "compiler-message" {
			continue
		}
		m := event.Get("message")
		span := m.Get("spans.#(is_primary==true)")
		for span.Get("expansion.span").Exists() { // out to where the macro is used
			span = span.Get("expansion.span")
		}
		f := Finding{
			Rule: strings.TrimPrefix(m.Get("code.code").Str, "clippy::"), Message: m.Get("message").Str,
			File: span.Get("file_name").Str, Line: int(span.Get("line_start").Int()), Column: int(span.Get("column_start").Int()),
		}
		switch level := m.Get("level").Str; {
		case level == "warning" && f.File != "":
			r.found = append(r.found, f)
		case !strings.HasPrefix(level, "error"), strings.HasPrefix(f.Message, "aborting due to"):
		case !ownFault.MatchString(f.Rule + " " + f.Message), !strings.HasSuffix(f.File, ".rs"), strings.Contains(m.Get("rendered").Str, "configured out"),
			slices.Contains([]string{"example", "bench"}, event.Get("target.kind.0").Str):
			return report{}, errors.New("it could not build the code: " + f.Message)
		default:
			r.broken = append(r.broken, f)
		}
	}
	if len(r.broken) == 0 && (out.Exit != 0 || !finished) {
		return report{}, unreadable(out)
	}
	return r, nil
}
