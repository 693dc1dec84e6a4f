package testrun

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
)

const (
	maxReport = 256 << 20
	// clockSlack allows for file systems that keep times coarsely.
	clockSlack = 2 * time.Second
)

var (
	usualReport = regexp.MustCompile(`(?i)(?:^|/)(?:TEST-[^/]*|[^/]*(?:junit|phpunit|rspec|report|results?)[^/]*|(?:[^/]*[-_.])?(?:reports?|results|junit)/.*)\.xml$`)
	namedReport = regexp.MustCompile(`[^\s=:"'<>;]+\.xml\b`)
	// noReports are folders whose reports, if any, are data for tests or copies of it.
	noReports = []string{
		".git", ".gradle", ".venv", "venv", "node_modules", "vendor", "testdata", "fixtures", "__fixtures__", "resources", "classes", "test-classes",
	}
)

// A reportWatch finds the JUnit reports that a command writes, by looking before and after.
type reportWatch struct {
	job    *job
	dir    string
	start  time.Time
	before map[string]fs.FileInfo
}

func watchReports(j *job, dir string) *reportWatch {
	w := &reportWatch{job: j, dir: dir, start: time.Now()}
	w.before = w.look()
	return w
}

// look returns the files that may be reports, by the paths at which the command sees them.
func (w *reportWatch) look() map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	note := func(file string) {
		if info, err := os.Stat(w.job.onDisk(file)); err == nil && info.Mode().IsRegular() {
			found[file] = info
		}
	}
	walk := func(dir string, all bool) {
		disk := dir
		if rel := w.job.relative(dir); rel != "" && len(w.job.layers) > 0 {
			disk = filepath.Join(w.job.layers[0], rel)
		}
		_ = fs.WalkDir(os.DirFS(disk), ".", func(name string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() && slices.Contains(noReports, d.Name()) {
				return fs.SkipDir
			}
			if strings.HasSuffix(name, ".xml") && (all || usualReport.MatchString(name)) {
				note(filepath.Join(dir, name))
			}
			return nil
		})
	}
	walk(w.dir, false)
	for _, arg := range w.job.argv[1:] {
		value := arg[strings.IndexByte(arg, '=')+1:]
		for _, name := range namedReport.FindAllString(arg, -1) {
			note(paths.From(w.job.dir, name))
		}
		file := paths.From(w.job.dir, value)
		note(file)
		if w.job.relative(file) != "" && !paths.Under(w.job.relative(w.job.dir), w.job.relative(file)) {
			walk(file, true)
		}
	}
	return found
}

// read enters the reports that are new since the watch began.
func (w *reportWatch) read(t *tally) {
	after := w.look()
	for _, file := range slices.Sorted(maps.Keys(after)) {
		now, old := after[file], w.before[file]
		same := old != nil && old.ModTime().Equal(now.ModTime()) && old.Size() == now.Size()
		// An overlay's copy of an old file is new to the layer, and keeps its time.
		if !same && now.ModTime().After(w.start.Add(-clockSlack)) {
			w.job.readReport(file, t)
		}
	}
}

// readReport enters the tests of a file, if it is a JUnit report.
func (j *job) readReport(file string, t *tally) {
	if info, err := os.Stat(j.onDisk(file)); err == nil && info.Size() > maxReport {
		if strings.HasSuffix(file, ".xml") {
			t.breakage("the report " + file + " is too large to read")
		}
		return
	}
	data, _ := os.ReadFile(j.onDisk(file))
	suite, err := parseJUnit(data)
	if err != nil {
		t.breakage("the report " + file + " is damaged: " + err.Error())
		return
	} else if suite == nil {
		return
	}
	module := j.reportModule(file)
	sources := map[[2]string]string{}
	suite.each(func(c junitCase) {
		key := [2]string{c.File, c.Class}
		if _, ok := sources[key]; !ok {
			sources[key] = j.caseFile(module, c)
		}
		test := Test{File: sources[key]}
		class := c.Class
		if class == c.Name {
			class = ""
		}
		if stem := strings.TrimSuffix(path.Base(test.File), path.Ext(test.File)); test.File != "" {
			// The file says the package already.
			class = class[strings.LastIndex(class, "."+stem)+1:]
		}
		place := cmp.Or(test.File, module)
		test.Name = strings.Join(slices.DeleteFunc([]string{place, class, c.Name}, func(part string) bool { return part == "" || part == "." }), "::")
		var reason string
		if test.Status, reason = c.result(j.strict); test.Status == Broken {
			t.breakage(test.Name + ": " + reason)
		}
		t.add(test)
	})
}

var buildOutput = regexp.MustCompile(`^(?:(.*)/)?(?:target|build)/`)

// reportModule returns the folder of the module that a report is about, relative to the root.
func (j *job) reportModule(report string) string {
	if m := buildOutput.FindStringSubmatch(j.relative(report)); m != nil {
		return cmp.Or(m[1], ".")
	}
	return j.relative(j.dir)
}

var javaClass = regexp.MustCompile(`^[\pL\pN_.]+`)

// caseFile returns the source file of a case, relative to the root, or "".
func (j *job) caseFile(module string, c junitCase) string {
	dir := filepath.Join(j.root, module)
	if c.File != "" {
		for _, from := range []string{j.dir, dir, j.root} {
			if file := paths.From(from, c.File); paths.IsFile(j.onDisk(file)) {
				return j.relative(file)
			}
		}
	}
	class := strings.ReplaceAll(javaClass.FindString(c.Class), ".", "/")
	for _, disk := range append(slices.Clone(j.layers), j.root) {
		for _, file := range paths.Glob(filepath.Join(disk, module), "src/*[tT]est*/*/"+class+".*") {
			if rel, ok := paths.Inside(disk, file); ok && slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, path.Ext(rel)) {
				return rel
			}
		}
	}
	return ""
}
