package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/text"
	"github.com/bugbot/bugbot/internal/repo/patch"
)

var (
	// turnsOff matches a setting that keeps a test from running, or its failure from counting.
	turnsOff = regexp.MustCompile(`\b(DISABLED|WILL_FAIL|SKIP_\w+|PASS_REGULAR_EXPRESSION|XFAIL_TESTS|should_fail|expected_fail|disabler|filter-out|Remove|Exclude)\b|` +
		`"manual"|\b(test|autotests|doctest) = false`)
	// setUp matches what has to stand before a first test can be registered.
	setUp = regexp.MustCompile(`^(?i:enable_testing \( \)|include \( (CTest|GoogleTest) \))$|^load \( "[^"]*" , "\w+_test" \)$`)
	// testList matches the start of an assignment or a rule that lists tests.
	testList = regexp.MustCompile(`^(\w*(?i:test|check)\w* \+ =|EXTRA_DIST \+ =|(tests?|check|\.PHONY) :) `)
	// automakeSuffix matches what follows a program's name in the name of one of its variables.
	automakeSuffix = regexp.MustCompile(`_(SOURCES|LDADD|DEPENDENCIES|[A-Z]*FLAGS)$`)
	notInVariable  = regexp.MustCompile(`\W`)
)

// A registration is what a prover adds to one build file.
type registration struct {
	file  string
	kind  buildKind
	edits patch.Patch
	known []string // the names that the file had
	own   []string // the names of the new test's files and targets
}

// checkRegistration lets a prover add to a build file what makes its new test run, and nothing else.
func checkRegistration(f patch.File, edits patch.Patch) *Refusal {
	r := registration{file: f.Path, kind: buildKindOf(f.Path), edits: edits}
	old, oldComments := statements(r.kind, f.Old)
	now, comments := statements(r.kind, f.New)
	r.known = slices.Concat(old...).names()
	for _, test := range edits {
		if buildKindOf(test.Path) == notBuild {
			r.own = append(r.own, path.Base(test.Path))
			r.claim(stem(test.Path))
		}
	}
	var added, grown []statement // grown holds the words that were put into statements
	for _, s := range now {
		switch {
		case len(old) > 0 && slices.Equal(old[0], s):
			old = old[1:]
		case len(old) > 0 && r.kind != cargo && listsTests(old[0]) && isSubsequence(old[0], s) && !slices.ContainsFunc(now, func(t statement) bool { return slices.Equal(t, old[0]) }):
			grown, old = append(grown, missingFrom(old[0], s, strings.TrimSpace)), old[1:]
		default:
			added = append(added, s)
		}
	}
	if len(old) > 0 || !f.New.Exists || len(missingFrom(comments, oldComments, strings.TrimSpace)) > 0 {
		return blocked("the prover rewrote or removed lines of %s; it may only add those that register its test", f.Path)
	}
	for range 2 { // a test may be named before the program that it runs
		for _, s := range added {
			r.declare(s)
		}
	}
	for i, s := range slices.Concat(added, grown) {
		switch {
		case turnsOff.MatchString(s.String()):
			return blocked("the prover added a line to %s that can turn a test off: %s", f.Path, text.Clip(s.String(), 80))
		case i < len(added) && !r.registers(s), i >= len(added) && (!r.ownsAll(s.names()) || strings.ContainsAny(s.String(), "|&;$")):
			return blocked("the prover added a line to %s that does not register its new test: %s", f.Path, text.Clip(s.String(), 80))
		}
	}
	return nil
}

func listsTests(s statement) bool {
	return aboutTests.MatchString(s.String()) || strings.HasPrefix(s[0], "check") || s[0] == ".PHONY"
}

// claim takes a name as the new test's, unless it already stood for something.
func (r *registration) claim(name string) {
	if name != "" && !slices.Contains(r.known, name) {
		r.own = append(r.own, name)
	}
}

