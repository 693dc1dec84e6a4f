package testrun

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

func matchCTest(program string, args []string) int {
	// In these modes ctest drives a whole build, and writes no report where it is asked to.
	if program != "ctest" || slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--build-and-test", "-S", "--script"}, arg)
	}) {
		return 0
	}
	return 1
}

func prepareCTest(_ context.Context, j *job) (reader, error) {
	r := &ctestReader{job: j, report: filepath.Join(j.temp, "report.xml")}
	j.appendFlags("--output-on-failure", "--output-junit", r.report)
	return r, nil
}

type ctestReader struct {
	job    *job
	report string
	empty  bool
}

func (r *ctestReader) line(text string) string {
	r.empty = r.empty || strings.HasPrefix(text, "No tests were found")
	return text + "\n"
}

func (r *ctestReader) finish(_ context.Context, t *tally, _ int) string {
	t.empty = r.empty
	if !r.empty && !paths.IsFile(r.report) {
		t.breakage("ctest wrote no report; it needs a configured build folder, and CMake 3.21 or later")
	}
	r.job.readReport(r.report, t)
	return ""
}
