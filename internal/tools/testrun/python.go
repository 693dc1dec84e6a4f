package testrun

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

var pythonProgram = regexp.MustCompile(`^(?:python|pypy|py)[\d.]*$`)

// matchModule matches "python -m module", with plain options in between. Under -I or -E no reporter could be loaded.
func matchModule(program string, args []string, module string) int {
	i := slices.Index(args, "-m")
	if !pythonProgram.MatchString(program) || i < 0 || !startsWith(args[i+1:], module) {
		return 0
	}
	if slices.ContainsFunc(args[:i], func(arg string) bool { return arg == "-I" || arg == "-E" || strings.HasSuffix(arg, ".py") }) {
		return 0
	}
	return i + 3
}

func matchPytest(program string, args []string) int {
	if program == "pytest" || program == "py.test" || program == "pytest-3" {
		return 1
	}
	return matchModule(program, args, "pytest")
}

func matchUnittest(program string, args []string) int { return matchModule(program, args, "unittest") }

func preparePytest(_ context.Context, j *job) (reader, error) {
	j.insert("-p", "bugbot_pytest", "-o", "cache_dir="+filepath.Join(j.temp, "cache"), "--continue-on-collection-errors")
	// With the command's folder on the path, "pytest" imports what "python -m pytest" does.
	j.extend("PYTHONPATH", string(os.PathListSeparator), j.dir)
	return installPython(j, "bugbot_pytest.py")
}

func prepareUnittest(_ context.Context, j *job) (reader, error) {
	j.argv[j.call.at-1] = "bugbot_unittest"
	return installPython(j, "bugbot_unittest.py")
}

func installPython(j *job, reporter string) (reader, error) {
	j.extend("PYTHONPATH", string(os.PathListSeparator), j.temp)
	j.env = append(j.env, "PYTHONUNBUFFERED=1")
	return installReporter(j, "bugbot_events.py", reporter)
}

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"}
	pythonTestFile  = regexp.MustCompile(`^(?:test_.*|.*_test|tests?)\.py$`)
	pythonTest      = regexp.MustCompile(`(?m)^\s*(?:async )?def test|\b(?:unittest|pytest)\b`)
	pytestStyle     = regexp.MustCompile(`(?m)^(?:(?:async )?def test|class Test\w*(?:\(\))?:|(?:import|from) pytest\b)`)
)

func (t tree) pythonCommands() []Command {
	tests := map[string][]string{} // by project
	for _, file := range t.files {
		if pythonTestFile.MatchString(path.Base(file)) && pythonTest.MatchString(t.read(file)) {
			dir := cmp.Or(t.nearest(path.Dir(file), pythonManifests...), ".")
			tests[dir] = append(tests[dir], file)
		}
	}
	var cs []Command
	projects := slices.Sorted(maps.Keys(tests))
	for _, dir := range projects {
		python, own := t.python(dir)
		if !t.usesPytest(dir, tests[dir]) {
			for _, start := range t.discoveryStarts(dir, tests[dir]) {
				argv := []string{python, "-m", "unittest", "discover"}
				if start != "." {
					argv = append(argv, "-s", "./"+start)
				}
				cs = append(cs, Command{Argv: argv, Dir: dir})
			}
			continue
		}
		argv := []string{python, "-m", "pytest"}
		if _, err := exec.LookPath("pytest"); err == nil && !own {
			argv = []string{"pytest"}
		}
		for _, other := range projects {
			if slices.Contains(paths.Upwards(other)[1:], dir) {
				argv = append(argv, "--ignore="+inside(dir, other))
			}
		}
		cs = append(cs, Command{Argv: argv, Dir: dir})
	}
	return cs
}

// python returns the interpreter for a project, and whether it is that of a virtual environment in the tree.
func (t tree) python(dir string) (string, bool) {
	for up, d := range paths.Upwards(dir) {
		for _, program := range []string{".venv/bin/python", ".venv/Scripts/python.exe", "venv/bin/python", "venv/Scripts/python.exe"} {
			if _, err := os.Stat(filepath.Join(t.root, d, program)); err == nil {
				return strings.Repeat("../", up) + program, true
			}
		}
	}
	if _, err := exec.LookPath("python3"); err != nil {
		if _, err := exec.LookPath("python"); err == nil {
			return "python", false
		}
	}
	return "python3", false
}

// usesPytest reports whether a project asks for pytest or has tests that unittest would pass over.
func (t tree) usesPytest(dir string, tests []string) bool {
	return t.has[path.Join(dir, "pytest.ini")] ||
		slices.ContainsFunc(append([]string{"requirements.txt", "requirements-dev.txt"}, pythonManifests...), func(name string) bool {
			return strings.Contains(t.read(dir, name), "pytest")
		}) ||
		slices.ContainsFunc(tests, func(file string) bool {
			return !strings.HasPrefix(path.Base(file), "test") || t.nearest(path.Dir(file), "conftest.py") != "" || pytestStyle.MatchString(t.read(file))
		})
}

// discoveryStarts returns the folders from which unittest finds all the tests: it descends only into packages.
func (t tree) discoveryStarts(project string, tests []string) []string {
	starts := map[string]bool{}
	for _, file := range tests {
		dir := path.Dir(file)
		for dir != project && t.has[path.Join(dir, "__init__.py")] {
			dir = path.Dir(dir)
		}
		starts[inside(project, dir)] = true
	}
	return slices.Sorted(maps.Keys(starts))
}
