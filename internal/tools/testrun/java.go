package testrun

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
)

func matchMaven(program string, _ []string) int {
	if program == "mvn" || program == "mvnw" {
		return 1
	}
	return 0
}

func matchGradle(program string, _ []string) int {
	if program == "gradle" || program == "gradlew" {
		return 1
	}
	return 0
}

func prepareMaven(_ context.Context, j *job) (reader, error) {
	j.insert("--batch-mode", "--fail-at-end", "-Dmaven.build.cache.enabled=false")
	return &javaReader{reports: watchReports(j, j.root)}, nil
}

// gradleScript makes every test task run. One that is up to date writes no report, and one from the cache restores an old one.
const gradleScript = `allprojects {
	tasks.withType(org.gradle.api.tasks.testing.AbstractTestTask) {
		outputs.upToDateWhen { false }
		outputs.cacheIf { false }
		testLogging.exceptionFormat = 'full'
	}
}
`

func prepareGradle(_ context.Context, j *job) (reader, error) {
	script := filepath.Join(j.temp, "bugbot.gradle")
	args := slices.DeleteFunc(slices.Clone(j.call.args), func(arg string) bool { return arg == "--daemon" })
	j.argv = append(j.argv[:j.call.at], args...)
	j.insert(unlessGiven(args, "--no-daemon", "--continue", "--console=plain")...)
	// Kotlin's compiler has a daemon of its own.
	j.insert("--init-script", script, "-Pkotlin.compiler.execution.strategy=in-process")
	return &javaReader{reports: watchReports(j, j.root)}, os.WriteFile(script, []byte(gradleScript), 0o600)
}

// javaReader reads the reports of Maven or Gradle, and their output for what no report tells.
type javaReader struct {
	reports      *reportWatch
	broken       string
	failedStep   string
	empty, floor bool
}

var (
	javaBroken = regexp.MustCompile(`^\[ERROR\] .*(?:Compilation failure|\.(?:java|kt):\[\d+|Could not resolve dependencies|The forked VM terminated|There was a timeout)` +
		`|^Execution failed for task '\S*:compile|^> Process 'Gradle Test Executor \d+' finished with non-zero`)
	javaStep    = regexp.MustCompile(`^(?:\[ERROR\] Failed to execute goal|Execution failed for task) `)
	javaNoTests = regexp.MustCompile(`^\[ERROR\] .*No tests (?:were executed|matching pattern)|^> No tests found for given includes`)
)

func (r *javaReader) line(text string) string {
	r.empty = r.empty || javaNoTests.MatchString(text)
	switch {
	case javaBroken.MatchString(text):
		r.broken = cmp.Or(r.broken, text)
	case javaStep.MatchString(text) && strings.Contains(text, "jacoco"):
		r.floor = true
	case javaStep.MatchString(text):
		r.failedStep = cmp.Or(r.failedStep, text)
	}
	return text + "\n"
}

func (r *javaReader) finish(_ context.Context, t *tally, exit int) string {
	t.broken, t.empty = r.broken, r.empty
	r.reports.read(t)
	// A failed step keeps later modules from being tested, so it is more than an exit status.
	if len(t.tests) > 0 && !t.hasFailure() && (r.failedStep != "" || exit != 0 && !r.floor) {
		t.breakage(cmp.Or(r.failedStep, "the build failed, though no test did"))
	}
	return ""
}

var (
	gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}
	gradleBuilds   = []string{"build.gradle", "build.gradle.kts"}
	javaTestFolder = regexp.MustCompile(`(?:^|/)(?:src/\w*[tT]est\w*|tests?)/`)
	javaExtensions = []string{".java", ".kt", ".groovy", ".scala"}
	mavenModule    = regexp.MustCompile(`<(?:module|subproject)>\s*([^<]*?)(?:/[^/<]*\.xml)?\s*</`)
	xmlComment     = regexp.MustCompile(`(?s)<!--.*?-->`)
)

// javaCommands returns a command for the top of each Maven or Gradle build that has tests.
func (t tree) javaCommands() []Command {
	tested, modules := map[string]bool{}, map[string]bool{}
	for _, file := range t.files {
		if slices.Contains(javaExtensions, path.Ext(file)) && javaTestFolder.MatchString(file) {
			for _, dir := range paths.Upwards(path.Dir(file)) {
				tested[dir] = true
			}
		}
	}
	poms := t.holding("pom.xml")
	for _, dir := range poms {
		for _, m := range mavenModule.FindAllStringSubmatch(xmlComment.ReplaceAllString(t.read(dir, "pom.xml"), ""), -1) {
			modules[path.Join(dir, m[1])] = true
			tested[dir] = tested[dir] || tested[path.Join(dir, m[1])]
		}
	}
	var cs []Command
	for _, dir := range slices.Sorted(maps.Keys(tested)) {
		switch {
		case !tested[dir] || modules[dir]:
		case t.has[path.Join(dir, "pom.xml")]:
			cs = append(cs, Command{Argv: []string{t.wrapper(dir, "mvn", ".cmd"), "test"}, Dir: dir})
		case path.Base(dir) == "buildSrc":
		case cmp.Or(t.nearest(dir, gradleSettings...), t.nearest(dir, gradleBuilds...)) == dir:
			cs = append(cs, Command{Argv: []string{t.wrapper(dir, "gradle", ".bat"), "test"}, Dir: dir})
		}
	}
	return cs
}

// wrapper returns the script that pins a project's version of a program, or else the program.
func (t tree) wrapper(dir, program, windowsSuffix string) string {
	name := program + "w"
	if runtime.GOOS == "windows" {
		name += windowsSuffix
	}
	if t.has[path.Join(dir, name)] {
		return "./" + name
	}
	return program
}
