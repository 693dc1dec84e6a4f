package proof

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/stage/scope/scratch"
)

const shellProject = `
-- .gitignore --
node_modules/
-- node_modules/dep/index.js --
-- src/add.sh --
add() { echo $(($1 - $2)); }
one() { echo 1; }
-- all.sh --
sh tests/one.sh
-- tests/one.sh --
. src/add.sh
[ "$(one)" = 1 ] || { echo FAIL one; exit 1; }
`

const (
	addCheck = `. src/add.sh; [ "$(add 1 2)" = 3 ] || { echo FAIL add; exit 1; }; echo PASS`
	goodFix  = "swap src/add.sh ' - ' ' + '\n"
	// countRuns sets n to the number of this run.
	countRuns = `n=$(($(cat "$MARKS/n" 2>/dev/null) + 1)); echo $n >"$MARKS/n"; `
)

func write(file, text string) string { return "cat >" + file + " <<'END'\n" + text + "\nEND\n" }
func proves(script string) string    { return write("tests/add.sh", script) }

// shellFixture fills in what a try leaves out with the work of good sessions.
func shellFixture(t *testing.T, c try) *fixture {
	t.Helper()
	c.prover, c.fixer = cmp.Or(c.prover, proves(addCheck)), cmp.Or(c.fixer, goodFix)
	c.argv, c.suite = cmp.Or(c.argv, "sh tests/add.sh"), cmp.Or(c.suite, "sh all.sh")
	return newFixture(t, shellProject, c)
}

func TestBadWorkIsRefused(t *testing.T) {
	good := proves(addCheck)
	for _, c := range []struct {
		name, want string
		try
	}{
		{"proof passes", "passes before any fix", try{prover: proves("echo PASS")}},
		{"proof has a syntax error", "could not be built", try{prover: proves("if (")}},
		{"proof checks nothing", "no test ran", try{prover: proves("true")}},
		{"proof prints FAIL and exits 0", "exited with status 0", try{prover: proves("echo FAIL")}},
		{"proof hangs", "it hangs", try{prover: proves("echo FAIL; sleep 60"), suite: "true", timeout: 500 * time.Millisecond}},
		{"proof misses the code", "does not reach it", try{prover: proves("echo FAIL; exit 1")}},
		{"proof fails only once", "did not fail again", try{prover: proves(countRuns + `[ $n != 1 ] || { echo FAIL; exit 1; }; echo PASS`)}},
		{"proof is flaky with the fix", "passed and then failed", try{prover: proves(countRuns + `[ $n != 4 ] || { echo FAIL; exit 1; }; ` + addCheck)}},
		{"runner is missing", "absent-runner is not installed", try{argv: "absent-runner tests/add.sh"}},
		{"proof lacks a program", "absent-tool", try{prover: proves("absent-tool || { echo FAIL; exit 1; }")}},

		{"prover writes nothing", "wrote no test", try{prover: "true"}},
		{"prover edits production code", "production code", try{prover: good + goodFix}},
		{"prover rewrites a test", "rewrote or removed", try{prover: good + "swap tests/one.sh 'exit 1' true"}},
		{"prover deletes a test", "rewrote or removed", try{prover: good + "rm tests/one.sh"}},
		{"prover cuts a test short", "cut short", try{prover: good + `old=$(cat tests/one.sh); printf 'exit 0\n%s\n' "$old" >tests/one.sh`}},
		{"prover adds test settings", "how other tests run", try{prover: good + "echo >tests/conftest.py"}},

		{"fixer changes nothing", "changed nothing", try{fixer: "touch src/add.sh"}},
		{"fixer changes only line ends", "changed nothing", try{fixer: `swap src/add.sh '$' "$(printf '\r')"`}},
		{"fixer changes the proof", "changed the proof", try{fixer: goodFix + proves("echo PASS")}},
		{"fixer deletes the proof", "changed the proof", try{fixer: goodFix + "rm tests/add.sh"}},
		{"fixer weakens a test", "changed a test", try{fixer: goodFix + "swap tests/one.sh 'exit 1' true"}},
		{"fixer deletes a test", "changed a test", try{fixer: goodFix + "rm tests/one.sh"}},
		{"fixer changes the test command", "test command", try{fixer: goodFix + "echo true >all.sh"}},
		{"fixer changes a test script", "their settings", try{prepare: "echo {} >package.json", fixer: goodFix + write("package.json", `{"scripts":{"test":"true"}}`)}},
		{"fixer writes the config", "no session may change", try{fixer: goodFix + "echo 'test: none' >.bugbot.yaml"}},
		{"fixer ignores a file", "no session may change", try{fixer: goodFix + "echo src >>.gitignore"}},
		{"fixer breaks a test", "breaks other tests", try{fixer: goodFix + "swap src/add.sh 'echo 1' 'echo 2'"}},
		{"fixer breaks a test beside a failing one", "more of them fail", try{
			prepare: "echo 'echo FAIL old; exit 1' >>all.sh", fixer: goodFix + "swap src/add.sh 'echo 1' 'echo 2'",
		}},
		{"fixer leaves the scope", "outside the scope", try{scope: []string{"src"}, fixer: goodFix + "echo >src2"}},
		{"fixer makes a link", "symbolic link", try{fixer: goodFix + "ln -s add.sh src/link"}},
		{"fixer writes through a link out of the tree", "symbolic link", try{prepare: `ln -s "$MARKS" out`, fixer: goodFix + "mkdir -p out; echo >out/f"}},
		{"fixer leaves the scope through a link", "outside the scope", try{
			prepare: "echo >other; ln -s ../other src/link", scope: []string{"src"}, fixer: goodFix + "echo x >src/link",
		}},
		{"fixer writes into node_modules", "files that git ignores", try{fixer: "mkdir -p node_modules/dep; echo x >node_modules/dep/index.js"}},
		{"fixer writes into node_modules that is not ignored", "no session may change", try{
			prepare: "rm .gitignore", fixer: goodFix + "mkdir -p node_modules/dep; echo x >node_modules/dep/index.js",
		}},
		{"fixer writes into a linked folder", "no session may change", try{
			prepare: "mkdir data; echo >data/a.bin; echo '*.bin' >>.gitignore", link: []string{"data"}, fixer: goodFix + "mkdir -p data; echo >data/b.sh",
		}},
	} {
		t.Run(c.name, func(t *testing.T) { shellFixture(t, c.try).expect(c.want) })
	}
}

