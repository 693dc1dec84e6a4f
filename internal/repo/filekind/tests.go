package filekind

import (
	"regexp"
	"slices"
	"strings"
)

var (
	testDataDirs = set(`testdata test-data test_data test-fixtures __tests__ __mocks__ __snapshots__ __fixtures__`)
	// productDirs hold commands and pages, one of which may be called "test".
	productDirs = set(`cmd command commands pages routes api`)
	// testClass matches OrderTest.java, but neither Contest.java nor ABTest.java.
	testClass = regexp.MustCompile(`[a-z0-9]Tests?\.\w+$`)
)

// IsTest reports whether a file is a test or test data, by the conventions of its language.
func IsTest(file string) bool { return parse(file).isTest() }

func (n name) isTest() bool {
	if slices.ContainsFunc(n.dirs, func(dir string) bool { return testDataDirs[dir] }) {
		return true
	}
	if n.ext == ".go" {
		// Any other Go file can be built into a program, whatever its folder is called.
		return strings.HasSuffix(n.exact, "_test.go")
	}
	for i, dir := range n.dirs {
		parent := ""
		if i > 0 {
			parent = n.dirs[i-1]
		}
		switch {
		case parent == "src" && dir == "main":
			return false
		case (dir == "test" || dir == "tests") && !productDirs[parent],
			parent == "src" && slices.Contains([]string{"androidtest", "commontest", "jvmtest", "integrationtest", "testfixtures"}, dir),
			hasSuffix(dir, ".tests", ".unittests", ".integrationtests"),
			dir == "spec" && n.ext == ".rb" && !n.under("lib", "app"),
			dir == "fixtures" && parent == "spec":
			return true
		}
	}
	switch n.ext {
	case ".py":
		return strings.HasPrefix(n.stem, "test_") || strings.HasSuffix(n.stem, "_test") || n.stem == "conftest" || n.stem == "tests"
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return hasSuffix(n.stem, ".test", ".spec", "_test", ".cy", ".e2e-spec", ".test-d")
	case ".rs":
		return n.stem == "tests" || hasSuffix(n.stem, "_test", "_tests")
	case ".rb", ".c", ".cc", ".cpp", ".cxx", ".exs", ".dart", ".sh":
		return hasSuffix(n.stem, "_test", "_unittest") || n.ext == ".rb" && strings.HasSuffix(n.stem, "_spec") && !n.under("lib", "app")
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".swift", ".php":
		return testClass.MatchString(n.exact) && !n.under("app", "sources")
	}
	return n.ext == ".bats"
}
