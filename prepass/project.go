package prepass

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

// A project is a folder with a manifest, and the files in scope that belong to it.
type project struct {
	root    string    // absolute, free of symbolic links
	dir     string    // relative to root
	files   []string  // relative to root, sorted
	orphan  bool      // the files have no manifest above them
	open    []Finding // from earlier runs, in any project
	env     []string
	temp    string // removed after the run
	cache   string // kept between runs
	timeout time.Duration

	targets []string // what a linter is told to check; set by the language
	modMode string   // the go command's -mod

	golangci      golangciConfig
	golangciRules []string // the linters that golangci-lint said were on
}

// projects groups the language's files that exist by their nearest manifest.
func (lang *language) projects(root string, files []string) []*project {
	homes := map[string]string{}
	byDir := map[string]*project{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if !lang.owns(file) || !filepath.IsLocal(file) || !paths.IsFile(filepath.Join(root, file)) {
			continue
		}
		home := lang.home(root, path.Dir(file), homes)
		if home == "" && lang.loose {
			home = "."
		}
		if lang.ignored != nil && lang.ignored(home, strings.TrimPrefix(file, home+"/")) {
			continue
		}
		if byDir[home] == nil {
			byDir[home] = &project{root: root, dir: path.Clean(home), orphan: home == "", env: environment()}
		}
		byDir[home].files = append(byDir[home].files, file)
	}
	var projects []*project
	for _, home := range slices.Sorted(maps.Keys(byDir)) {
		projects = append(projects, byDir[home])
	}
	return projects
}

// home returns the nearest folder from dir upwards that has a manifest, or "".
func (lang *language) home(root, dir string, known map[string]string) string {
	home, ok := known[dir]
	switch {
	case ok:
	case slices.ContainsFunc(lang.manifests, func(name string) bool { return paths.IsFile(filepath.Join(root, dir, name)) }):
		home = dir
	case dir != ".":
		home = lang.home(root, path.Dir(dir), known)
	}
	known[dir] = home
	return home
}

// environment returns the linters' environment, without secrets and without what makes them write files.
func environment() []string {
	env := slices.DeleteFunc(redact.Env(proc.Environ()), func(entry string) bool { return strings.HasPrefix(entry, "RUFF_OUTPUT_FILE=") })
	return append(env, "PYTHONDONTWRITEBYTECODE=1")
}

// has reports whether the project, or a folder above it, has a file that matches one of
// the patterns and whose text is accepted. A nil accept takes any text.
func (p *project) has(accept func(text string) bool, patterns ...string) bool {
	for _, dir := range paths.Upwards(p.dir) {
		for _, pattern := range patterns {
			for _, name := range paths.Glob(filepath.Join(p.root, dir), pattern) {
				if !paths.IsFile(name) {
					continue
				}
				if data, _ := os.ReadFile(name); accept == nil || accept(string(source.Normalize(data))) {
					return true
				}
			}
		}
	}
	return false
}

func (p *project) path() string { return filepath.Join(p.root, p.dir) }

// relative turns a path that a program printed into one relative to the root, or "" when it lies outside.
func (p *project) relative(file string) string {
	rel, _ := paths.Inside(p.root, paths.From(p.path(), file))
	return rel
}

// foreignFolder matches the folders of an absolute path to a source or settings file.
var foreignFolder = regexp.MustCompile("(^|[\\s(\"'`=])(?:[A-Za-z]:)?[/\\\\](?:[^\\s/\\\\:\"'`]+[/\\\\])+([^\\s/\\\\]+\\.(?:go|mod|sum|work|rs|lock|pyi?|[cm]?[jt]s|json|ya?ml|toml)\\b)")

// scrub takes this machine's paths and secrets out of a message, which may be saved and shared.
func (p *project) scrub(text string) string {
	if filepath.Dir(p.root) != p.root {
		text = strings.NewReplacer(p.temp+string(filepath.Separator), "", p.root+string(filepath.Separator), "", p.root, ".").Replace(text)
	}
	text = foreignFolder.ReplaceAllString(text, "$1$2")
	if home, err := os.UserHomeDir(); err == nil && filepath.Dir(home) != home {
		text = strings.ReplaceAll(text, home+string(filepath.Separator), "~/")
	}
	return strings.TrimSpace(redact.Text(text))
}

// brief makes a failure fit on the line that names it.
func (p *project) brief(text string) string {
	const maxRunes = 200
	line := []rune(strings.Join(strings.Fields(p.scrub(text)), " "))
	if len(line) > maxRunes {
		return string(line[:maxRunes]) + "..."
	}
	return string(line)
}