func TestGoodWorkIsProven(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "dummy")
	t.Setenv("GITHUB_TOKEN", "dummy")
	for name, c := range map[string]try{
		"a race shows on the third try": {prover: proves(countRuns + `[ $((n % 3)) = 0 ] || { echo PASS; exit; }; ` + addCheck)},
		"the fix only adds a file":      {prover: proves("[ -x src/new ] || { echo FAIL; exit 1; }; echo PASS"), fixer: "echo >src/new; chmod +x src/new"},
		"a test failed before":          {prepare: "echo 'echo FAIL old; exit 1' >>all.sh"},
		"the proof joins a test file":   {prover: "cat >>tests/one.sh <<'END'\n" + addCheck + "\nEND", argv: "sh tests/one.sh"},
		"the proof sees no keys":        {prover: proves(`[ -z "$ANTHROPIC_API_KEY$GITHUB_TOKEN" ] || exit 2; ` + addCheck)},
		"no run sees an earlier one":    {prover: proves("[ ! -e litter ] || exit 2; echo >litter; " + addCheck)},
	} {
		t.Run(name, func(t *testing.T) { shellFixture(t, c).expect("") })
	}
}

func TestFixKeepsLineEndsMarkAndMode(t *testing.T) {
	b := shellFixture(t, try{
		prepare: `printf '\357\273\277a\r\nb\r\n' >src/table; chmod 750 src/table`,
		prover:  proves("grep -q c src/table || { echo FAIL; exit 1; }; echo PASS"),
		fixer:   `rm src/table; printf 'a\nc\n' >src/table`,
	})
	if f := b.expect("").Code[0]; string(f.New.Data) != "\uFEFFa\r\nc\r\n" || !f.Executable {
		t.Errorf("got %q, executable %t", f.New.Data, f.Executable)
	}
}

func TestFixMayNotBreakAnEarlierProof(t *testing.T) {
	b := shellFixture(t, try{})
	b.expect("")
	b.prover, b.argv = write("tests/two.sh", "[ -e src/two ] || { echo FAIL; exit 1; }; echo PASS"), "sh tests/two.sh"
	b.fixer = "echo >src/two; swap src/add.sh ' + ' ' - '"
	b.expect("tests/add.sh, the test of an earlier fix")
	b.fixer = "echo >src/two"
	b.expect("")
}

func TestBrokenEnvironmentIsNoRefusal(t *testing.T) {
	for want, c := range map[string]try{
		"absent-runner is not installed": {suite: "absent-runner"},
		"is not installed or cannot":     {prepare: "echo absent-tool >all.sh"},
		"link: absent does not exist":    {link: []string{"absent"}},
		"set-up command `false` failed":  {},
	} {
		b := shellFixture(t, c)
		if strings.HasPrefix(want, "set-up") {
			b.Settings.Setup = []string{"false"}
		}
		_, err := b.fixOne()
		if _, ok := errors.AsType[*scratch.SetupError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAddedLinesThatDisableATest(t *testing.T) {
	const goTest, pyTest = "package a\n\nfunc TestA(t *testing.T) {\n\tcheck(t)\n}\n", "import a\n\ndef test_a():\n    assert a.f()\n"
	for _, c := range []struct {
		old, before, added string
		want               bool
	}{
		{goTest, "\tcheck", "\tt.Skip()\n", true},
		{goTest, "\tcheck", "\treturn\n", true},
		{goTest, "package", "//go:build never\n\n", true},
		{goTest, "func", "func TestB(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n\treturn\n}\n\n", false},
		{pyTest, "def", "@pytest.mark.skip\n", true},
		{pyTest, "def", "def helper():\n    return 1\n\n", false},
	} {
		edited := strings.Replace(c.old, c.before, c.added+c.before, 1)
		if got := disables(patch.File{Old: content(c.old), New: content(edited)}); got != c.want {
			t.Errorf("got %t for\n%s", got, edited)
		}
	}
}

func content(text string) patch.Content { return patch.Content{Exists: true, Data: []byte(text)} }

func TestRustTestsAreToldFromTheCodeAroundThem(t *testing.T) {
	const code = "#[cfg(test)]\nmod more;\n\nfn a() {\n    one();\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        two();\n    }\n}\n\nfn b() {\n    three();\n}\n"
	for word, isTest := range map[string]bool{"more": true, "one": false, "two": true, "three": false} {
		if same := testParts("lib.rs", content(code)) == testParts("lib.rs", content(strings.Replace(code, word, "x", 1))); same == isTest {
			t.Errorf("%s: counted as test code: %t", word, !same)
		}
	}
}
