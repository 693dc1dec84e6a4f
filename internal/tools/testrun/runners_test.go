package testrun

import (
	"slices"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const pythonProject = `
-- calc.py --
-- tests/test_a.py --
import os, unittest
import calc
class A(unittest.TestCase):
    def test_pass(self): pass
    def test_fail(self): self.assertEqual(1, 2, "wrong sum")
    def test_raise(self): {}["key"]
    def test_skip(self): self.skipTest("later")
    def test_import(self): import no_such_module
    def test_crash(self): os._exit(0)
-- tests/test_b.py --
import unittest
class B(unittest.TestCase):
    def test_sub(self):
        for i in (0, 1):
            with self.subTest(i=i): self.assertTrue(i)
def test_fixture(no_such_fixture): pass
-- tests/test_bad.py --
import no_such_module
`

func TestPytest(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "pytest")
	t.Parallel()
	const a = "tests/test_a.py::A::"
	play(t, unpack(t, pythonProject), "pytest", []scenario{
		{"pytest -q " + a + "test_pass", Passed, a + "test_pass=passed", "1 passed"},
		{"pytest tests/test_a.py -k 'fail or raise'", Failed, a + "test_fail=failed, " + a + "test_raise=failed", "wrong sum"},
		{"pytest " + a + "test_crash", Failed, a + "test_crash=failed", ""},
		{"pytest " + a + "test_skip", NoTests, a + "test_skip=skipped", ""},
		{"pytest " + a + "test_absent", NoTests, "", ""},
		{"pytest " + a + "test_import", Broken, a + "test_import=broken", "no_such_module"},
		{"pytest -k test_pass", Broken, a + "test_pass=passed", "tests/test_bad.py: ModuleNotFoundError"},
		{"cd tests; pytest test_b.py::test_fixture", Broken, "tests/test_b.py::test_fixture=broken", ""},
		{"pytest --no-such-flag", Broken, "", "unrecognized"},
	})
}

func TestUnittest(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "python3")
	t.Parallel()
	const a, run = "tests/test_a.py::A::", "python3 -m unittest "
	play(t, unpack(t, pythonProject), "unittest", []scenario{
		{run + "tests.test_a.A.test_pass", Passed, a + "test_pass=passed", "OK"},
		{run + "discover -s tests -p test_a.py -k fail -k raise", Failed, a + "test_fail=failed, " + a + "test_raise=failed", "wrong sum"},
		{run + "tests/test_b.py", Failed, "tests/test_b.py::B::test_sub=failed", ""},
		{run + "tests.test_a.A.test_crash", Failed, a + "test_crash=failed", ""},
		{run + "tests.test_a.A.test_skip", NoTests, a + "test_skip=skipped", ""},
		{run + "tests.test_a.A.test_absent", NoTests, "", ""},
		{run + "discover", NoTests, "", ""},
		{run + "tests.test_a.A.test_import", Broken, a + "test_import=broken", ""},
		{run + "tests.test_bad", Broken, "", "no_such_module"},
	})
}

func TestNode(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "node", "npm")
	t.Parallel()
	root := unpack(t, `
-- package.json --
{"scripts": {"test": "node --test pass.test.js"}}
-- pass.test.js --
const { describe, it } = require("node:test");
describe("sum", () => { it("adds", () => {}); it.skip("later", () => {}); });
-- fail.test.js --
require("node:test")("adds", () => require("node:assert").equal(1, 2, "wrong sum"));
-- crash.test.js --
require("node:test")("throws", (t, done) => { setTimeout(() => { throw new Error("boom"); }); });
-- quit.test.js --
require("node:test")("exits", () => process.exit(3));
-- late.test.js --
require("node:test")("imports", () => require("no-such-module"));
-- bad.test.js --
require("no-such-module");
-- empty.test.js --
`)
	const passing = "pass.test.js::sum > adds=passed, pass.test.js::sum > later=skipped"
	play(t, root, "node --test", []scenario{
		{"npm test", Passed, passing, "adds"},
		{"node --test --test-reporter=tap fail.test.js pass.test.js", Failed, "fail.test.js::adds=failed, " + passing, "not ok"},
		{"node --test crash.test.js", Failed, "crash.test.js::throws=failed", "boom"},
		{"node --test quit.test.js", Broken, "", "ended early"},
		{"node --test --test-name-pattern=absent fail.test.js empty.test.js", NoTests, "*", ""},
		{"node --test late.test.js", Broken, "late.test.js::imports=broken", ""},
		{"node --test bad.test.js", Broken, "", "no-such-module"},
	})
}

