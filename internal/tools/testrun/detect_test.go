package testrun

import (
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	const jest, unit, plain = `{"scripts": {"test": "jest"}}`, "import unittest", "def test_a(): pass"
	for name, c := range map[string]struct {
		files []string // "path" or "path content"
		want  string
	}{
		"nothing":          {[]string{"README.md", "test_data.py x = 1"}, ""},
		"go without tests": {[]string{"go.mod", "a.go"}, "go test ./..."},
		"go modules": {
			[]string{"go.mod", "examples/a_test.go", "b/go.mod", "b/b_test.go", "tools/go.mod", "tools/t.go", "testdata/go.mod", "testdata/a_test.go"},
			"go test ./...; go test ./... (in b)",
		},
		"placeholder": {[]string{`package.json {"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		"package managers": {
			[]string{"yarn.lock", "a/package.json " + jest, "b/bun.lock", "b/package.json " + jest, "a/node_modules/x/package.json " + jest,
				`c/package.json {"packageManager": "pnpm@9", "scripts": {"test": "echo go && jest"}}`},
			"yarn test (in a); bun run test (in b); pnpm test (in c)",
		},
		"node workspace": {[]string{`package.json {"scripts": {"test": "npm test --workspaces"}}`, "a/package.json " + jest}, "npm test"},
		"unittest":       {[]string{"tests/test_a.py " + unit, "p/__init__.py", "p/test_b.py " + unit}, "python3 -m unittest discover; python3 -m unittest discover -s ./tests"},
		"pytest by name": {[]string{"pyproject.toml [tool.pytest.ini_options]", "test_a.py " + unit}, "python3 -m pytest"},
		"python projects": {
			[]string{".venv/bin/python", ".venv/test_x.py " + plain, "test_a.py " + plain, "api/setup.py", "api/test_b.py " + plain},
			".venv/bin/python -m pytest --ignore=api; ../.venv/bin/python -m pytest (in api)",
		},
		"maven": {
			[]string{"mvnw", "pom.xml <module>a</module><!-- <module>b</module> -->", "a/pom.xml", "a/src/test/java/A.java", "b/pom.xml", "b/src/test/java/B.java", "c/pom.xml"},
			"./mvnw test; mvn test (in b)",
		},
		"gradle": {
			[]string{"x/gradlew", "x/settings.gradle.kts", "x/a/build.gradle", "x/a/src/test/kotlin/A.kt", "y/build.gradle", "y/src/test/java/B.java"},
			"./gradlew test (in x); gradle test (in y)",
		},
		"rust": {
			[]string{"Cargo.toml [workspace]\r\nexclude = [\r\n\"apart\"]", "a/Cargo.toml", "apart/Cargo.toml", "examples/x/Cargo.toml [workspace]"},
			"cargo test --workspace; cargo test (in apart)",
		},
	} {
		var archive string
		for _, file := range c.files {
			path, content, _ := strings.Cut(file, " ")
			archive += "-- " + path + " --\n" + content + "\n"
		}
		root := unpack(t, archive)
		var got []string
		for _, command := range Detect(root, list(t, root)) {
			got = append(got, strings.ReplaceAll(command.String(), "'", ""))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
