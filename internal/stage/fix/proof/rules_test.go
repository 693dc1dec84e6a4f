package proof

import (
	"cmp"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/prepass"
	"github.com/bugbot/bugbot/state"
)

const rulesProject = `
-- Cargo.toml --
[package]
name = "m"
-- build.rs --
mod codegen;
-- src/lib.rs --
fn share<'a>(n: u32, _: &'a str) -> u32 { 100 / n }
const OPEN: &str = r#"#[cfg(test)] mod x { ""#;
struct Pot { #[cfg(test)] seen: Map<u8, u8>, size: u8 }
impl Pot {
    #[cfg(all(test, unix))]
    fn sample() -> char { '{' }
    #[cfg(any(test, unix))]
    fn after() { one() }
}
#[cfg(test)]
mod tests {
use super::*;
use a::b;
/* } /* } */ } */
#[test]
fn four() { assert_eq!(share(4, "\"}"), 25); } // }
}
fn last() { two() }
-- macros/Cargo.toml --
[lib]
proc-macro = true
-- CMakeLists.txt --
project(calc C)
add_library(calc calc.c)
add_executable(old tests/old.c)
target_link_libraries(old calc)
add_test(NAME old COMMAND old)
-- meson.build --
lib = library('calc', 'calc.c')
-- Makefile.am --
TESTS = old
libcalc_a_SOURCES = calc.c
-- BUILD --
cc_library(name = "calc")
-- pom.xml --
<project><properties><release>17</release></properties>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version></plugin></plugins></build></project>
-- build.gradle --
version = '1'
test {
  maxHeapSize = '1g'
}
-- package.json --
{"name": "m"}
-- eslint.config.js --
import rule from "./rules/mine";
-- tools/lint.sh --
. tools/common.sh
`

// A ruleCase replaces from with to in a file, or with no from, appends to it. want is part of the refusal, if any.
type ruleCase struct{ file, from, to, want string }

func (c ruleCase) edit(t *testing.T, e *Env, over patch.Patch) patch.Patch {
	t.Helper()
	old, err := e.Reader(over)(c.file)
	check(t, err)
	edited := string(old.Data) + c.to + "\n"
	if c.from != "" {
		edited = strings.Replace(string(old.Data), c.from, c.to, 1)
	}
	return patch.Patch{{Path: c.file, Old: old, New: content(edited)}}
}

func (c ruleCase) expect(t *testing.T, got *Refusal) {
	t.Helper()
	if (got == nil) != (c.want == "") || got != nil && !strings.Contains(got.Reason, c.want) {
		t.Errorf("%s, %q: got %v, want %s", c.file, c.to, got, cmp.Or(c.want, "no refusal"))
	}
}

func rulesEnv(t *testing.T) *Env {
	t.Helper()
	e := newFixture(t, rulesProject, try{}).Env
	e.Settings.CustomLinters = []prepass.Custom{{Command: []string{"sh", "./tools/lint.sh", "{files}"}}}
	return e
}

const registersZero = "add_executable(z\n  tests/zero.c)\ntarget_link_libraries(z calc)\nadd_test(NAME by_zero COMMAND z)"

func TestWhatAProverMayChange(t *testing.T) {
	e := rulesEnv(t)
	for _, c := range []ruleCase{
		{"src/lib.rs", "", "// Why.\n#[cfg(test)] mod zero { #[test] fn z() {} }", ""},
		{"src/lib.rs", "#[test]", "#[test] fn zero() { let _ = '}'; }\n#[test]", ""},
		{"src/lib.rs", "use a::b;", "use a::{b, c};", ""},
		{"src/lib.rs", "100 / n", "1", "production code"},
		{"src/lib.rs", "fn last", "#[cfg(test)] fn last", "production code"},
		{"src/lib.rs", "100 / n", "#[cfg(test)] return 1; 100 / n", "production code"},
		{"src/lib.rs", "", "#[cfg(not(test))] mod zero {}", "production code"},
		{"src/lib.rs", "25", "26", "existing test"},
		{"src/lib.rs", "#[test]", "#[ignore] #[test]", "existing test"},
		{"src/lib.rs", "#[test]", "fn share() {} #[test]", "existing test"},
		{"src/lib.rs", "use super", "#![cfg(any())] use super", "existing test"},
		{"CMakeLists.txt", "", registersZero, ""},
		{"CMakeLists.txt", "old.c", "old.c tests/zero.c", ""},
		{"CMakeLists.txt", "calc.c", "calc.c tests/zero.c", "rewrote"},
		{"CMakeLists.txt", "", registersZero + "\nset_tests_properties(old by_zero PROPERTIES DISABLED ON)", "turn a test off"},
		{"CMakeLists.txt", "", registersZero + "\ntarget_compile_definitions(calc PRIVATE zero)", "does not register"},
		{"CMakeLists.txt", "add_test", "return() # zero\nadd_test", "does not register"},
		{"CMakeLists.txt", "add_test(NAME old COMMAND old)", "#[[\nadd_test(NAME old COMMAND old)\n#]]", "rewrote"},
		{"meson.build", "", "z = executable('z', 'tests/zero.c', link_with: lib)\ntest('z', z)", ""},
		{"meson.build", "", "subdir_done()", "does not register"},
		{"Makefile.am", "TESTS = old", "TESTS = old \\\n\tzero\ncheck_PROGRAMS = zero\nzero_SOURCES = tests/zero.c\nzero_LDADD = libcalc.a", ""},
		{"Makefile.am", "", "TESTS += zero", ""},
		{"Makefile.am", "", "TESTS = zero", "does not register"},
		{"BUILD", "", "cc_test(\n  name = \"z\",\n  srcs = [\"tests/zero.c\"],\n)", ""},
		{"Cargo.toml", "", "[[test]]\nname = \"zero\"", ""},
		{"Cargo.toml", "", "autotests = false # zero", "rewrote"},
		{"Cargo.toml", "", "[dependencies]\nzero = \"1\"", "does not register"},
		{"src/test/java/ZeroCase.java", "", "class ZeroCase {}", ""},
		{"tests/eslint.config.mjs", "", "x", "linter"},
		{"tests/.cargo/config.toml", "", "x", "linter"},
		{"tests/build.rs", "", "x", ""},
	} {
		edits := ruleCase{file: "tests/zero.c"}.edit(t, e, nil).Then(c.edit(t, e, nil))
		c.expect(t, e.checkTest(edits, answer.Proof{Dir: "."}))
	}
	declared := ruleCase{file: "src/lib.rs", to: "#[cfg(test)]\nmod zero;"}
	declared.expect(t, e.checkTest(declared.edit(t, e, nil).Then(ruleCase{file: "src/zero.rs"}.edit(t, e, nil)), answer.Proof{Dir: "."}))
}