const jestFiles = `
-- a.test.js --
describe("sum", () => {
  it("adds", () => {});
  it("breaks", () => { throw new Error("wrong sum"); });
});
-- bad.test.js --
require("no-such-module");
-- empty.test.js --
`

func jestScenarios(program string) []scenario {
	return []scenario{
		{"npm test -- a.test.js -t adds", Passed, "a.test.js::sum > adds=passed, a.test.js::sum > breaks=skipped", ""},
		{"npm test", Broken, "a.test.js::sum > adds=passed, a.test.js::sum > breaks=failed", "bad.test.js: "},
		{program + " a.test.js", Failed, "a.test.js::sum > adds=passed, a.test.js::sum > breaks=failed", "wrong sum"},
		{program + " a.test.js empty.test.js -t absent", NoTests, "*", ""},
		{program + " absent.test.js", NoTests, "", ""},
	}
}

func TestJest(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "npm", "jest")
	t.Parallel()
	play(t, unpack(t, jestFiles+"-- package.json --\n"+`{"scripts": {"test": "CI=1 jest --coverage"}}`), "jest", jestScenarios("jest"))
}

func TestVitest(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "npm", "vitest")
	t.Parallel()
	play(t, unpack(t, jestFiles+"-- package.json --\n"+`{"scripts": {"test": "vitest --globals"}}`), "vitest", jestScenarios("vitest run --globals"))
}

func TestCargo(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "cargo")
	t.Parallel()
	root := unpack(t, `
-- Cargo.toml --
[package]
name = "calc"
version = "0.1.0"
edition = "2021"
-- src/lib.rs --
/// `+"```\n/// calc::add();\n/// ```"+`
pub fn add() {}
mod sum;
-- src/sum.rs --
#[test] fn pass() {}
#[test] #[should_panic] fn pass_by_panic() { panic!() }
#[test] fn fail() { println!("test forged ... ok"); panic!("wrong sum") }
#[test] #[ignore = "later"] fn skip() {}
#[test] fn crash() { std::process::abort() }
-- tests/outer.rs --
#[test] fn pass() {}
-- tests/bad.rs --
fn f() -> i32 { "s" }
`)
	const sum = "src/lib.rs::sum::"
	play(t, root, "cargo test", []scenario{
		{"cargo test -q --lib --test outer pass", Passed, sum + "pass=passed, " + sum + "pass_by_panic=passed, tests/outer.rs::pass=passed", ""},
		{"cargo test --lib fail", Failed, sum + "fail=failed", "wrong sum"},
		{"cargo test --lib crash", Failed, sum + "crash=failed", ""},
		{"cargo test --lib skip", NoTests, sum + "skip=skipped", ""},
		{"cargo test --lib absent", NoTests, "", ""},
		{"cargo test --doc", Passed, "calc::src/lib.rs - add=passed", ""},
		{"cargo test --test bad", Broken, "", "mismatched types"},
	}, "target/", "Cargo.lock")
	r := mustRun(t, root, "cargo test --lib pass", Options{})
	if !slices.Contains(r.Tests, Test{Name: sum + "pass", File: "src/sum.rs", Status: Passed}) {
		t.Errorf("got %+v", r.Tests)
	}
}

func TestRecognise(t *testing.T) {
	root := unpack(t, "-- package.json --\n\uFEFF"+`{"scripts": {"test": "cross-env A=1 jest", "test:x": "vitest run", "both": "tsc && jest", "go": "go test"}}`)
	for line, want := range map[string]string{
		"yarn test":                             "jest",
		"pnpm run test:x":                       "vitest",
		"yarn vitest":                           "vitest",
		"npx --no-install jest":                 "jest",
		"node node_modules/jest/bin/jest.js":    "jest",
		"uv run --frozen --extra dev pytest":    "pytest",
		"uv run --with pytest tool.py":          "",
		"uv run --with":                         "",
		"yarn run jest":                         "jest",
		"yarn jest":                             "jest",
		"./mvnw verify":                         "maven",
		"./gradlew.bat test":                    "gradle",
		"uv run pytest":                         "pytest",
		".venv/bin/python3.12 -B -m pytest":     "pytest",
		"cargo +nightly test":                   "cargo test",
		"npm run both":                          "",
		"npm run go":                            "",
		"npm test --workspace a":                "",
		"bun test":                              "",
		"python3 -I -m unittest":                "",
		"python3 tool.py -m pytest":             "",
		"go vet ./...":                          "",
		"env":                                   "",
		"make test":                             "",
		"node scripts/jest.js --some-parameter": "",
	} {
		if got := recognise(root, command(t, line).Argv).runner.name; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
