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

func matchCargo(program string, args []string) int {
	switch {
	case program != "cargo":
		return 0
	case startsWith(args, "test"):
		return 2
	case len(args) > 1 && strings.HasPrefix(args[0], "+") && args[1] == "test":
		return 3
	}
	return 0
}

func prepareCargo(_ context.Context, j *job) (reader, error) {
	// A quiet run prints dots instead of names.
	args := slices.DeleteFunc(slices.Clone(j.call.args), func(arg string) bool { return arg == "-q" || arg == "--quiet" })
	j.argv = append(j.argv[:j.call.at], args...)
	j.insert(unlessGiven(args, "--no-fail-fast", "--message-format=json-render-diagnostics")...)
	j.env = append(j.env, "CARGO_TERM_QUIET=false")
	if j.strict {
		// On one thread a test is named before it runs, so a crash can be traced to it.
		j.env = append(j.env, "RUST_TEST_THREADS=1")
	}
	return &cargoReader{job: j, sources: map[string]string{}}, nil
}

// cargoReader reads cargo's build messages and the text that Rust's test harness prints.
type cargoReader struct {
	job     *job
	sources map[string]string // the top source file of each test program, by the program's name
	source  string            // of the program that is running
	listing bool              // between "running N tests" and the failures' own output
	pending string            // the test that has been named and has no result yet
	results tally
}

var (
	cargoProgram  = regexp.MustCompile(`^\s+(?:Running .*[/\\]([^/\\ )` + "`" + `]+-[0-9a-f]{16}(?:\.exe)?)|Doc-tests (\S+))`)
	cargoStart    = regexp.MustCompile(`^running \d+ tests?$`)
	cargoTest     = regexp.MustCompile(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\. ?(.*)$`)
	cargoOverflow = regexp.MustCompile(`^thread '(.+)' (?:\(\d+\) )?has overflowed its stack`)
)

func (r *cargoReader) line(text string) string {
	if strings.HasPrefix(text, `{"reason":`) {
		if program := gjson.Get(text, "executable").Str; program != "" {
			r.sources[filepath.Base(program)] = gjson.Get(text, "target.src_path").Str
		}
		return ""
	}
	if m := cargoProgram.FindStringSubmatch(text); m != nil {
		r.record(Failed)
		r.source, r.listing = r.sources[m[1]], false
		if r.source == "" {
			r.source = m[2]
		}
	} else if m := cargoTest.FindStringSubmatch(text); m != nil && r.listing {
		r.pending = m[1]
		r.result(m[2])
	} else if m := cargoOverflow.FindStringSubmatch(text); m != nil && r.listing && m[1] != "main" {
		r.pending = m[1]
	} else if r.listing {
		r.result(text)
	}
	switch {
	case cargoStart.MatchString(text):
		r.listing = true
	case text == "failures:", text == "successes:", strings.HasPrefix(text, "test result: "):
		r.listing, r.pending = false, ""
	case strings.HasPrefix(text, "error: could not compile"), strings.HasPrefix(text, "Couldn't compile the test."):
		r.results.breakage(text)
	}
	return text + "\n"
}

// result reads the word that follows a test's name, on its line or after the test's own output.
func (r *cargoReader) result(text string) {
	switch {
	case text == "ok":
		r.record(Passed)
	case text == "FAILED":
		r.record(Failed)
	case text == "ignored", strings.HasPrefix(text, "ignored, "):
		r.record(Skipped)
	}
}

func (r *cargoReader) record(s Status) {
	if r.pending == "" {
		return
	}
	test := Test{Name: r.source + "::" + r.pending, Status: s}
	if filepath.IsAbs(r.source) {
		test = r.job.test(r.source, r.pending, s)
		test.File = r.job.relative(r.job.moduleFile(r.source, r.pending))
	}
	r.results.add(test)
	r.pending = ""
}

// moduleFile follows a test's module path from the top source file for as long as modules have files of their own.
func (j *job) moduleFile(source, test string) string {
	dir := filepath.Dir(source)
	modules := strings.Split(test, "::")
	for _, module := range modules[:len(modules)-1] {
		dir = filepath.Join(dir, module)
		for _, file := range []string{dir + ".rs", filepath.Join(dir, "mod.rs")} {
			if _, err := os.Stat(j.onDisk(file)); err == nil {
				source = file
			}
		}
	}
	return source
}

func (r *cargoReader) finish(_ context.Context, t *tally, _ int) string {
	r.record(t.unfinished())
	t.tests, t.broken = r.results.tests, r.results.broken
	return ""
}
