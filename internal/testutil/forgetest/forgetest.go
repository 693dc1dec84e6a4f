// Package forgetest is what the tests of all forges share: one face for their servers, a proxy that
// breaks calls, and the contract that each client must keep.
package forgetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bugbot/bugbot/internal/forge"
)

// A Role is an account on a server. Its value is the login.
type Role string

// The accounts.
const (
	Bot        Role = "bugbot"     // may comment, resolve threads, and see who may write
	Limited    Role = "limited"    // may comment, and neither resolve nor see who may write, where the forge has such tokens
	Reader     Role = "reader"     // its token may only read, like that of a fork's job
	Maintainer Role = "maintainer" // may push
	Outsider   Role = "outsider"   // may comment, and not push
)

// A Server is a forge on loopback with one public repository, whose default branch is main. Its methods fail the test that made it.
type Server interface {
	// Address names the repository. Its Number is 0.
	Address() forge.Address
	// Remote is where git can push and fetch, with no further login.
	Remote() string
	Token(r Role) string

	// Open opens a request from a branch that has been pushed to main, and returns its number.
	Open(branch, title, body string) int
	// Settle waits until the request shows its branch's latest push.
	Settle(number int)
	// Say adds a comment: a reply in the thread of to, or with to nil, one on no line.
	Say(number int, as Role, to *forge.Comment, body string)
}

// A Clone is a working tree whose origin is a server's repository.
type Clone struct {
	T   testing.TB
	Dir string
}

// NewClone returns an empty one, on main.
func NewClone(t testing.TB, s Server) Clone {
	t.Helper()
	c := Clone{t, t.TempDir()}
	c.Git("init", "-q", "-b", "main")
	c.Git("remote", "add", "origin", s.Remote())
	return c
}

// Git runs git there, and returns what it printed.
func (c Clone) Git(args ...string) string {
	c.T.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Push commits these files, given as name and text in turn, pushes the branch by force, and returns the commit.
func (c Clone) Push(files ...string) string {
	c.T.Helper()
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(c.Dir, files[0])
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			c.T.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[1]), 0o644); err != nil {
			c.T.Fatal(err)
		}
	}
	c.Git("add", "-A")
	c.Git("commit", "-q", "--allow-empty", "-m", "step")
	c.Git("push", "-q", "-f", "origin", "HEAD")
	return c.Git("rev-parse", "HEAD")
}
