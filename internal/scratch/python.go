package scratch

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/config"
)

// finderPath matches a path in the finder module that setuptools writes for an editable install.
var finderPath = regexp.MustCompile(`'((?:/|[A-Za-z]:\\\\)[^']+)'`)

// pythonEnv puts the copy ahead of the original on Python's import path. An editable
// install points at the original, where a fix made in the copy would never be seen.
func pythonEnv(root, dir string, files []string) []string {
	var projects []string
	for _, f := range files {
		if name := path.Base(f); name == "pyproject.toml" || name == "setup.py" || name == "setup.cfg" {
			projects = append(projects, filepath.Join(root, filepath.FromSlash(path.Dir(f))))
		}
	}
	entries := filepath.SplitList(os.Getenv("PYTHONPATH"))
	venvs := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, project := range append([]string{root}, projects...) {
		venvs = append(venvs, filepath.Join(project, ".venv"), filepath.Join(project, "venv"))
	}
	var installed []string
	for _, venv := range venvs {
		if venv != "" {
			installed = append(installed, slices.DeleteFunc(editablePaths(venv), func(p string) bool { return !inside(root, p) || inside(venv, p) })...)
		}
	}
	// With no install in sight there may yet be one in an environment that a tool keeps elsewhere.
	if len(installed) == 0 && slices.Contains(projects, root) {
		installed = []string{root}
		if src := filepath.Join(root, "src"); exists(src) {
			installed = []string{src}
		}
	}

	var mapped []string
	for _, entry := range append(entries, installed...) {
		if rel, ok := config.Inside(root, entry); ok && filepath.IsAbs(entry) {
			entry = filepath.Join(dir, filepath.FromSlash(rel))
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

func inside(root, file string) bool {
	_, ok := config.Inside(root, file)
	return ok && filepath.IsAbs(file)
}

// editablePaths returns the folders that an environment's installs add to the import path.
func editablePaths(venv string) (paths []string) {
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
				for _, m := range finderPath.FindAllStringSubmatch(string(data), -1) {
					paths = append(paths, filepath.Dir(strings.ReplaceAll(m[1], `\\`, `\`)))
				}
				continue
			}
			for line := range strings.Lines(string(data)) {
				paths = append(paths, strings.TrimSpace(line))
			}
		}
	}
	return paths
}
