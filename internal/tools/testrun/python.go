package testrun

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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
