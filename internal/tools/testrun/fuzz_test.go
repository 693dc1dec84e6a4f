package testrun

import (
	"context"
	"slices"
	"strings"
	"testing"
)

// fuzzReader checks that whatever a runner prints, a pass needs a passing test, no other kind but skipped ones, and exit 0.
func fuzzReader(f *testing.F, seed string, read func(*job, string, *tally)) {
	f.Add(seed, 0)
	f.Add(seed[:len(seed)/2], 1)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, exit int) {
		var results tally
		read(&job{root: root, dir: root}, text, &results)
		status, reason := results.status(exit, text)
		tests := results.sorted()
		passed := slices.ContainsFunc(tests, func(test Test) bool { return test.Status == Passed })
		failed := slices.ContainsFunc(tests, func(test Test) bool { return test.Status != Passed && test.Status != Skipped })
		if status == Passed && (!passed || failed || exit != 0) || status == Failed && !failed || status != Passed && reason == "" {
			t.Errorf("%s (%s) from exit %d and %v", status, reason, exit, tests)
		}
	})
}

func feed(r reader, text string, results *tally) {
	out := transcript{reader: r}
	_, _ = out.Write([]byte(text))
	out.flush()
	ctx, cancel := context.WithCancel(context.Background())
	cancel() // so that no process starts
	r.finish(ctx, results, 0)
}

func FuzzGo(f *testing.F) {
	fuzzReader(f, `{"Action":"run","Package":"m","Test":"TestA/b"}
{"Action":"pass","Package":"m","Test":"TestA/b"}
{"Action":"pass","Package":"m"}`, func(j *job, text string, t *tally) { feed(&goReader{job: j}, text, t) })
}

func FuzzCargo(f *testing.F) {
	fuzzReader(f, `{"reason":"compiler-artifact","executable":"/t/a-0123456789abcdef","target":{"src_path":"/a.rs"}}
  Running a.rs (t/a-0123456789abcdef)
running 1 test
test a::b ... ok`, func(j *job, text string, t *tally) { feed(&cargoReader{job: j, sources: map[string]string{}}, text, t) })
}

func FuzzEvents(f *testing.F) {
	fuzzReader(f, `{"status":"started","file":"a.py","name":"t"}
{"status":"passed","file":"a.py","name":"t"}`, func(j *job, text string, t *tally) { eventReader{j}.read(strings.NewReader(text), t) })
}

func FuzzJest(f *testing.F) {
	fuzzReader(f, `{"testResults":[{"name":"a.js","status":"failed","assertionResults":[{"title":"t","status":"failed"}]}]}`,
		func(j *job, text string, t *tally) { (&jestReader{job: j}).read(text, t) })
}
