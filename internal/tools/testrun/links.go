package testrun

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// maxScanned bounds the bytes of source that are searched for links between packages.
const maxScanned = 64 << 20

var (
	scanned = regexp.MustCompile(`\.(?:[cm]?[jt]sx?|vue|svelte|astro|s?css|py|rs|go|sh|toml|ini|cfg)$|^(?:package\.json|[jt]sconfig.*\.json|.*\.config\.json|\.\w+rc(?:\.\w+)?|go\.mod|requirements.*\.txt|Makefile)$`)
	// settings are the files that apply to the packages below them too.
	settings = regexp.MustCompile(`^(?:conftest\.py|[jt]sconfig.*\.json|.*\.config\.\w+|\.\w+rc(?:\.\w+)?)$`)

	relativePath = regexp.MustCompile(`\.\.?/[^\s"'` + "`" + `,;:)\]]*`)
	// unseenLink matches a way to reach other packages that cannot be followed: a path put together
	// at run time.
	unseenLink = regexp.MustCompile(`["']\.\.["']\s*[,/)]|\.parents\[|\.parent\.parent|\.parent\(\)|\bpardir\b|dirname\((?:os\.path\.)?dirname|\bsys\.path\b`)
	tsAliases  = regexp.MustCompile(`"(?:baseUrl|rootDirs)"\s*:\s*(?:\[|"\.\.)`)
	quotedText = regexp.MustCompile(`["'` + "`" + `]([^\s"'` + "`" + `]+)["'` + "`" + `]`)
	callsOut   = regexp.MustCompile(`--(?:filter|workspace|recursive)|\s-(?:ws?|r|F)\s|yarn workspace|\b(?:turbo|lerna|nx) `)

	nodeName     = regexp.MustCompile(`(?:@[\w.-]+/)?[\w.-]+`)
	plainName    = regexp.MustCompile(`[\w-]+`)
	pythonName   = regexp.MustCompile(`[\w.-]+`)
	goName       = regexp.MustCompile(`[^\s"]+`)
	pythonImport = regexp.MustCompile(`(?m)^\s*(?:from\s+(\w+)|import\s+(.+))|(?:import_module\(|importorskip\(|pytest_plugins\b)(.*)`)
)

// scan records the packages that a file refers to, and returns how many bytes it read. In a manifest any
// mention of a name counts, which covers every kind of dependency.
func (g *graph) scan(file string) int64 {
	dir, name := g.owner(file), path.Base(file)
	p := g.packages[dir]
	if target, err := os.Readlink(g.onDisk(file)); err == nil {
		if rel, ok := paths.Inside(g.root, paths.From(filepath.Join(g.root, path.Dir(file)), target)); ok {
			g.usePath(p.uses, rel)
		}
	}
	if !scanned.MatchString(name) {
		return 0
	}
	content, into := g.read(file), p.uses
	if settings.MatchString(name) || name == "Cargo.toml" && (strings.Contains(content, "[patch") || strings.Contains(content, "[replace")) {
		into = p.shares
	}
	g.scanPaths(into, file, content)
	switch {
	case name == "package.json":
		g.useNames(into, "node", nodeName.FindAllString(content, -1))
		// What is installed for a folder can be imported by every package below it.
		installed := gjson.Get(content, "[dependencies,devDependencies,peerDependencies,optionalDependencies,overrides,resolutions]").Raw
		g.useNames(p.shares, "node", nodeName.FindAllString(installed, -1))
		if dir != "." && callsOut.MatchString(gjson.Get(content, "scripts").Raw) {
			g.usePath(into, ".")
		}
	case name == "Cargo.toml":
		g.useNames(into, "rust", plainName.FindAllString(content, -1))
	case name == "go.mod":
		g.useNames(into, "go", goName.FindAllString(content, -1))
	case manifests[name] == "python", name == "tox.ini", strings.HasSuffix(name, ".txt"):
		g.useNames(into, "python", pythonName.FindAllString(content, -1))
	case strings.HasSuffix(name, ".py"):
		for _, m := range pythonImport.FindAllStringSubmatch(content, -1) {
			g.useNames(into, "import", plainName.FindAllString(strings.Join(m[1:], " "), -1))
		}
	default:
		// Hoisting and go.work let code import a package that its manifest does not name.
		for _, m := range quotedText.FindAllStringSubmatch(content, -1) {
			g.useNames(into, "node", []string{nodeName.FindString(m[1])})
			g.useNames(into, "go", paths.Upwards(m[1]))
		}
	}
	return int64(len(content))
}

// scanPaths records the packages that a file reaches by path.
func (g *graph) scanPaths(into map[string]bool, file, content string) {
	dir := g.owner(file)
	if unseenLink.MatchString(content) || tsAliases.MatchString(content) {
		g.usePath(into, ".")
	}
	for _, rel := range relativePath.FindAllString(content, -1) {
		g.usePath(into, path.Join(path.Dir(file), rel))
		// A path that is opened at run time starts at the package, where its tests are run.
		if other := g.owner(path.Join(dir, rel)); other != "." {
			into[other] = true
		}
	}
	if strings.Contains(path.Base(file), "sconfig") {
		base := path.Join(path.Dir(file), gjson.Get(content, "compilerOptions.baseUrl").Str)
		if _, aliases, ok := strings.Cut(content, `"paths"`); ok {
			for _, m := range quotedText.FindAllStringSubmatch(aliases, -1) {
				g.usePath(into, path.Join(base, m[1]))
			}
		}
	}
}

// usePath records the package that holds a path and those below it. A pattern stands for its whole folder.
func (g *graph) usePath(into map[string]bool, target string) {
	if i := strings.IndexAny(target, "*${"); i >= 0 {
		target = path.Dir(target[:i] + "x")
	}
	into[g.owner(target)] = true
	for _, inner := range g.under(target) {
		into[inner] = true
	}
}

func (g *graph) useNames(into map[string]bool, language string, names []string) {
	for _, name := range names {
		for _, dir := range g.names[nameKey(language, name)] {
			into[dir] = true
		}
	}
}
