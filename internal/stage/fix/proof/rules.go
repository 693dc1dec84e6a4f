package proof

import (
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/agent/answer"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

var (
	// testName matches a new file that is a test by its name, in a language with no rule for that.
	testName = regexp.MustCompile(`(?i)(^|[/_.-])(tests?|specs?|proofs?|regress(ions?)?)([/_.-]|$)`)
	// importLine matches the only lines that adding a test to a file can need to rewrite.
	importLine = regexp.MustCompile(`^\s*(import\b|from\s+\S+\s+import\b|use\s|(const|let|var)\s.*\brequire\(|$)`)
	// testSetting matches the names of files that decide which tests run, and how.
	testSetting = regexp.MustCompile(`(?i)^(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|conftest\.py|(site|user)customize\.py|go\.work|` +
		`(maven|jvm)\.config|junit-platform\.properties|testng\.xml|CTest\w+\.cmake(\.in)?|` +
		`\.mocharc\..*|\.rspec|phpunit\.xml.*|(jest|vitest)\.(config|setup|workspace)\..*)$`)
	// skipLine matches a line that turns tests off, and exitLine one that ends a test as if it had passed.
	skipLine = regexp.MustCompile(`^\s*(//go:build|#!?\[ignore|@(Disabled|Ignore)\b|@.*\b(skip\w*|xfail|expectedFailure)\b|pytestmark\b|` +
		`\w+\.(Skip(f|Now)?|skip(Test)?|only|xfail)\()`)
	exitLine = regexp.MustCompile(`^\s*(return\b|exit( 0)?\s*$|\w+\.[eE]xit\(0?\))`)
)

// checkTest applies the rules for a prover's work.
func (e *Env) checkTest(edits patch.Patch, said answer.Proof) *Refusal {
	for _, f := range edits {
		if refusal := e.checkTestFile(f, edits); refusal != nil {
			return refusal
		}
	}
	switch {
	case len(edits) == 0:
		return blocked("the prover wrote no test")
	case !filepath.IsLocal(said.Dir):
		return blocked("the test command's folder %q is outside the copy", said.Dir)
	case slices.ContainsFunc(said.Argv, func(word string) bool { return strings.Contains(word+"/", e.Repo.Root+"/") }):
		return blocked("the test command names your own tree, not the copy")
	}
	return nil
}

// checkTestFile applies the rules to one of the files that a prover changed.
func (e *Env) checkTestFile(f patch.File, edits patch.Patch) *Refusal {
	isTest := filekind.IsTest(f.Path) && !e.isProduct(f, "")
	isNewTest := !f.Old.Exists && path.Ext(f.Path) != ".go" && testName.MatchString(f.Path) || isTestModule(f, edits)
	switch {
	case testSetting.MatchString(path.Base(f.Path)):
		return blocked("the prover changed %s, which decides how other tests run", f.Path)
	case e.linterRuns(f):
		return blocked("the prover changed %s, which a linter runs or takes code from", f.Path)
	case buildKindOf(f.Path) != notBuild && (f.Old.Exists || !isTest):
		return checkRegistration(f, edits)
	case path.Ext(f.Path) == ".rs" && f.Old.Exists && !isTest:
		return checkInlineTest(f)
	case !isTest && !isNewTest:
		return blocked("the prover changed %s, which is production code and not a test", f.Path)
	case f.Old.Exists && !onlyAdds(f):
		return blocked("the prover rewrote or removed existing test code in %s; it may only add a test", f.Path)
	case f.Old.Exists && disables(f):
		return blocked("the prover added a line to %s that can skip or cut short an existing test", f.Path)
	}
	return nil
}

// isProduct reports whether the user has brought a file into review, and it is the buggy one or holds no tests.
// So a broad pattern under include does not let a fixer weaken the suite.
func (e *Env) isProduct(f patch.File, buggy string) bool {
	include, _ := glob.Compile(e.Settings.Include) // the scope has checked the patterns
	if !f.Old.Exists || !include.Match(f.Path) && !slices.Contains(e.Paths, f.Path) {
		return false
	}
	return f.Path == buggy || filekind.Doubtful(f.Path, f.Old.Data, filekind.Test)
}

func onlyAdds(f patch.File) bool {
	old := source.Lines(f.Old.Data)
	for _, h := range source.Diff(old, source.Lines(f.New.Data)) {
		if slices.ContainsFunc(old[h.OldStart-1:][:h.OldLines], func(line string) bool { return !importLine.MatchString(line) }) {
			return false
		}
	}
	return f.New.Exists
}

// disables reports whether lines added to a test file can keep the checks that it had from running.
func disables(f patch.File) bool {
	lines := source.Lines(f.New.Data)
	for _, h := range source.Diff(source.Lines(f.Old.Data), lines) {
		outermost := math.MaxInt // a line that is indented further is inside new code
		for _, line := range lines[h.NewStart-1:][:h.NewLines] {
			text := strings.TrimLeft(line, " \t")
			if indent := len(line) - len(text); text != "" && indent <= outermost {
				outermost = indent
				if skipLine.MatchString(line) || exitLine.MatchString(line) {
					return true
				}
			}
		}
	}
	return false
}

// checkFix applies the rules for a fixer's work. buggy is the file that the finding is in.
func (e *Env) checkFix(edits patch.Patch, proof Proof, buggy string) *Refusal {
	if len(edits) == 0 {
		return blocked("the fixer changed nothing, or only files that git ignores")
	}
	commands := append(slices.Clone(e.Suite.Commands), testrun.Command{Argv: proof.Argv[:min(2, len(proof.Argv))], Dir: proof.Dir})
	for _, f := range edits {
		switch {
		case slices.Contains(proof.Files, f.Path) && !sparesProof(f, proof, buggy):
			return blocked("the fixer changed the proof, %s", f.Path)
		case filekind.IsTest(f.Path) && !e.isProduct(f, buggy):
			return blocked("the fixer changed a test, %s", f.Path)
		case testSetting.MatchString(path.Base(f.Path)), f.Path != buggy && runs(commands, f.Path):
			return blocked("the fixer changed the test command, by way of %s", f.Path)
		case testParts(f.Path, f.Old) != testParts(f.Path, f.New):
			return blocked("the fixer changed the tests or their settings in %s", f.Path)
		case f.Path != buggy && e.linterRuns(f):
			return blocked("the fixer changed %s, which a linter runs or takes code from", f.Path)
		case len(e.Paths) > 0 && !paths.Under(f.Path, e.Paths...):
			return blocked("the fixer changed %s, which is outside the scope", f.Path)
		}
	}
	return nil
}

// sparesProof reports whether a file of the proof holds production code too, and an edit leaves the proof's part alone.
func sparesProof(f patch.File, proof Proof, buggy string) bool {
	proven, _ := proof.Patch.Lookup(f.Path)
	if testParts(f.Path, f.Old) != testParts(f.Path, f.New) {
		return false
	}
	if buildKindOf(f.Path) != notBuild {
		return keepsRegistration(proven, f)
	}
	return path.Ext(f.Path) == ".rs" && (f.Path == buggy || proven.Old.Exists)
}

// runs reports whether a file is a script or a makefile that one of the commands runs.
func runs(commands []testrun.Command, file string) bool {
	return slices.ContainsFunc(commands, func(c testrun.Command) bool {
		recipes := map[string][]string{"make": {"Makefile", "makefile", "GNUmakefile"}, "just": {"justfile", "Justfile"}, "rake": {"Rakefile"}}
		return slices.ContainsFunc(slices.Concat(strings.Fields(strings.Join(c.Argv, " ")), recipes[path.Base(c.Argv[0])]), func(word string) bool {
			return path.Join(c.Dir, word) == file
		})
	})
}
