// Package githubspec holds what passes between a client and the fake GitHub against the schemas that GitHub publishes.
// A test that loads a missing schema is skipped, or with BUGBOT_TEST_TOOLS=1, fails.
package githubspec

import (
	"os"
	"testing"
)

func read(t testing.TB, variable, installedAs string) []byte {
	t.Helper()
	file := os.Getenv(variable)
	if file == "" {
		stop := t.Skipf
		if os.Getenv("BUGBOT_TEST_TOOLS") == "1" {
			stop = t.Fatalf
		}
		stop("run .ci/install-github-spec, and set %s to the path of .tools/%s", variable, installedAs)
	}
	data, err := os.ReadFile(file)
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
