package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

var (
	// linterCode matches the paths of files that a linter runs, or that name code for it to run.
	linterCode = regexp.MustCompile(`(?i)(^|/)((eslint|prettier|stylelint|babel)\.config\.\w+|\.(eslint|prettier|stylelint|babel)rc(\.\w+)?|\.pnp\..*|` +
		`\.cargo/config[^/]*|rust-toolchain(\.toml)?|\.(golangci|custom-gcl|rubocop|pre-commit-config)\.\w+|\.?pylintrc|\.?mypy\.ini|\.flake8|` +
		`\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|\.?venv/(bin|scripts)/.*|[^/]*\.pth|(site|user)customize\.py)$`)
	// loads matches the ways in which a script names another to load: by a relative path, as a module, or in the shell.
	loads = regexp.MustCompile(`(?m)["'](\.\.?/[^"'\n]+)["']|^\s*(?:pub )?mod (\w+);|(?:#\[path\s*=|include!\()\s*"([^"]+)"|` +
		`^\s*(?:from|import) ([\w.]+)|^\s*(?:\.|source|exec|sh|bash|python3?|node) +(?:.*[)}]"?/)?"?([\w./-]+)`)
	buildScript = regexp.MustCompile(`(?m)^\s*(?:package\.)?build\s*=\s*["']([^"']+)`)
	procMacro   = regexp.MustCompile(`(?m)^\s*(lib\.)?proc[-_]macro\s*=\s*true`)
)

// linterRuns reports whether an edit changes code that a linter runs. Linters run in the user's own tree, unconfined.
func (e *Env) linterRuns(f patch.File) bool {
	return linterCode.MatchString(f.Path) || linterParts(f.Path, f.Old) != linterParts(f.Path, f.New) || e.linterScripts()[f.Path] ||
		path.Base(f.Path) == "build.rs" && e.text(path.Join(path.Dir(f.Path), "Cargo.toml")) != "" || e.changesMacro(f)
}

// linterParts returns what a manifest says about code to run at lint time.
func linterParts(name string, c patch.Content) string {
	text := string(source.Normalize(c.Data))
	switch path.Base(name) {
	case "package.json":
		return strings.Trim(gjson.Get(text, `[eslintConfig,prettier,stylelint]|@ugly`).Raw, "[]")
	case "Cargo.toml":
		all, _ := statements(cargo, c)
		parts := slices.Concat(buildScript.FindAllString(text, -1), procMacro.FindAllString(text, -1))
		for _, s := range all {
			if strings.Contains(s.String(), "build-dependencies") {
				parts = append(parts, s.String())
			}
		}
		return strings.Join(parts, "\n")
	}
	return ""
}

// changesMacro reports whether an edit is to the code of a procedural macro, which clippy runs as it compiles.
func (e *Env) changesMacro(f patch.File) bool {
	for dir := path.Dir(f.Path); path.Ext(f.Path) == ".rs"; dir = path.Dir(dir) {
		if manifest := e.text(path.Join(dir, "Cargo.toml")); manifest != "" || dir == "." {
			return procMacro.MatchString(manifest) && !paths.Under(f.Path, path.Join(dir, "tests")) &&
				!slices.Equal(parseRust(f.Old).product, parseRust(f.New).product)
		}
	}
	return false
}

// linterScripts returns the build scripts, the files that custom linters name, and all that those and the linters' settings load.
// A path in it need not exist, since a new file could take the place of the one that is loaded now.
func (e *Env) linterScripts() map[string]bool {
	found := map[string]bool{}
	var visit func(file string)
	visit = func(file string) {
		if found[file] {
			return
		}
		found[file] = true
		for _, m := range loads.FindAllStringSubmatch(e.text(file), -1) {
			name := m[1] + m[2] + m[3] + strings.ReplaceAll(m[4], ".", "/") + m[5]
			for _, ending := range moduleEndings(file) {
				visit(path.Join(path.Dir(file), name) + ending)
				if m[4]+m[5] != "" {
					visit(path.Clean(name) + ending)
				}
			}
		}
	}
	for _, f := range e.Snapshot.Files {
		if linterCode.MatchString(f.Path) && !strings.Contains(f.Path, "venv/") {
			visit(f.Path)
		} else if path.Base(f.Path) == "Cargo.toml" {
			visit(path.Join(path.Dir(f.Path), "build.rs"))
			if m := buildScript.FindStringSubmatch(e.text(f.Path)); m != nil {
				visit(path.Join(path.Dir(f.Path), m[1]))
			}
		}
	}
	for _, linter := range e.Settings.CustomLinters {
		words := plainWord.FindAllString(strings.Join(linter.Command, " "), -1)
		for _, word := range slices.Clone(words) {
			words = append(words, plainWord.FindAllString(gjson.Get(e.text("package.json"), "scripts."+gjson.Escape(word)).Str, -1)...)
		}
		for i, word := range words {
			visit(path.Clean(word))
			if i > 0 && words[i-1] == "-m" {
				for _, ending := range []string{".py", "/__main__.py", "/__init__.py"} {
					visit(strings.ReplaceAll(word, ".", "/") + ending)
				}
			}
		}
		for _, f := range e.Snapshot.Files {
			goRun := len(words) > 2 && words[0] == "go" && words[1] == "run" && path.Dir(f.Path) == path.Clean(words[2]) && path.Ext(f.Path) == ".go"
			if goRun && !strings.HasSuffix(f.Path, "_test.go") || !strings.Contains(f.Path, "/") && runs([]testrun.Command{{Argv: linter.Command}}, f.Path) {
				visit(f.Path)
			}
		}
	}
	return found
}

// moduleEndings returns what may be left off the name of a file that this one loads.
func moduleEndings(file string) []string {
	switch path.Ext(file) {
	case ".rs":
		return []string{"", ".rs", "/mod.rs"}
	case ".py":
		return []string{".py", "/__init__.py"}
	}
	return []string{"", ".js", ".cjs", ".mjs", ".ts", "/index.js"}
}

// text returns a file of the snapshot, or "" if there is none to read.
func (e *Env) text(file string) string {
	if _, ok := e.Snapshot.File(file); !ok {
		return ""
	}
	data, _ := e.Snapshot.Bytes(file)
	return string(source.Normalize(data))
}
