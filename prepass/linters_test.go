package prepass

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestWhichLintersAProjectUses(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for config, want := range map[string]string{
		"x --": "",
		"pyproject.toml --\n[tool.isort]\nprofile = \"black\"\n# [tool.ruff]\ndeps = [\"ruffus\", \"blacksheep\"]": "",
		"pyproject.toml --\n\uFEFF[tool.ruff.lint]\r\n[tool.black]\r":                                              "ruff . black .",
		"p/pyproject.toml --\ndev = [\"pytest\", \"Ruff>=0.4\"]":                                                   "ruff p",
		"pyproject.toml --\n[tool.poetry.group.dev.dependencies]\nblack = \"^24\"\n-- p/setup.py --":               "black p",
		"requirements/dev.txt --\nblack  # style\r\nruff==0.5":                                                     "ruff . black .",
		".pre-commit-config.yaml --\n  - id: ruff-check":                                                           "ruff .",
		"p/.ruff.toml --":                            "ruff p",
		"other/ruff.toml --":                         "",
		"p/package.json --\n{}":                      "",
		"eslint.config.mjs --\n-- p/package.json --": "eslint p",
		"package.json --\n{\"devDependencies\": {\"eslint\": \"^9\"}}": "eslint .",
		"p/Cargo.toml --": "clippy p",
	} {
		var got []string
		root := unpack(t, "-- p/a.py --\n-- p/a.ts --\n-- p/a.rs --\n-- "+config+"\n")
		for _, o := range Survey(Options{Root: root, Files: []string{"p/a.py", "p/a.ts", "p/a.rs"}}) {
			if got = append(got, o.Linter, o.Dir); o.Status != Missing || !strings.Contains(o.Detail, o.Linter+"`") {
				t.Errorf("got %+v", o)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", config, got, want)
		}
	}
}

func TestSurveyFollowsSwitchesAndStandIns(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	root := unpack(t, module+"-- a.go --\n-- a.py --\n-- ruff.toml --\n-- .venv/bin/black --\n#!/bin/sh\n")
	expect(t, Result{Outcomes: Survey(Options{Root: root, Files: []string{"a.go", "a.py"}, Linters: map[string]bool{"ruff": false, "black": true}})},
		"golangci-lint missing [a.go]; go vet missing [a.go] for golangci-lint; gofmt ran [a.go]; black ran [a.py]")
}

func TestTheProjectsOwnInstallIsPreferredAndKeyed(t *testing.T) {
	const tree = "-- ruff.toml --\n-- p/setup.py --\n-- p/a.py --\n"
	const own = "-- .venv/bin/ruff --\n#!/bin/sh\necho '[{\"code\":\"OWN\",\"filename\":\"a.py\"}]'\n"
	o := Options{Files: []string{"p/a.py"}}
	expect(t, lint(t, tree+own, o), "ruff ran [p/a.py]; p/a.py:1 OWN")
	key := func(archive string) string { return Key(Options{Root: unpack(t, archive), Files: o.Files}) }
	if plain := key(tree); plain != key(tree) || plain == key(tree+own) {
		t.Error("the key must follow the project's install, and not its place")
	}
}

func TestGofmt(t *testing.T) {
	const files = "-- a.go --\npackage a\n\nvar x  = 1\n\nvar y  = 1\n-- b.go --\n\uFEFFpackage a\r\n"
	expect(t, lint(t, files+"-- c.go --\n}\n", Options{Linters: map[string]bool{"golangci-lint": false}}),
		"gofmt failed [c.go]; gofmt ran [a.go b.go]; a.go:3 format; a.go:5 format")
	testenv.Need(t, "golangci-lint")
	config := "-- .golangci.yml --\nversion: \"2\"\nlinters: {default: none, enable: [errcheck]}\nformatters: {enable: [gofmt]}\n"
	expect(t, lint(t, module+files+config, Options{Files: []string{"a.go"}}), "golangci-lint ran [a.go]; gofmt ran [a.go]; a.go:3 gofmt")
}

func TestRuff(t *testing.T) {
	testenv.Need(t, "ruff")
	t.Setenv("RUFF_OUTPUT_FILE", "report.json")
	const config = "-- p/ruff.toml --\nfix = true\nfix-only = true\ncache-dir = 'cache'\nexclude = ['gen']\ntarget-version = 'py39'\nlint.select = ['F']\n"
	expect(t, lint(t, config+"-- p/-ü b.py --\n\uFEFF\r\nimport os\r\n-- p/gen/g.py --\nimport os\n-- p/bad.py --\nx = = 1\n-- p/new.py --\nmatch 1:\n  case 1: pass\n", Options{}),
		"ruff failed [p/bad.py]; ruff skipped [p/gen/g.py]; ruff ran [p/-ü b.py p/new.py]; p/-ü b.py:2 F401; p/new.py:1 invalid-syntax; p/bad.py:1 compile")
	expectFailure(t, lint(t, "-- ruff.toml --\nno-such = 1\n-- a.py --\n", Options{}), "ruff.toml")
}

func TestBlack(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "black")
	const config = "-- pyproject.toml --\n[tool.black]\nquiet = true\ncolor = true\nextend-exclude = 'gen/'\n-- p/setup.cfg --\n"
	expect(t, lint(t, config+"-- p/-ü (b).py --\na = 1\r\nb=2\r\nc=3\r\nd = 4\r\ne=5\r\n-- p/gen/g.py --\nx=1\n-- p/bad.py --\ndef (:\n-- p/ok.py --\nx = 1\n-- top.py --\nx=1\n", Options{}),
		"black ran [top.py]; black failed [p/bad.py]; black skipped [p/gen/g.py]; black ran [p/-ü (b).py p/ok.py]; p/-ü (b).py:2 format; p/-ü (b).py:5 format; top.py:1 format")
	expectFailure(t, lint(t, "-- pyproject.toml --\n[tool.black]\nline-length = 'x'\n-- a.py --\n", Options{}), "line-length")
}

