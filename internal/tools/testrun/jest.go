package testrun

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// matchPackage matches a JavaScript program started by name, or by path as node's script.
func matchPackage(program string, args []string, name string) int {
	if program == name {
		return 1
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); program == "node" && i >= 0 &&
		programName(args[i]) == name && strings.Contains(args[i], "node_modules") {
		return i + 2
	}
	return 0
}

func matchJest(program string, args []string) int {
	if program == "react-scripts" && startsWith(args, "test") {
		return 2
	}
	return matchPackage(program, args, "jest")
}

func matchVitest(program string, args []string) int { return matchPackage(program, args, "vitest") }

func prepareJest(_ context.Context, j *job) (reader, error) {
	r := &jestReader{job: j, report: filepath.Join(j.temp, "report.json")}
	j.appendFlags(unlessGiven(j.call.args, "--coverageDirectory="+filepath.Join(j.temp, "coverage"),
		"--ci", "--json", "--outputFile="+r.report, "--watch=false", "--watchAll=false")...)
	return r, nil
}

func prepareVitest(_ context.Context, j *job) (reader, error) {
	r := &jestReader{job: j, report: filepath.Join(j.temp, "report.json")}
	j.appendFlags(append(unlessGiven(j.call.args, "--run", "--no-cache", "--reporter=default"), "--reporter=json", "--outputFile.json="+r.report)...)
	j.env = append(j.env, "CI=true") // or it writes the snapshots that it misses
	// vitest 5 caches modules in node_modules despite --no-cache, and older versions refuse the flags against that.
	// The path is for a project whose settings ask for the cache.
	j.env = append(j.env, "VITEST_FS_MODULE_CACHE=false", "VITEST_FS_MODULE_CACHE_PATH="+filepath.Join(j.temp, "modules"))
	return r, nil
}

// unlessGiven drops the flags that args has already: a second use would turn the value into a list.
func unlessGiven(args []string, flags ...string) []string {
	return slices.DeleteFunc(flags, func(flag string) bool {
		name, value, _ := strings.Cut(flag, "=")
		return value != "false" && countFlag(args, name) > 0
	})
}

// jestReader reads the JSON report of jest, which vitest writes too.
type jestReader struct {
	job    *job
	report string
	empty  bool
}

var (
	noTestFiles = regexp.MustCompile(`^No (?:tests|test files) found`)
	emptyFile   = regexp.MustCompile(`must contain at least one test|No test (?:suite )?found in`)
	notLoaded   = regexp.MustCompile(`^\s*(?:\w*Error: )?(?:Cannot find (?:module|package) |Failed to (?:load url|resolve import) )`)
)

func (r *jestReader) line(text string) string {
	r.empty = r.empty || noTestFiles.MatchString(text)
	if strings.HasPrefix(text, "Test results written to") || strings.HasPrefix(text, "JSON report written to") {
		return ""
	}
	return text + "\n"
}

func (r *jestReader) finish(_ context.Context, t *tally, _ int) string {
	t.empty = r.empty
	if data, err := os.ReadFile(r.report); err == nil {
		r.read(string(data), t)
	}
	return ""
}

func (r *jestReader) read(report string, t *tally) {
	if !gjson.Valid(report) {
		t.breakage("the runner's report is damaged")
		return
	}
	for _, file := range gjson.Get(report, "testResults").Array() {
		path, explained := file.Get("name").Str, false
		for _, result := range file.Get("assertionResults").Array() {
			var titles []string
			for _, title := range result.Get("[ancestorTitles,title].@flatten").Array() {
				if title.Str != "" {
					titles = append(titles, title.Str)
				}
			}
			test := r.job.test(path, strings.Join(titles, " > "), Skipped)
			switch message := result.Get("failureMessages.0").Str; {
			case result.Get("status").Str == "passed":
				test.Status = Passed
			case notLoaded.MatchString(message):
				test.Status = Broken
				t.breakage(test.Name + ": " + message)
			case result.Get("status").Str == "failed":
				test.Status, explained = Failed, true
			}
			t.add(test)
		}
		if message := colour.ReplaceAllString(file.Get("message").Str, ""); !explained && emptyFile.MatchString(message) {
			t.empty = true
		} else if !explained && file.Get("status").Str == "failed" {
			t.breakage(path + ": " + strings.TrimSpace(strings.Replace(message, "● Test suite failed to run", "", 1)))
		}
	}
}
