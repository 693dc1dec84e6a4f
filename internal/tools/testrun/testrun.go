// Package testrun finds a project's test commands, runs them, and reads the results by test name.
//
// An exit code alone never shows that a test ran or that an assertion failed, so each known
// runner is made to report test by test, and the status of a run is worked out from that.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/redact"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const defaultTimeout = 5 * time.Minute

// A Command runs tests. No shell reads it.
type Command struct {
	Argv []string
	Dir  string // relative to the root, with forward slashes; "." or "" is the root
}

// String returns the command as a person would type it, with its folder unless that is the root.
func (c Command) String() string {
	if c.Dir == "" || c.Dir == "." {
		return proc.Join(c.Argv)
	}
	return proc.Join(c.Argv) + " (in " + c.Dir + ")"
}

// Status says how a run or a single test ended.
type Status string

// A run takes the first of TimedOut, Broken, Failed, NoTests and Passed that applies to any part of it.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"    // a test ran and failed or crashed
	Skipped  Status = "skipped"   // of a Test only
	Broken   Status = "broken"    // something could not be built, imported, set up or started, or failed outside any test
	NoTests  Status = "no-tests"  // nothing matched, or all was skipped
	TimedOut Status = "timed-out" // of a Test too: it was running at the time
)

// A Test is the result of one test.
type Test struct {
	// Name is unique in the tree and does not depend on which other tests ran:
	// "import/path.TestName/sub" for Go, and "path/of/file::name" otherwise.
	Name string
	// File is relative to the root, or "". For Go it is looked up only for a test
	// that neither passed nor was skipped, and for every test of a Strict run.
	File   string
	Status Status
}

// Result is what a run showed.
type Result struct {
	Status Status
	Runner string // "" when unknown; "junit" for an unknown command whose reports were read
	Tests  []Test // sorted by name; present whatever the Status
	Exit   int    // -1 when the command did not start or was stopped
	Output string // for people: bounded, without secrets, with the root written as "."
	Reason string // one line saying why, unless Status is Passed

	ExitOnly bool // it is Broken by its exit status alone, as under a coverage floor
}

// Options adjusts a run.
type Options struct {
	Timeout time.Duration // 0 means five minutes
	Env     []string      // added to the environment, from which keys and tokens are removed
	PassEnv []string      // the names of variables that are not removed
	Temp    string        // where the command may write its reports; "" for the system's temporary folder
	// Layers are set if the command sees root through an overlay. They are the folders that lie over
	// root, topmost first, and what it writes lands in the first.
	Layers []string
	// Strict is for proofs: no result comes from a cache, and an unknown runner that writes
	// no JUnit report must print a line starting with FAIL or PASS that agrees with its exit code.
	Strict bool
}

// A job is a command on its way to being run. A runner adds to argv and env.
type job struct {
	root   string // absolute, free of symbolic links, as is dir
	dir    string
	temp   string
	argv   []string
	env    []string
	layers []string
	strict bool
	call   call
}

// Run runs a command under root. Whatever goes wrong is in the Result; the error is that of ctx.
func Run(ctx context.Context, root string, c Command, o Options) (Result, error) {
	r, err := run(ctx, root, c, o)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil {
		r.Status, r.Exit, r.Reason = Broken, -1, err.Error()
	}
	r.Output, r.Reason = scrub(r.Output, root), firstLine(scrub(r.Reason, root))
	return r, nil
}

func run(ctx context.Context, root string, c Command, o Options) (Result, error) {
	j, err := newJob(root, c, o)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(j.temp) }()
	r := Result{Runner: j.call.runner.name}
	reader, err := j.call.runner.prepare(ctx, j)
	if err != nil {
		return r, fmt.Errorf("prepare the test run: %w", err)
	}

	out := &transcript{reader: reader}
	timeout := cmp.Or(o.Timeout, defaultTimeout)
	argv := append([]string{j.program()}, j.argv[1:]...)
	r.Exit, err = proc.Run(ctx, proc.Cmd{Argv: argv, Dir: j.dir, Env: j.env, Stdout: out, Stderr: out, Timeout: timeout})
	late := errors.Is(err, proc.ErrTimeout)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("%s is not installed", c.Argv[0])
	} else if err != nil && !late {
		r.Output = out.text.String()
		return r, err
	}

	t := &tally{}
	if late {
		r.Exit, t.late = -1, fmt.Sprintf("not finished after %s", timeout)
	}
	out.flush()
	out.text.add(reader.finish(ctx, t, r.Exit))
	r.Output = out.text.String()
	r.Tests = t.sorted()
	r.Runner = cmp.Or(r.Runner, t.runner)
	r.Status, r.Reason = t.status(r.Exit, r.Output)
	r.Output += failureList(r.Tests)
	ifZero, _ := t.status(0, "")
	r.ExitOnly = r.Status == Broken && ifZero == Passed
	return r, nil
}

func newJob(root string, c Command, o Options) (*job, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the test command is empty")
	}
	root = realPath(root)
	dir := realPath(filepath.Join(root, c.Dir))
	j := &job{root: root, dir: dir, argv: slices.Clone(c.Argv), strict: o.Strict, layers: o.Layers}
	if info, err := os.Stat(j.onDisk(dir)); err != nil || !info.IsDir() || filepath.IsAbs(c.Dir) || j.relative(dir) == "" {
		return nil, fmt.Errorf("the test command's folder %q is not a folder of the project", c.Dir)
	}
	j.env = slices.Concat(redact.Env(proc.Environ(), o.PassEnv...), []string{
		"PYTHONDONTWRITEBYTECODE=1", "npm_config_yes=false", "npm_config_update_notifier=false",
	}, o.Env)
	j.call = recognise(filepath.Dir(j.onDisk(filepath.Join(dir, "package.json"))), j.argv)
	var err error
	if j.temp, err = os.MkdirTemp(o.Temp, "bugbot-test-"); err != nil {
		return nil, fmt.Errorf("make a folder for the test results: %w", err)
	}
	return j, nil
}

// program returns what to start: a path is taken from the command's folder, and a
// JavaScript runner is looked for among the project's packages first.
func (j *job) program() string {
	name := j.argv[0]
	if strings.ContainsAny(name, `/\`) && !filepath.IsAbs(name) {
		return filepath.Join(j.dir, name)
	}
	for dir := j.dir; (name == "jest" || name == "vitest") && j.relative(dir) != ""; dir = filepath.Dir(dir) {
		if path, err := exec.LookPath(filepath.Join(dir, "node_modules", ".bin", name)); err == nil {
			return path
		}
		if dir == j.root {
			break
		}
	}
	return name
}

// relative turns a path that a runner printed into one relative to the root, or "" when it lies outside.
func (j *job) relative(path string) string {
	if path == "" {
		return ""
	}
	rel, _ := paths.Inside(j.root, paths.From(j.dir, path))
	return rel
}

// onDisk returns where this process finds the file that the command sees at an absolute path.
func (j *job) onDisk(path string) string { return paths.Through(j.root, j.layers, path) }

// test names a test by its file.
func (j *job) test(path, name string, s Status) Test {
	file := j.relative(path)
	return Test{Name: cmp.Or(file, filepath.Base(path)) + "::" + name, File: file, Status: s}
}

// extend adds to a variable that holds a list.
func (j *job) extend(name, separator, value string) {
	for _, entry := range slices.Backward(j.env) {
		if old, ok := strings.CutPrefix(entry, name+"="); ok {
			if old != "" {
				value = old + separator + value
			}
			break
		}
	}
	j.env = append(j.env, name+"="+value)
}

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return paths.Resolve(path)
}