func TestESLint(t *testing.T) {
	testenv.Need(t, "eslint")
	const config = "-- eslint.config.mjs --\nconsole.log('loading'); export default [{ignores: ['**/gen/']}, {rules: {'no-var': 'error', eqeqeq: 'warn'}}];\n"
	expect(t, lint(t, config+"-- web/package.json --\n{}\n-- web/.eslintcache --\nkeep\n-- web/-[id] ü.js --\nvar a = 1;\r\na == 2;\r\n-- web/gen/g.js --\nvar a;\n-- web/x.js --\n<b/>\n",
		Options{Files: []string{"web/-[id] ü.js", "web/gen/g.js", "web/x.js"}}),
		"eslint failed [web/x.js]; eslint skipped [web/gen/g.js]; eslint ran [web/-[id] ü.js]; web/-[id] ü.js:1 no-var; web/-[id] ü.js:2 eqeqeq")
	expectFailure(t, lint(t, "-- eslint.config.mjs --\nimport 'absent-plugin';\n", Options{}), "absent-plugin")
}

func TestClippy(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "cargo", "cargo-clippy")
	t.Setenv("CARGO_NET_OFFLINE", "true")
	const (
		workspace = "-- rs/Cargo.toml --\n[workspace]\nmembers = ['m']\nresolver = '2'\n-- rs/.cargo/config.toml --\nbuild.target-dir = 'out'\nbuild.build-dir = 'tmp'\n"
		crate     = workspace + "-- rs/m/Cargo.toml --\n[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n"
		lib       = "-- rs/m/src/lib.rs --\n"
		lock      = "-- rs/Cargo.lock --\nversion = 3\n\n[[package]]\nname = \"m\"\nversion = \"0.1.0\"\n"
		denied    = lib + "#![deny(warnings)]\npub fn f() -> i32 { return 1; }\n"
		found     = "clippy ran [rs/m/src/lib.rs]; rs/m/src/lib.rs:2 needless_return"
		failed    = "clippy failed [rs/m/src/lib.rs]"
	)
	for name, c := range map[string]struct{ archive, want string }{
		"no lock file": {crate + denied, found},
		"lock file":    {crate + denied + lock, found},
		"feature that is off": {
			crate + "[features]\nx = []\n" + lib + "#[cfg(feature = \"x\")]\nmod off;\nmod on;\n-- rs/m/src/off.rs --\n-- rs/m/src/on.rs --\n-- rs/m/build.rs --\nfn main() {}\n",
			"clippy skipped [rs/m/src/off.rs]; clippy ran [rs/m/build.rs rs/m/src/lib.rs rs/m/src/on.rs]",
		},
		"stale lock file":    {crate + denied + strings.Replace(lock, "0.1.0", "0.0.1", 1), failed},
		"type error":         {crate + lib + "pub fn f() -> i32 { \"\" }\n", failed + "; rs/m/src/lib.rs:1 compile"},
		"syntax error":       {crate + lib + "pub fn {}\n", failed + "; rs/m/src/lib.rs:1 compile"},
		"missing dependency": {crate + "[dependencies]\ngone = {path = '../gone'}\n" + denied, failed},
		"generated module":   {crate + lib + "mod made;\npub fn f() { g() }\n", failed},
		"another system":     {crate + lib + "#[cfg(target_os = \"haiku\")]\nfn g() {}\npub fn f() { g() }\n", failed},
		"bad config":         {crate + denied + "-- rs/clippy.toml --\nmsrv = \n", failed},
	} {
		t.Run(name, func(t *testing.T) { expect(t, lint(t, c.archive, Options{}), c.want) })
	}
}

func expectFailure(t *testing.T, r Result, detail string) {
	t.Helper()
	if len(r.Outcomes) != 1 || r.Outcomes[0].Status != Failed || !strings.Contains(r.Outcomes[0].Detail, detail) || len(r.Findings)+len(r.Broken) > 0 {
		t.Errorf("want a failure about %q, got %+v", detail, r)
	}
}

func TestLongListsOfFiles(t *testing.T) {
	testenv.Slow(t)
	var archive strings.Builder
	const files = 400 // their names pass what Linux allows in one argument
	for i := range files {
		fmt.Fprintf(&archive, "-- %s/%s%d.py --\nimport  os\n", strings.Repeat("d", 200), strings.Repeat("f", 200), i)
	}
	for _, name := range []string{"ruff", "black"} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, name)
			r := lint(t, archive.String(), Options{Linters: map[string]bool{name: true}})
			reported := map[string]bool{}
			for _, f := range r.Findings {
				reported[f.File] = true
			}
			if len(r.Outcomes) != 1 || !slices.Equal(slices.Sorted(maps.Keys(reported)), r.Outcomes[0].Files) || len(reported) != files {
				t.Errorf("%d files are reported: %.300s", len(reported), fmt.Sprint(r.Outcomes))
			}
		})
	}
}

func TestBatchesKeepEveryFile(t *testing.T) {
	files := slices.Repeat([]string{"./src/a.py"}, 50_000)
	lists := batches(files)
	if !slices.Equal(slices.Concat(lists...), files) || slices.ContainsFunc(lists, func(l []string) bool { return len(strings.Join(l, " ")) > 64<<10 }) {
		t.Errorf("got %d batches", len(lists))
	}
}