func TestWhatAFixerMayChange(t *testing.T) {
	e := rulesEnv(t)
	test := ruleCase{file: "CMakeLists.txt", to: registersZero}.edit(t, e, nil).
		Then(ruleCase{file: "src/lib.rs", to: "#[cfg(test)] mod zero { #[test] fn z() { three() } }"}.edit(t, e, nil))
	proof := Proof{Regression: state.Regression{Argv: []string{"ctest"}, Files: test.Paths()}, Patch: test}
	for _, c := range []ruleCase{
		{"src/lib.rs", "100 / n", "1", ""},
		{"src/lib.rs", "size: u8", "size: u16", ""},
		{"src/lib.rs", "one()", "", ""},
		{"src/lib.rs", "two()", "", ""},
		{"src/lib.rs", "mod x", "", ""},
		{"src/lib.rs", "three()", "", "the proof"},
		{"src/lib.rs", "25", "26", "the proof"},
		{"src/lib.rs", "100 / n", "if cfg!(test) { 1 } else { 100 / n }", "the proof"},
		{"CMakeLists.txt", "calc.c", "calc.c more.c", ""},
		{"CMakeLists.txt", "(z calc)", "(z stub)", "the proof"},
		{"CMakeLists.txt", "(old calc)", "(old stub)", "the proof"},
		{"CMakeLists.txt", "add_test(NAME old COMMAND old)", "if(0)\nadd_test(NAME old COMMAND old)\nendif()", "the proof"},
		{"Makefile.am", "calc.c", "calc.c more.c", ""},
		{"Makefile.am", "old", "", "their settings"},
		{"pom.xml", "17", "21", ""},
		{"pom.xml", "<release>", "<maven.test.skip>true</maven.test.skip><release>", "their settings"},
		{"pom.xml", "</version>", "</version><configuration><skip>true</skip></configuration>", "their settings"},
		{"build.gradle", "'1'", "'2'", ""},
		{"build.gradle", "maxHeap", "enabled = false\nmaxHeap", "their settings"},
		{"src/test/java/Helper.java", "", "x", "a test"},
		{"src/build.rs", "", "x", ""},
		{"build.rs", "", "x", "linter"},
		{"codegen.rs", "", "x", "linter"},
		{"macros/src/lib.rs", "", "x", "linter"},
		{"Cargo.toml", "", `build = "x.rs"`, "linter"},
		{"rust-toolchain.toml", "", "x", "linter"},
		{"web/.eslintrc.cjs", "", "x", "linter"},
		{"rules/mine.js", "", "x", "linter"},
		{"package.json", "{", `{"eslintConfig": {"parser": "./x"},`, "linter"},
		{"tools/lint.sh", "", "x", "linter"},
		{"tools/common.sh", "", "x", "linter"},
	} {
		c.expect(t, e.checkFix(c.edit(t, e, test), proof, "src/lib.rs"))
	}
	own := ruleCase{file: "build.rs", to: "x"}
	own.expect(t, e.checkFix(own.edit(t, e, test), proof, "build.rs"))
}

func TestRustThatIsCutShortIsStillRead(_ *testing.T) {
	for i := range rulesProject {
		rustTestParts(content(rulesProject[:i]))
	}
}
