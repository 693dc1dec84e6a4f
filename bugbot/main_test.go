package bugbot_test

import (
	"log"
	"os"
	"testing"

	"github.com/bugbot/bugbot/internal/testutil/testenv"
)

// TestMain keeps the example, which cannot set its own environment, out of the user's folders.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bugbot-test-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	testenv.OwnFolders(dir, func(name, value string) { _ = os.Setenv(name, value) })
	m.Run()
}
