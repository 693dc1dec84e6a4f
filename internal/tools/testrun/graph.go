package testrun

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
)

// manifests gives the language of each file that makes its folder a package.
var manifests = map[string]string{
	"package.json": "node", "Cargo.toml": "rust", "go.mod": "go", "pyproject.toml": "python", "setup.py": "python", "setup.cfg": "python",
}

// A graph says which packages of a tree use which. It errs towards too many links.
type graph struct {
	root       string
	files      []string
	layers     []string
	packages   map[string]*graphPackage // by folder; the root is always one
	names      map[string][]string      // folders, by "language name"
	unreadable bool
}

type graphPackage struct {
	languages map[string]bool
	crate     string
	uses      map[string]bool
	shares    map[string]bool // used on behalf of the packages below it too
}

func newGraph(root string, files, layers []string) *graph {
	g := &graph{root: root, files: files, layers: layers, packages: map[string]*graphPackage{}, names: map[string][]string{}}
	add := func(dir string) *graphPackage {
		if g.packages[dir] == nil {
			g.packages[dir] = &graphPackage{languages: map[string]bool{}, uses: map[string]bool{}, shares: map[string]bool{}}
		}
		return g.packages[dir]
	}
	add(".")
	for _, file := range files {
		if language := manifests[path.Base(file)]; language != "" {
			add(path.Dir(file)).languages[language] = true
		}
	}
	return g
}

// owner returns the innermost package that holds a path.
func (g *graph) owner(file string) string {
	for _, dir := range paths.Upwards(file) {
		if g.packages[dir] != nil {
			return dir
		}
	}
	return "."
}

// under returns the packages at and below a folder, sorted.
func (g *graph) under(dir string) (dirs []string) {
	for inner := range g.packages {
		if paths.Under(inner, dir) {
			dirs = append(dirs, inner)
		}
	}
	slices.Sort(dirs)
	return dirs
}

func (g *graph) onDisk(file string) string {
	return paths.Through(g.root, g.layers, filepath.Join(g.root, file))
}

// read returns "" for a file that is absent.
func (g *graph) read(file string) string {
	if !paths.IsFile(g.onDisk(file)) {
		return ""
	}
	data, err := os.ReadFile(g.onDisk(file))
	g.unreadable = g.unreadable || err != nil
	return string(text.Decode(data))
}

var separators = strings.NewReplacer("_", "-", ".", "-")

// nameKey spells a name so that the forms that Python takes as equal are.
func nameKey(language, name string) string {
	if language == "python" {
		name = separators.Replace(strings.ToLower(name))
	}
	return language + " " + name
}

func (g *graph) name(language, name, dir string) {
	if key := nameKey(language, name); name != "" && !slices.Contains(g.names[key], dir) {
		g.names[key] = append(g.names[key], dir)
	}
}

var setupName = regexp.MustCompile(`\bname\s*=\s*["']?([\w.-]+)`)

// readNames records what a manifest calls its package, and reports whether it could be read.
func (g *graph) readNames(file string) bool {
	dir, content := path.Dir(file), g.read(file)
	switch path.Base(file) {
	case "package.json":
		g.name("node", gjson.Get(content, "name").Str, dir)
		return gjson.Valid(content)
	case "go.mod":
		g.name("go", modfile.ModulePath([]byte(content)), dir)
		_, err := modfile.Parse(file, []byte(content), nil)
		return err == nil
	case "Cargo.toml":
		var manifest struct {
			Package   struct{ Name string }
			Workspace struct{ Dependencies map[string]any }
		}
		err := toml.Unmarshal([]byte(content), &manifest)
		g.packages[dir].crate = manifest.Package.Name
		g.name("rust", manifest.Package.Name, dir)
		for alias, dependency := range manifest.Workspace.Dependencies {
			table, _ := dependency.(map[string]any)
			if target, ok := table["path"].(string); ok {
				g.name("rust", alias, g.owner(path.Join(dir, target)))
			}
		}
		return err == nil
	case "pyproject.toml":
		var manifest struct {
			Project struct{ Name string }
			Tool    struct{ Poetry struct{ Name string } }
		}
		err := toml.Unmarshal([]byte(content), &manifest)
		g.name("python", cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name), dir)
		return err == nil
	}
	for _, m := range setupName.FindAllStringSubmatch(content, -1) {
		g.name("python", m[1], dir)
	}
	return true
}

// nameModules records the names by which a Python file may be imported, whatever its package declares.
func (g *graph) nameModules(file string) {
	dir := g.owner(file)
	parts := strings.Split(strings.TrimSuffix(inside(dir, file), ".py"), "/")
	g.name("import", parts[0], dir)
	if len(parts) > 1 && !paths.Exists(g.onDisk(path.Join(dir, parts[0], "__init__.py"))) {
		g.name("import", parts[1], dir)
	}
	for part := range strings.SplitSeq(dir, "/") {
		g.name("import", part, dir)
	}
}

// link works out what each package uses, and reports whether it could.
func (g *graph) link(ctx context.Context) bool {
	for _, file := range g.files {
		if manifests[path.Base(file)] != "" && !g.readNames(file) {
			return false
		}
		if strings.HasSuffix(file, ".py") {
			g.nameModules(file)
		}
	}
	budget := int64(maxScanned)
	for _, file := range g.files {
		if budget -= g.scan(file); budget < 0 || ctx.Err() != nil {
			return false
		}
	}
	for dir, p := range g.packages {
		for _, above := range paths.Upwards(dir) {
			if outer := g.packages[above]; outer != nil {
				maps.Copy(p.uses, outer.shares)
				// A package may build on what lies inside it without saying so.
				if above != "." {
					outer.uses[dir] = true
				}
			}
		}
	}
	return !g.unreadable
}

// spread adds the packages that use an affected one, directly or not.
func (g *graph) spread(affected map[string]bool) {
	for queue := slices.Collect(maps.Keys(affected)); len(queue) > 0; queue = queue[1:] {
		for dir, p := range g.packages {
			if !affected[dir] && p.uses[queue[0]] {
				affected[dir] = true
				queue = append(queue, dir)
			}
		}
	}
}
