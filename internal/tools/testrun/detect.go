package testrun

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/tools/goenv"
)

// foreignFolders hold projects that are not the repository's own work.
var foreignFolders = []string{
	"testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "examples", "example",
	"vendor", "vendored", "third_party", "third-party", "node_modules", "site-packages", "venv",
}

// A tree is the files of a repository, without those in foreign or hidden folders.
type tree struct {
	root  string
	files []string
	has   map[string]bool
}

// Detect returns the test commands of the Go, Python, Node, Rust, Maven and Gradle projects among
// files, which are all those of the tree. It starts no process.
func Detect(root string, files []string) []Command {
	t := tree{root: root, has: map[string]bool{}}
	for _, file := range files {
		t.has[file] = !slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool {
			return slices.Contains(foreignFolders, strings.ToLower(name)) || len(name) > 1 && name[0] == '.'
		})
		if t.has[file] {
			t.files = append(t.files, file)
		}
	}
	slices.Sort(t.files)
	// A module without tests, such as one that pins tools, has nothing to say while another project has some.
	cs := slices.Concat(t.goCommands(files, "_test.go"), t.pythonCommands(), t.nodeCommands(), t.cargoCommands(), t.javaCommands())
	if len(cs) == 0 {
		return t.goCommands(files, ".go")
	}
	return cs
}

// nearest returns the closest folder from dir upwards that has one of the named files, or "".
func (t tree) nearest(dir string, names ...string) string {
	for _, d := range paths.Upwards(dir) {
		if slices.ContainsFunc(names, func(name string) bool { return t.has[path.Join(d, name)] }) {
			return d
		}
	}
	return ""
}

// holding returns the folders that have a file of that name, parents first.
func (t tree) holding(name string) []string {
	var dirs []string
	for _, file := range t.files {
		if path.Base(file) == name {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Compare(strings.TrimPrefix(a, "."), strings.TrimPrefix(b, ".")) })
	return dirs
}

func (t tree) read(elem ...string) string {
	data, _ := os.ReadFile(filepath.Join(t.root, path.Join(elem...)))
	return string(text.Decode(data))
}

// inside returns a path relative to a folder above it.
func inside(dir, file string) string {
	if dir == file {
		return "."
	}
	return strings.TrimPrefix(file, dir+"/")
}

// goCommands returns a command for each module that has a file with the suffix. A module's
// packages count whatever their folders are called, so it needs all the files.
func (t tree) goCommands(all []string, suffix string) []Command {
	modules := map[string]bool{}
	for _, file := range all {
		if !strings.HasSuffix(file, suffix) {
			continue
		}
		for _, dir := range paths.Upwards(path.Dir(file)) {
			if own, exists := t.has[path.Join(dir, "go.mod")]; exists {
				if own && !goenv.Ignored(inside(dir, file)) {
					modules[dir] = true
				}
				break
			}
		}
	}
	var cs []Command
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		cs = append(cs, Command{Argv: []string{"go", "test", "./..."}, Dir: dir})
	}
	return cs
}

var (
	placeholder = regexp.MustCompile(`^\s*(?:(?:echo\b[^&|;]*|exit \d+|true|:)\s*(?:&&|;)?\s*)*$`)
	// fansOut matches a script that runs the tests of every package of a workspace.
	fansOut   = regexp.MustCompile(`--workspaces|\s-ws\b|pnpm (?:run )?(?:-r|--recursive)\b|yarn workspaces |\b(?:turbo|lerna) (?:run )?test\b|nx run-many`)
	lockFiles = [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}}
)

func (t tree) nodeCommands() []Command {
	var cs []Command
	covered := map[string]bool{}
	for _, dir := range t.holding("package.json") {
		script := readPackageJSON(filepath.Join(t.root, dir)).Get("scripts.test").Str
		if placeholder.MatchString(script) || slices.ContainsFunc(paths.Upwards(dir), func(d string) bool { return covered[d] }) {
			continue
		}
		covered[dir] = fansOut.MatchString(script)
		argv := []string{t.packageManager(dir), "test"}
		if argv[0] == "bun" {
			argv = []string{"bun", "run", "test"}
		}
		cs = append(cs, Command{Argv: argv, Dir: dir})
	}
	return cs
}

func (t tree) packageManager(dir string) string {
	for _, d := range paths.Upwards(dir) {
		declared, _, _ := strings.Cut(readPackageJSON(filepath.Join(t.root, d)).Get("packageManager").Str, "@")
		if slices.ContainsFunc(lockFiles, func(lock [2]string) bool { return lock[1] == declared }) {
			return declared
		}
		for _, lock := range lockFiles {
			if t.has[path.Join(d, lock[0])] {
				return lock[1]
			}
		}
	}
	return "npm"
}

var (
	cargoWorkspace = regexp.MustCompile(`(?m)^\s*\[workspace[\].]`)
	cargoExcludes  = regexp.MustCompile(`(?ms)^\s*\[workspace\].*?^\s*exclude\s*=\s*\[(.*?)\]`)
	quoted         = regexp.MustCompile(`["']([^"']+)["']`)
)

func (t tree) cargoCommands() []Command {
	var cs []Command
	for _, dir := range t.holding("Cargo.toml") {
		if cargoWorkspace.MatchString(t.read(dir, "Cargo.toml")) {
			cs = append(cs, Command{Argv: []string{"cargo", "test", "--workspace"}, Dir: dir})
		} else if !t.inCargoWorkspace(dir) {
			cs = append(cs, Command{Argv: []string{"cargo", "test"}, Dir: dir})
		}
	}
	return cs
}

func (t tree) inCargoWorkspace(crate string) bool {
	for _, dir := range paths.Upwards(crate)[1:] {
		manifest := t.read(dir, "Cargo.toml")
		if !cargoWorkspace.MatchString(manifest) {
			continue
		}
		m := cargoExcludes.FindStringSubmatch(manifest)
		return m == nil || !slices.ContainsFunc(quoted.FindAllStringSubmatch(m[1], -1), func(excluded []string) bool {
			return slices.Contains(paths.Upwards(crate), path.Join(dir, excluded[1]))
		})
	}
	return false
}
