package proof

import (
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

const goProject = `
-- go.mod --
module calc

go 1.22
-- calc.go --
package calc

func Add(a, b int) int { return a - b }
-- old_test.go --
package calc

import "testing"

func TestOld(t *testing.T) { t.Fatal("failing all along") }
`

func TestGoProofs(t *testing.T) {
	testenv.OwnFolders(t.TempDir(), t.Setenv)
	b := newFixture(t, goProject, try{suite: "go test -vet=off .", fixer: "swap calc.go ' - ' ' + '"})
	const sum = `if Add(1, 2) != 3 { t.Fatal("wrong sum") }`
	for _, c := range [][3]string{
		{"absent()", "TestAdd", "could not be built"},
		{"t.Skip()", "TestAdd", "every test was skipped"},
		{sum, "TestAbsent", "no test ran"},
		{sum, "TestOld", "does not run the new test"},
		{sum, "TestAdd", ""},
	} {
		b.prover = write("add_test.go", "package calc\nimport \"testing\"\nfunc TestAdd(t *testing.T) { "+c[0]+" }")
		b.argv = "go test -vet=off -run " + c[1] + " ."
		b.expect(c[2])
	}
}

// nodeProject has a dependency, and a package of its own that is linked into node_modules.
const nodeProject = `
-- .gitignore --
node_modules
-- package.json --
{"name": "app", "workspaces": ["packages/*"]}
-- node_modules/three/index.js --
module.exports = 3
-- packages/calc/index.js --
exports.add = (a, b) => a - b
`

func TestNodeProofsRunAgainstTheCopy(t *testing.T) {
	testenv.Slow(t)
	const body = "test('add', () => require('assert').equal(require('calc').add(1, 2), require('three')))"
	for argv, head := range map[string]string{
		"node --test":          "const test = require('node:test')\n",
		"jest":                 "",
		"vitest run --globals": "",
	} {
		program := strings.Fields(argv)[0]
		t.Run(program, func(t *testing.T) {
			testenv.Need(t, program)
			newFixture(t, nodeProject, try{
				prepare: "ln -s ../packages/calc node_modules/calc", argv: argv + " add.test.js",
				prover: write("add.test.js", head+body), fixer: "swap packages/calc/index.js ' - ' ' + '",
			}).expect("")
		})
	}
}

const pythonProject = `
-- .gitignore --
.venv/
-- pyproject.toml --
-- lib/calc/__init__.py --
def add(a, b):
    return a - b
`

const pythonTest = `import unittest
class T(unittest.TestCase):
    def test_add(self):
        import NAME
        self.assertEqual(NAME.add(1, 2), 3)`

// finder has the shape of the module that setuptools writes for an editable install.
const finder = `echo 'import __editable___calc_finder' >"$site/__editable__.calc.pth"
cat >"$site/__editable___calc_finder.py" <<END
import sys, importlib.util
MAPPING: dict = {'NAME': '$PWD/lib/calc'}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
END
`

func TestEditableInstallsAreProvenAgainstTheCopy(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "python3")
	const venv = `python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)` + "\n"
	for name, c := range map[string]struct{ install, module string }{
		"path file":                    {`echo "$PWD/lib" >"$site/__editable__.calc.pth"`, "calc"},
		"finder":                       {finder, "calc"},
		"finder with a renamed folder": {finder, "sums"},
		"a venv that ignores itself":   {`rm .gitignore; echo '*' >.venv/.gitignore` + "\n" + finder, "calc"},
	} {
		t.Run(name, func(t *testing.T) {
			named := strings.NewReplacer("NAME", c.module).Replace
			newFixture(t, pythonProject, try{
				prepare: named(venv + c.install + "\n.venv/bin/python -B -c 'import NAME'"), argv: "python -m unittest test_add",
				prover: write("test_add.py", named(pythonTest)), fixer: "swap lib/calc/__init__.py ' - ' ' + '",
			}).expect("")
		})
	}
}

func TestPytestProof(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "pytest")
	b := newFixture(t, pythonProject, try{argv: "pytest test_add.py", fixer: "swap lib/calc/__init__.py ' - ' ' + '"})
	b.prover = write("test_add.py", strings.ReplaceAll(pythonTest, "NAME", "not_installed"))
	b.expect("could not be built")
	b.prover = write("test_add.py", strings.ReplaceAll(pythonTest, "NAME", "lib.calc"))
	b.expect("")
}

func TestCargoProof(t *testing.T) {
	testenv.Slow(t)
	testenv.Need(t, "cargo")
	newFixture(t, `
-- Cargo.toml --
[package]
name = "calc"
version = "0.1.0"
edition = "2021"
-- src/lib.rs --
pub fn add(a: i32, b: i32) -> i32 { a - b }
`, try{
		argv: "cargo test --offline --test add", fixer: "swap src/lib.rs ' - ' ' + '",
		prover: "mkdir tests\n" + write("tests/add.rs", "#[test]\nfn adds() { assert_eq!(calc::add(1, 2), 3); }"),
	}).expect("")
}
