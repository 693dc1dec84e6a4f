package testrun

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bugbot/bugbot/internal/tools/goenv"
)

const (
	listTimeout = 2 * time.Minute
	// looseFiles is what the go command calls a package that was named by its files.
	looseFiles = "command-line-arguments"
)

func matchGo(program string, args []string) int {
	// -C must come before every other flag.
	switch {
	case program != "go":
		return 0
	case len(args) > 2 && (startsWith(args, "test", "-C") || args[0] == "-C" && args[2] == "test"):
		return 4
	case startsWith(args, "test"):
		return 2
	}
	return 0
}

func prepareGo(ctx context.Context, j *job) (reader, error) {
	dir := j.dir
	if i := slices.Index(j.argv[:j.call.at], "-C"); i >= 0 {
		dir = filepath.Join(dir, j.argv[i+1])
	}
	module := goenv.Open(ctx, dir, j.env)
	j.env = module.Env
	if j.strict {
		j.insert("-count=1")
	}
	j.insert("-json")
	return &goReader{job: j, module: module}, nil
}

// goReader reads the events of go test -json. People are shown what go test prints without -v.
type goReader struct {
	job      *job
	module   goenv.Module
	packages map[string]*goPackage
	built    string // the first line of a build error
	empty    bool
}

type goPackage struct {
	results   tally               // by name within the package
	running   map[string]*excerpt // with their output so far
	paused    map[string]bool
	end       string // the package's last action
	unbuilt   bool
	timedOut  bool
	unmatched bool
}

func (r *goReader) line(text string) string {
	if !strings.HasPrefix(text, `{"`) || !gjson.Valid(text) {
		r.empty = r.empty || text == "no packages to test"
		return text + "\n"
	}
	event := gjson.Parse(text)
	action, name, output := event.Get("Action").Str, event.Get("Test").Str, event.Get("Output").Str
	if action == "build-output" && r.built == "" && !strings.HasPrefix(output, "#") {
		r.built = output
	}
	path := event.Get("Package").Str
	if path == "" {
		return output
	}
	if r.packages == nil {
		r.packages = map[string]*goPackage{}
	}
	p := r.packages[path]
	if p == nil {
		p = &goPackage{running: map[string]*excerpt{}, paused: map[string]bool{}}
		r.packages[path] = p
	}
	p.timedOut = p.timedOut || strings.HasPrefix(output, "panic: test timed out after ")
	if name != "" {
		return p.testEvent(action, name, output)
	}
	p.unmatched = p.unmatched || strings.HasPrefix(output, "testing: warning: no tests to run")
	p.unbuilt = p.unbuilt || event.Get("FailedBuild").Exists() || strings.HasSuffix(output, " [build failed]\n") || strings.HasSuffix(output, " [setup failed]\n")
	if action == "pass" || action == "fail" || action == "skip" {
		p.end = action
	}
	if output == "PASS\n" {
		return ""
	}
	return output
}

func (p *goPackage) testEvent(action, name, output string) string {
	held := p.running[name]
	switch action {
	case "run":
		p.running[name] = &excerpt{}
	case "pause", "cont":
		p.paused[name] = action == "pause"
	case "output":
		if held == nil {
			return output
		}
		if !strings.HasPrefix(output, "=== ") {
			held.add(output)
		}
	case "pass", "fail", "skip":
		delete(p.running, name)
		p.results.add(Test{Name: name, Status: map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}[action]})
		if held != nil && action != "pass" {
			return held.String()
		}
	}
	return ""
}

func (r *goReader) finish(ctx context.Context, t *tally, _ int) string {
	var held strings.Builder
	t.empty = r.empty
	paths := slices.Sorted(maps.Keys(r.packages))
	for _, path := range paths {
		if p := r.packages[path]; p.timedOut && p.end != "pass" {
			t.late = cmp.Or(t.late, "the tests of "+path+" ran into go test's own time limit")
		}
	}
	for _, path := range paths {
		p := r.packages[path]
		for _, name := range slices.Sorted(maps.Keys(p.running)) {
			held.WriteString(p.running[name].String())
			if !p.paused[name] && p.end != "pass" { // benchmarks start and never report an end
				p.results.add(Test{Name: name, Status: t.unfinished()})
			}
		}
		tests := p.settled()
		failed := slices.ContainsFunc(tests, func(test Test) bool { return test.Status != Passed && test.Status != Skipped })
		if p.unbuilt {
			t.breakage(path + " does not build: " + r.built)
		} else if p.end == "fail" && !failed {
			t.breakage(path + " failed outside any test")
		}
		var files map[string]string
		if len(tests) > 0 && (failed || r.job.strict || path == looseFiles) {
			path, files = r.locate(ctx, path)
		}
		for _, test := range tests {
			function, _, _ := strings.Cut(test.Name, "/")
			t.add(Test{Name: path + "." + test.Name, File: files[function], Status: test.Status})
		}
	}
	return held.String()
}

// settled returns the package's results without the passes that show nothing:
// those of a test whose subtests were all skipped, or of which none matched.
func (p *goPackage) settled() []Test {
	tests := p.results.sorted()
	ranBelow := map[string]bool{}
	for i, test := range slices.Backward(tests) { // subtests sort after their parent
		if ran, isParent := ranBelow[test.Name]; test.Status == Passed && (isParent && !ran || p.unmatched) {
			tests[i].Status = Skipped
		}
		if end := strings.LastIndex(test.Name, "/"); end >= 0 {
			for parent := test.Name[:end]; parent != ""; parent = parent[:max(strings.LastIndex(parent, "/"), 0)] {
				ranBelow[parent] = ranBelow[parent] || tests[i].Status != Skipped
			}
		}
	}
	return tests
}

var goTestFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)[\pL\pN_]*)\s*\(`)

// locate returns a package's import path and the file of each of its test functions.
func (r *goReader) locate(ctx context.Context, path string) (string, map[string]string) {
	args := r.job.call.args
	pattern := path
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, ".go") }); i >= 0 && path == looseFiles {
		pattern = goenv.Patterns([]string{filepath.Dir(args[i])})[0]
	}
	found, err := r.module.List(ctx, listTimeout, "ImportPath,Dir,TestGoFiles,XTestGoFiles,IgnoredGoFiles", "-e", "-find", "--", pattern)
	if err != nil || len(found) != 1 || found[0].Get("Dir").Str == "" {
		return path, nil
	}
	pkg, files := found[0], map[string]string{}
	for _, name := range pkg.Get("[IgnoredGoFiles,TestGoFiles,XTestGoFiles].@flatten").Array() {
		file := filepath.Join(pkg.Get("Dir").Str, name.Str)
		text, _ := os.ReadFile(r.job.onDisk(file))
		for _, m := range goTestFunction.FindAllSubmatch(text, -1) {
			files[string(m[1])] = r.job.relative(file)
		}
	}
	return pkg.Get("ImportPath").Str, files
}
