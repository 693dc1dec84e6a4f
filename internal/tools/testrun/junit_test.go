package testrun

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

func TestJUnitReports(t *testing.T) {
	suite := func(cases string) string { return `<testsuite name="S">` + cases + `</testsuite>` }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + suite(`<testcase name="é"/>`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		report, want string
		status       Status
	}{
		{wide, "S::é=passed", Passed},
		{"\uFEFF" + suite(`<testcase name="é"/>`), "S::é=passed", Passed},
		{`<?xml version="1.1" encoding="ISO-8859-1"?>` + suite("<testcase name='\xe9'/>"), "S::é=passed", Passed},
		{"<testsuites><testsuite>" + suite("<testcase name='a'><failure>\x1b&#27;&#x0;</failure></testcase>") + "</testsuite></testsuites>", "S::a=failed", Failed},
		{suite(`<testcase name="a"><error type="java.lang.NullPointerException"/><rerunError/></testcase>`), "S::a=failed", Failed},
		{suite(`<testcase name="a"><error type="java.lang.NoClassDefFoundError"/></testcase>`), "S::a=broken", Broken},
		{suite(`<testcase name="a"><flakyFailure/></testcase>`), "S::a=failed", Failed},
		{suite(`<testcase name="a"><failure/></testcase><testcase name="a"/>`), "S::a=failed", Failed},
		{suite(`<testcase name="a"><skipped/></testcase>`), "S::a=skipped", NoTests},
		{suite(`<error/><testcase name="a"/>`), "S=broken, S::a=passed", Broken},
		{`<testsuite><testcase name="a"/>`, "", Broken},
		{`<coverage><testcase name="a"/></coverage>`, "", NoTests},
	} {
		root := t.TempDir()
		file := filepath.Join(root, "r.xml")
		if err := os.WriteFile(file, []byte(c.report), 0o600); err != nil {
			t.Fatal(err)
		}
		var results tally
		(&job{root: root, dir: root, strict: true}).readReport(file, &results)
		if status, _ := results.status(0, ""); status != c.status || describe(results.sorted()) != c.want {
			t.Errorf("%q: got %s [%s]", c.report, status, describe(results.sorted()))
		}
	}
}

const reportFiles = `
-- a.sh --
-- pass --
<testsuite><testcase name="a" file="a.sh"/></testsuite>
-- fail --
<testsuite><testcase name="a" file="a.sh"><failure/></testcase></testsuite>
-- junit.xml --
<testsuite><testcase name="stale"/></testsuite>
-- reports/keep --
`

func TestUnknownCommandWithReports(t *testing.T) {
	testenv.Need(t, "sh")
	t.Parallel()
	root := unpack(t, reportFiles)
	play(t, root, "junit", []scenario{
		{"sh -c 'cat pass >reports/a.xml'", Passed, "a.sh::a=passed", ""},
		{"sh -c 'cat fail >odd.xml'", Failed, "a.sh::a=failed", "Failing tests: a.sh::a"},
	}, "reports/", "odd.xml")
	play(t, root, "", []scenario{
		{"sh -c true junit.xml", NoTests, "", ""},
		{"sh -c 'echo PASS'", Passed, "", ""},
		{"sh -c 'cat pass >reports/b.xml; exit 1'", Broken, "", ""},
		{"sh -c 'cat pass >reports/c.xml; echo FAIL; exit 1'", Failed, "", ""},
		{`sh -c 'cat pass >reports/d.xml; echo "> Task :test FROM-CACHE"'`, NoTests, "", ""},
	}, "reports/")
}

func TestReportsAreReadFromTheTopLayer(t *testing.T) {
	testenv.Need(t, "sh")
	root, layer := unpack(t, reportFiles), t.TempDir()
	r := mustRun(t, root, `sh -c 'cat fail >"$TOP/junit.xml"'`, Options{Layers: []string{layer}, Env: []string{"TOP=" + layer}})
	if describe(r.Tests) != "a.sh::a=failed" {
		t.Errorf("got %+v", r)
	}
}

func TestPHPUnit(t *testing.T) {
	if _, err := exec.LookPath("phpunit"); err != nil {
		t.Skip("phpunit is not installed")
	}
	t.Parallel()
	play(t, unpack(t, `
-- SumTest.php --
<?php class SumTest extends PHPUnit\Framework\TestCase { function testAdds() { $this->assertSame(1, 2); } }
`), "junit", []scenario{{"phpunit --do-not-cache-result --log-junit out SumTest.php", Failed, "SumTest.php::SumTest::testAdds=failed", ""}}, "out")
}

func TestCTest(t *testing.T) {
	testenv.Need(t, "cmake", "ctest", "make")
	t.Parallel()
	root := unpack(t, `
-- CMakeLists.txt --
cmake_minimum_required(VERSION 3.21)
project(x NONE)
enable_testing()
add_test(NAME ok COMMAND true)
add_test(NAME bad COMMAND false)
add_test(NAME unbuilt COMMAND no-such-program)
add_test(NAME off COMMAND true)
add_test(NAME skip COMMAND false)
set_tests_properties(off PROPERTIES DISABLED ON)
set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 1)
`)
	mustRun(t, root, "cmake -B build", Options{})
	for pattern, want := range map[string]string{
		"ok": "passed ok=passed", "ok|bad": "failed bad=failed, ok=passed", "unbuilt": "broken unbuilt=broken",
		"off|skip": "no-tests off=skipped, skip=skipped", "absent": "no-tests ",
	} {
		r := mustRun(t, root, "ctest --test-dir build -R '"+pattern+"'", Options{Strict: true})
		if got := string(r.Status) + " " + describe(r.Tests); got != want {
			t.Errorf("%s: got %s: %s", pattern, got, r.Output)
		}
	}
}
