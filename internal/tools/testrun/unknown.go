package testrun

import (
	"context"
	"regexp"
	"strings"
)

var unknown = runner{prepare: func(_ context.Context, j *job) (reader, error) {
	return &unknownReader{plain: plainReader{strict: j.strict}, reports: watchReports(j, j.dir)}, nil
}}

// unknownReader reads the JUnit reports of any command, and without them its exit status.
type unknownReader struct {
	plain    plainReader
	reports  *reportWatch
	replayed bool
}

// cacheHit matches how Gradle, Turborepo and Nx say that they restored a task's files instead of running it.
var cacheHit = regexp.MustCompile(`^> Task \S*[tT]est FROM-CACHE|test: cache hit|:test +\[(?:local|remote) cache\]`)

func (r *unknownReader) line(text string) string {
	r.replayed = r.replayed || r.plain.strict && cacheHit.MatchString(text)
	return r.plain.line(text)
}

func (r *unknownReader) finish(ctx context.Context, t *tally, exit int) string {
	var reported tally
	r.reports.read(&reported)
	// A command may run more than its reports cover, so they count only if they explain any sign of failure.
	failing := exit != 0 || r.plain.strict && r.plain.sawFail
	if r.replayed || reported.broken == "" && (len(reported.tests) == 0 || failing && !reported.hasFailure()) {
		return r.plain.finish(ctx, t, exit)
	}
	t.tests, t.broken, t.runner = reported.tests, reported.broken, "junit"
	return ""
}

// plainReader reads a runner that names no tests.
type plainReader struct {
	strict, sawFail, sawPass bool
	lacks                    string // the line that says what could not be found
}

// missing matches how shells, Python and Node say that a program or a package is not installed.
var missing = regexp.MustCompile(`^\S+: (?:line )?\d+: [^\s/]+: (?:command )?not found$|^ModuleNotFoundError: |^Error.*: Cannot find (?:module|package) '[^./]`)

func (r *plainReader) line(text string) string {
	r.sawFail = r.sawFail || strings.HasPrefix(text, "FAIL")
	r.sawPass = r.sawPass || strings.HasPrefix(text, "PASS")
	if r.strict && r.lacks == "" && missing.MatchString(text) {
		r.lacks = text
	}
	return text + "\n"
}

func (r *plainReader) finish(_ context.Context, t *tally, exit int) string {
	const cannotExecute, notFound = 126, 127 // from a shell that the command started
	switch {
	case (exit == cannotExecute || exit == notFound) && !r.sawFail:
		t.breakage("a program that the test command needs is not installed or cannot start")
	case exit != 0 && r.lacks != "":
		t.breakage(r.lacks)
	case exit != 0 && r.strict && !r.sawFail:
		t.breakage("the command failed without printing a line that starts with FAIL")
	case exit != 0:
		t.unnamed = Failed
	case r.strict && r.sawFail:
		t.breakage("the command printed FAIL but exited with status 0")
	case !r.strict || r.sawPass:
		t.unnamed = Passed
	}
	return ""
}
