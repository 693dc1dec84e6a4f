// Package testenv holds what tests in several packages need from their surroundings.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test when a program is not installed. With BUGBOT_TEST_TOOLS=1,
// as in CI, it fails the test instead, so that a missing tool cannot pass unseen.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("BUGBOT_TEST_TOOLS") == "1" {
			t.Fatalf("%s is not installed", program)
		}
		t.Skipf("%s is not installed", program)
	}
}
