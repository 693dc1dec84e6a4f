package testrun

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// sharedFile matches the files that decide what a package is called or what gets installed.
var sharedFile = regexp.MustCompile(`\.lockb?$|-lock\.(?:json|yaml)$|^(?:npm-shrinkwrap\.json|pnpm-workspace\.yaml|go\.(?:sum|work|work\.sum)|requirements.*\.txt)$`)

// narrowPackages drops the commands of the packages that neither changed nor depend on one that did.
func narrowPackages(ctx context.Context, root string, cs []Command, changed, files, layers []string) []Command {
	g := newGraph(root, files, layers)
	affected, languages := map[string]bool{}, map[string]bool{}
	for _, file := range changed {
		dir, name := g.owner(file), path.Base(file)
		if dir == "." || manifests[name] != "" || sharedFile.MatchString(name) {
			return cs
		}
		maps.Copy(languages, g.packages[dir].languages)
		for _, inner := range g.under(dir) {
			affected[inner] = true
		}
	}
	// No manifest tells whether tests start a program written in another language.
	if len(languages) != 1 || !g.link(ctx) {
		return cs
	}
	g.spread(affected)
	var narrowed []Command
	for _, c := range cs {
		dir := path.Clean(c.Dir)
		language := commandLanguage(c)
		switch p := g.packages[dir]; {
		case p == nil || !languages[language] || !p.languages[language]:
			narrowed = append(narrowed, c)
		case slices.ContainsFunc(g.under(dir), func(inner string) bool { return affected[inner] }):
			narrowed = append(narrowed, g.narrowWorkspace(c, dir, affected)...)
		case dir == ".":
			narrowed = append(narrowed, c)
		}
	}
	if len(narrowed) == 0 {
		return cs
	}
	return narrowed
}

// leavesFolder matches an argument that may send a command to other packages.
var leavesFolder = regexp.MustCompile(`\.\.(?:[/\\]|$)|(?:^|=)/|^(?:-[CFprw]|-ws|--(?:filter|recursive|prefix|cwd|dir|project|package|all|pyargs|manifest-path).*|--workspaces|--workspace[=-].*|workspaces?|work)$`)

// commandLanguage returns the language of a command that tests no more than its own folder, or "".
func commandLanguage(c Command) string {
	if len(c.Argv) == 0 || slices.ContainsFunc(c.Argv[1:], func(arg string) bool { return arg != "./..." && leavesFolder.MatchString(arg) }) {
		return ""
	}
	name := direct(c.Argv).runner.name
	switch {
	case name == "cargo test":
		return "rust"
	case slices.Contains(c.Argv, "--workspace"):
		return ""
	case name == "go test" && c.Argv[len(c.Argv)-1] == "./...":
		return "go"
	case name == "pytest", name == "unittest":
		return "python"
	case name == "jest", name == "vitest", name == "node --test", slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, programName(c.Argv[0])):
		return "node"
	}
	return ""
}

// narrowWorkspace limits a command that tests every member of a workspace, if that changes nothing for the rest.
func (g *graph) narrowWorkspace(c Command, dir string, affected map[string]bool) []Command {
	switch line := strings.Join(c.Argv, " "); line {
	case "cargo test --workspace":
		argv := slices.Clone(c.Argv)
		for _, inner := range g.under(dir) {
			// Cargo builds with the features of all the crates that it tests, so leaving one out can turn tests off.
			if manifest := g.read(path.Join(inner, "Cargo.toml")); strings.Contains(manifest, "features") {
				return []Command{c}
			}
			if crate := g.packages[inner].crate; crate != "" && !affected[inner] && len(g.names["rust "+crate]) == 1 {
				argv = append(argv, "--exclude", crate)
			}
		}
		return []Command{{Argv: argv, Dir: c.Dir}}
	case "npm test", "pnpm test":
		if cs := g.memberCommands(c.Argv, dir, affected); len(cs) > 0 {
			return cs
		}
	}
	return []Command{c}
}

// onlyFansOut matches a script that does nothing but run each member's tests.
var onlyFansOut = regexp.MustCompile(`^(?:npm (?:run )?test (?:--workspaces|-ws)|pnpm (?:-r|--recursive) (?:run )?test)(?: --if-present)?$`)

// memberCommands returns the tests of a Node workspace's affected members, or nil if its own script must run.
func (g *graph) memberCommands(argv []string, dir string, affected map[string]bool) (cs []Command) {
	manifest := gjson.Parse(g.read(path.Join(dir, "package.json")))
	script := manifest.Get("scripts.test").Str
	if !onlyFansOut.MatchString(script) || !strings.HasPrefix(script, argv[0]) || manifest.Get("scripts.pretest").Exists() || manifest.Get("scripts.posttest").Exists() {
		return nil
	}
	var workspace struct{ Packages []string }
	err := json.Unmarshal([]byte(manifest.Get("workspaces").Raw), &workspace.Packages)
	if argv[0] == "pnpm" {
		workspace.Packages = nil
		err = yaml.Unmarshal([]byte(g.read(path.Join(dir, "pnpm-workspace.yaml"))), &workspace)
	}
	if err != nil || slices.ContainsFunc(workspace.Packages, func(pattern string) bool {
		return pattern == "." || strings.ContainsAny(pattern, `!(\`) || strings.Contains(pattern, "..")
	}) {
		return nil
	}
	for _, inner := range g.under(dir) {
		member := inner != dir && slices.ContainsFunc(workspace.Packages, func(pattern string) bool {
			return doublestar.MatchUnvalidated(path.Clean(pattern), inside(dir, inner))
		})
		if member && affected[inner] && gjson.Get(g.read(path.Join(inner, "package.json")), "scripts.test").Str != "" {
			cs = append(cs, Command{Argv: argv, Dir: inner})
		}
	}
	return cs
}
