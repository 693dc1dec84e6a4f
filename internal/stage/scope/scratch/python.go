package scratch

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

// finderEntry matches a package and its path in the finder module that setuptools writes for an editable install.
var finderEntry = regexp.MustCompile(`'([\pL\pN_.]+)': (?:'([^']+)'|"([^"]+)")`)

// A place is a folder on the import path or, with a name, a package that is kept under another name.
type place struct{ path, name string }

var projectFiles = []string{"pyproject.toml", "setup.py", "setup.cfg"}

// virtualenvs returns the environments at the root and in the Python projects under it, relative to the root.
func virtualenvs(root string, files []string) (venvs []string) {
	dirs := []string{"."}
	for _, f := range files {
		if slices.Contains(projectFiles, path.Base(f)) && !slices.Contains(dirs, path.Dir(f)) {
			dirs = append(dirs, path.Dir(f))
		}
	}
	for _, dir := range dirs {
		for _, name := range []string{".venv", "venv"} {
			if paths.Exists(filepath.Join(root, filepath.FromSlash(dir), name, "lib")) {
				venvs = append(venvs, path.Join(dir, name))
			}
		}
	}
	return venvs
}

// pythonEnv puts the copy ahead of the original on Python's import path. An editable
// install points at the original, where a fix made in the copy would never be seen.
func pythonEnv(root, dir string, files []string) []string {
	entries := filepath.SplitList(os.Getenv("PYTHONPATH"))
	venvs := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, venv := range virtualenvs(root, files) {
		venvs = append(venvs, filepath.Join(root, filepath.FromSlash(venv)))
	}
	var installed []string
	for _, venv := range venvs {
		for _, p := range editablePlaces(venv) {
			switch {
			case !inside(root, p.path) || inside(venv, p.path):
			case p.name == "":
				installed = append(installed, p.path)
			default:
				installed = append(installed, alias(dir+".python", p.name, inCopy(root, dir, p.path)))
			}
		}
	}
	// With no install in sight there may yet be one in an environment that a tool keeps elsewhere.
	if len(installed) == 0 && slices.ContainsFunc(files, func(f string) bool { return slices.Contains(projectFiles, f) }) {
		installed = []string{root}
		if src := filepath.Join(root, "src"); paths.Exists(src) {
			installed = []string{src}
		}
	}

	var mapped []string
	for _, entry := range append(entries, installed...) {
		if !inside(filepath.Dir(dir), entry) {
			entry = inCopy(root, dir, entry)
		}
		if !slices.Contains(mapped, entry) {
			mapped = append(mapped, entry)
		}
	}
	if len(mapped) == 0 {
		return nil
	}
	return []string{"PYTHONPATH=" + strings.Join(mapped, string(filepath.ListSeparator))}
}

// inCopy returns the copy's counterpart of a path in the original, and any other path as it is.
func inCopy(root, dir, file string) string {
	if rel, ok := paths.InTree(root, file); ok && filepath.IsAbs(file) {
		return filepath.Join(dir, filepath.FromSlash(rel))
	}
	return file
}

// alias makes a package importable by its name from a folder, which it returns. Where
// that fails, tests see the original, and so no fix is proven.
func alias(folder, name, target string) string {
	_ = os.MkdirAll(folder, 0o755)
	if root, err := os.OpenRoot(folder); err == nil {
		defer root.Close()
		link := strings.ReplaceAll(name, ".", "/")
		_ = root.MkdirAll(path.Dir(link), 0o755)
		_ = root.Symlink(target, link)
	}
	return folder
}

func inside(root, file string) bool {
	_, ok := paths.InTree(root, file)
	return ok && filepath.IsAbs(file)
}

// editablePlaces returns what an environment's installs add to the import path.
func editablePlaces(venv string) (places []place) {
	if venv == "" {
		return nil
	}
	sites := []string{filepath.Join(venv, "Lib", "site-packages")}
	versions, _ := os.ReadDir(filepath.Join(venv, "lib"))
	for _, v := range versions {
		sites = append(sites, filepath.Join(venv, "lib", v.Name(), "site-packages"))
	}
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, e := range entries {
			finder := strings.HasPrefix(e.Name(), "__editable__") && strings.HasSuffix(e.Name(), ".py")
			if ext := filepath.Ext(e.Name()); !finder && ext != ".pth" && ext != ".egg-link" {
				continue
			}
			data, _ := os.ReadFile(filepath.Join(site, e.Name()))
			if finder {
				for _, m := range finderEntry.FindAllStringSubmatch(string(data), -1) {
					p := place{strings.ReplaceAll(m[2]+m[3], `\\`, `\`), m[1]}
					if parent, ok := strings.CutSuffix(p.path, filepath.FromSlash("/"+strings.ReplaceAll(p.name, ".", "/"))); ok {
						p = place{path: parent}
					}
					places = append(places, p)
				}
				continue
			}
			for line := range strings.Lines(string(data)) {
				places = append(places, place{path: strings.TrimSpace(line)})
			}
		}
	}
	return places
}