func (r *registration) owns(name string) bool {
	return slices.ContainsFunc(r.own, func(own string) bool {
		return own == name || own == path.Base(name) || own+".o" == path.Base(name) || notInVariable.ReplaceAllString(own, "_") == name ||
			r.kind == makefile && own == notInVariable.ReplaceAllString(name, "_")
	})
}

func (r *registration) ownsAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !r.owns(name) })
}

// declare claims the target that a statement makes out of the new test.
func (r *registration) declare(s statement) {
	switch command := strings.ToLower(s[0]); {
	case !slices.ContainsFunc(s.names(), r.owns):
	case r.kind == cmake && declaresTest(command):
		r.claim(s.subject())
	case r.kind == meson && len(s) > 2 && s[1] == "=":
		r.claim(s[0])
	case r.kind == makefile && len(s) > 2 && (s[1] == ":" || strings.HasSuffix(s[0], "_SOURCES")) && s[0][0] != '.':
		r.claim(automakeSuffix.ReplaceAllString(s[0], ""))
	}
}

// declaresTest reports whether a CMake command makes a program or a test. A project may have its own for that.
func declaresTest(command string) bool {
	return command == "add_executable" || strings.Contains(command, "test") && !strings.HasPrefix(command, "set_")
}

// registers reports whether a new statement is about the new test alone.
func (r *registration) registers(s statement) bool {
	line, names := s.String(), s.names()
	switch {
	case setUp.MatchString(line):
		return true
	case len(s) > 2 && (s[0] == "add_subdirectory" || s[0] == "subdir"):
		f, ok := r.edits.Lookup(path.Join(path.Dir(r.file), s.subject(), path.Base(r.file)))
		return ok && !f.Old.Exists
	case len(s) < 3 || !slices.ContainsFunc(names, r.owns) && !r.owns(automakeSuffix.ReplaceAllString(s[0], "")):
		return false
	}
	switch r.kind {
	case cmake:
		return r.registersInCMake(s)
	case meson:
		return s[0] == "test" || r.owns(s[0]) && s[1] == "=" && (s[2] == "executable" || s[2] == "files") ||
			testList.MatchString(line) && r.ownsAll(names[1:])
	case bazel:
		return strings.HasSuffix(s[0], "_test")
	case makefile:
		first := s[0] == "TESTS" || s[0] == "check_PROGRAMS"
		return r.owns(automakeSuffix.ReplaceAllString(s[0], "")) && !slices.Contains(r.known, s[0]) ||
			(testList.MatchString(line) || first && !slices.Contains(r.known, s[0])) && r.ownsAll(names[1:])
	case cargo:
		return strings.HasPrefix(line, "[ [ test ] ]")
	default:
		return s[1] == "Compile" || s[1] == "ClCompile"
	}
}

func (r *registration) registersInCMake(s statement) bool {
	switch command, names := strings.ToLower(s[0]), s[1:].names(); {
	case command == "set_tests_properties", command == "set_target_properties":
		return r.ownsAll(names[:max(0, slices.Index(names, "PROPERTIES"))]) && r.owns(s.subject())
	case command == "target_sources" && aboutTests.MatchString(s.subject()):
		return r.ownsAll(names[min(2, len(names)):])
	case command == "list" && len(names) > 2 && names[0] == "APPEND":
		return aboutTests.MatchString(names[1]) && r.ownsAll(names[2:])
	case command == "add_dependencies" && len(names) > 1 && r.ownsAll(names[1:]):
		return aboutTests.MatchString(names[0]) || names[0] == "check"
	default:
		return (declaresTest(command) || strings.HasPrefix(command, "target_") || command == "add_dependencies") && r.owns(s.subject())
	}
}

// keepsRegistration reports whether a fixer's edit leaves in a build file all that the prover put there.
func keepsRegistration(prover, fixer patch.File) bool {
	kind := buildKindOf(fixer.Path)
	before, _ := statements(kind, prover.Old)
	proven, _ := statements(kind, prover.New)
	fixed, _ := statements(kind, fixer.New)
	return len(missingFrom(fixed, missingFrom(before, proven, statement.String), statement.String)) == 0
}
