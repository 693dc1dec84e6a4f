// Package filekind tells which files are worth a review, and why the others are not.
//
// A source file that is wrongly left out can make a tree look clean, while one
// that is wrongly kept only costs a little. So every rule here asks for clear
// signs, and a doubtful file is reviewable. Paths are relative to the root of
// the repository, with forward slashes.
package filekind

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/source"
)

// A Reason says why a file is left out, in words that can follow a count.
// It is "" for a file to review.
type Reason string

// The reasons that Of gives.
const (
	Secret       Reason = "likely secrets"
	Vendored     Reason = "vendored files"
	Lock         Reason = "lock files"
	Test         Reason = "tests"
	Empty        Reason = "empty files"
	Binary       Reason = "binary files"
	Image        Reason = "images"
	Generated    Reason = "generated files"
	Prose        Reason = "prose files"
	AgentSetting Reason = "agent settings"
)

// HeadSize is how much of the start of a file Of wants to see.
const HeadSize = 8 << 10

// Of returns why the file is left out of a review, given its first HeadSize
// bytes. Secret wins over every other reason. Programs among an agent's
// settings, such as hook scripts, are reviewable.
func Of(file string, head []byte) Reason {
	n := parse(file)
	whole := len(head) < HeadSize/2
	text, release := source.Borrow(head[:min(len(head), HeadSize)])
	defer release()
	program := codeExts[n.ext] || bytes.HasPrefix(text, []byte("#!"))
	switch {
	case n.isSecret() || !program && holdsPrivateKey(text):
		return Secret
	case n.isVendored():
		return Vendored
	case lockFiles[n.base]:
		return Lock
	case n.isTest():
		return Test
	case whole && len(bytes.TrimSpace(text)) == 0:
		return Empty
	case isBinary(text, program):
		return Binary
	case n.ext == ".json" && stateHeader.Match(text):
		return State
	case n.ext == ".sarif", !program && ownOutput.Match(text):
		return Generated
	case n.ext == ".svg":
		return Image
	case hasSuffix(n.base, ".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map") || saysGenerated(text):
		return Generated
	case !program && n.isProse():
		return Prose
	case !program && n.isAgentSetting():
		return AgentSetting
	}
	return ""
}

// A name is a path in parts. All but exact are in lower case.
type name struct {
	dirs            []string
	base, stem, ext string
	exact           string // base, as it is written
}

func parse(file string) name {
	parts := strings.Split(strings.ToLower(file), "/")
	base := parts[len(parts)-1]
	ext := path.Ext(base)
	return name{parts[:len(parts)-1], base, strings.TrimSuffix(base, ext), ext, path.Base(file)}
}

func (n name) under(dirs ...string) bool {
	return slices.ContainsFunc(n.dirs, func(dir string) bool { return slices.Contains(dirs, dir) })
}

var (
	codeExts = set(`.go .py .pyi .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .c .h .cc .cpp .cxx .hh .hpp .m .mm
		.java .kt .kts .scala .groovy .cs .fs .vb .swift .dart .php .rb .pl .pm .lua .r .jl .ex .exs .erl .hs .ml .clj .zig .nim
		.sh .bash .zsh .fish .ps1 .bat .cmd .sql .tf .nix`)
	lockFiles = set(`go.sum go.work.sum gopkg.lock glide.lock package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml
		bun.lock bun.lockb deno.lock cargo.lock poetry.lock pipfile.lock pdm.lock uv.lock pylock.toml pixi.lock conda-lock.yml
		gemfile.lock composer.lock mix.lock pubspec.lock podfile.lock package.resolved packages.lock.json paket.lock
		gradle.lockfile flake.lock chart.lock buf.lock renv.lock module.bazel.lock .terraform.lock.hcl`)
	proseExts  = set(`.md .markdown .rst .adoc .asciidoc .rdoc .textile`)
	proseNames = set(`readme license licence license-mit license-apache unlicense copying copyright notice patents authors
		contributors maintainers credits changelog changes history news contributing thanks`)
	assetDirs = set(`assets static public js javascripts stylesheets`)
)

// isVendored knows that "vendor" deeper in a tree may be a word of the business:
// there it counts only among web assets or above Go import paths.
func (n name) isVendored() bool {
	for i, dir := range n.dirs {
		switch dir {
		case "node_modules", "bower_components", "site-packages", ".venv", "_vendor":
			return true
		case "third_party", "third-party", "thirdparty":
			if i == 0 {
				return true
			}
		case "vendor":
			last := i == len(n.dirs)-1
			if i == 0 || assetDirs[n.dirs[i-1]] || last && n.base == "modules.txt" ||
				!last && hasSuffix(n.dirs[i+1], ".com", ".org", ".net", ".io", ".in", ".dev") {
				return true
			}
		}
	}
	return false
}

// isProse takes a .txt file only by its name, as many of them drive builds.
func (n name) isProse() bool {
	return proseExts[n.ext] || proseNames[n.stem] && (n.ext == "" || n.ext == ".txt")
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// State is the reason for a state file other than the one in use, such as a shard's.
const State Reason = "state file"

var stateHeader = regexp.MustCompile(`^\{\s*"version": \d+,\s*"verdict": "[A-Z_]+",\s*"gates": `)

// ownOutput matches the start of bugbot's reports and of its event stream, where they cannot carry a comment that says so.
var ownOutput = regexp.MustCompile(`^(\{"as_stored":|\{"diagnostics":\[(\]|\{"code":\{"value":"b)|\{"\$schema":"[^"]*sarif|\{"version":\d+,"kind":"|::(error|warning|notice) )`)
