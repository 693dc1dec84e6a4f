package testrun

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNarrowMonorepo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	node := func(name, more string) string {
		return fmt.Sprintf("-- p/%s/package.json --\n{\"name\": \"@x/%[1]s\", \"scripts\": {\"test\": \"jest\"}%s}\n", name, more)
	}
	crate := func(name, more string) string {
		return fmt.Sprintf("-- %s/Cargo.toml --\n[package]\nname = \"%[1]s\"\n%s\n", name, more)
	}
	python := func(name, more string) string {
		return fmt.Sprintf("-- %s/test_it.py --\ndef test_a(): pass\n-- %[1]s/pyproject.toml --\n[project]\nname = \"my_%[1]s\"\n%s\n", name, more)
	}
	module := func(name, more string) string {
		return fmt.Sprintf("-- %s/a_test.go --\n-- %[1]s/go.mod --\nmodule x/%[1]s\n%s\n", name, more)
	}
	nodes := node("a", "") + node("b", `, "peerDependencies": {"@x/a": "*"}`) + node("c", `, "devDependencies": {"z": "workspace:@x/b@*"}`) + node("d", "") + node("e", "")
	crates := "-- Cargo.toml --\n[workspace.dependencies]\nalias = { path = \"a\", package = \"a\" }\n" + crate("a", "") + crate("b", "[dev-dependencies]\nalias.workspace = true")
	pythons := python("a", "") + python("b", `dependencies = ["My-A>=1"]`) + python("c", "") + python("d", "")
	const abc, abcd = "p/a p/b p/c", "p/a p/b p/c p/d"
	for name, c := range map[string]struct{ tree, changed, want string }{
		"dependents":      {nodes, "p/a/i.js", abc},
		"leaf":            {nodes, "p/c/i.js", "p/c"},
		"root file":       {nodes, "p/c/i.js README.md", "all"},
		"between":         {nodes, "p/setup.js", "all"},
		"lock file":       {nodes, "p/c/yarn.lock", "all"},
		"deleted package": {nodes, "p/c/gone/package.json", "all"},
		"bad manifest":    {nodes + "-- q/package.json --\n{", "p/c/i.js", "all"},
		"relative import": {nodes + "-- p/d/src/i.js --\nimport '../../a/i.js'", "p/a/i.js", abcd},
		"hoisted import":  {nodes + "-- p/d/i.js --\nimport '@x/c/deep'", "p/a/i.js", abcd},
		"built path":      {nodes + "-- p/d/i.js --\njoin(__dirname, '..', 'a')", "p/a/i.js", abcd},
		"tsconfig":        {nodes + "-- tsconfig.json --\n" + `{"compilerOptions": {"paths": {"~/*": ["p/c/*"]}}}`, "p/c/i.js", "all"},
		"root dependency": {nodes + "-- package.json --\n" + `{"devDependencies": {"@x/c": "*"}}`, "p/c/i.js", "all"},
		"npm workspace":   {nodes + "-- package.json --\n" + `{"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}}`, "p/a/i.js", abc},
		"pnpm workspace":  {nodes + "-- pnpm-lock.yaml --\n-- pnpm-workspace.yaml --\npackages: [p/*]\n-- package.json --\n" + `{"scripts": {"test": "pnpm -r test"}}`, "p/a/i.js", abc},
		"other language":  {nodes + module("g", ""), "p/c/i.js", "g p/c"},
		"cargo":           {crates + crate("c", ""), "a/src/lib.rs", ". --exclude c"},
		"cargo features":  {crates + crate("c", "[features]"), "a/src/lib.rs", "all"},
		"cargo path":      {crate("a", "") + crate("b", "[dependencies]\nz = { path = '../a' }") + crate("c", ""), "a/src/lib.rs", "a b"},
		"python":          {pythons, "a/m.py", "a b"},
		"python import":   {pythons + "-- a/src/calc/m.py --\n-- c/m.py --\nimport os, calc.m", "a/m.py", "a b c"},
		"go data":         {module("a", "") + module("b", "replace y => ../a") + module("c", "require x/b v0.0.0") + module("d", ""), "a/data.txt", "a b c"},
	} {
		root := unpack(t, c.tree)
		files := list(t, root)
		all := Detect(root, files)
		narrowed := Narrow(t.Context(), root, all, strings.Fields(c.changed), files, Options{})
		var got []string
		for _, command := range narrowed {
			got = append(got, command.Dir)
			if i := slices.Index(command.Argv, "--exclude"); i >= 0 {
				got = append(got, command.Argv[i:]...)
			}
		}
		if fmt.Sprint(narrowed) == fmt.Sprint(all) {
			got = []string{"all"}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, narrowed, c.want)
		}
	}
}
