// Package config reads the repository's settings and the user's own.
//
// The two are separate types with separate keys because they are trusted
// differently: a repository says what to review and how to test it, and only
// the user says which agent runs and what it may spend. Parsing is strict, and
// an error names the file and line. A zero field means that the key is not set;
// defaults belong to the callers.
package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/bugbot/agent"
	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/prepass"
)

// RepoFile is the name of a repository's settings, in its root.
const RepoFile = ".bugbot.yaml"

// NoTests is the test command that waives the project's tests.
const NoTests = "none"

// maxSize bounds a file, and what its aliases expand to.
const maxSize = 1 << 20

// Repo is what a repository may decide.
type Repo struct {
	Angles           []angles.Angle    // custom angles that angles.NewCatalogue accepts
	Include, Exclude []string          // patterns that glob.Compile accepts
	Severities       map[string]string // "linter" or "linter/rule" to "S1", "S2" or "S3"
	Linters          map[string]bool   // by a lower-case name that prepass.Check accepts
	CustomLinters    []prepass.Custom  // that prepass.CheckCustom accepts
	Test             []string          // command lines that proc.Split accepts, or NoTests alone
	KnownFailing     []string          // names of tests, in which * stands for anything
	Writers          []string          // logins that may dismiss on a pull request, where the forge cannot tell
	TestTimeout      time.Duration
	MinAngles        int // from angles.Required to angles.Available
	BatchLines       int
	Link             []string // clean paths below the root
	Setup            []string // command lines that proc.Split accepts
}

// User is what only the user may decide.
type User struct {
	Agents                      []string
	Model, Effort               string
	Jobs, MaxSessions, MaxFixes int
	MaxCost                     float64 // US dollars
	Timeout                     time.Duration
	ACP                         ACP
	Roles                       map[agent.Role]RoleConfig // "judge" is spread over the roles it stands for
	Sandbox                     sandbox.Mode
	PassEnv                     []string // names of variables
	VerifyCommand               []string // must exit 0 for a finding to be filed
}

// ParseRepo parses a repository's file, refusing the user's keys. Errors call the file name.
func ParseRepo(name string, data []byte) (Repo, error) {
	s, err := parse(name, data, repoKeys, refuse(userKeys, notForRepo))
	return s.Repo, err
}

// ParseUser parses the user's own file, refusing a repository's keys.
func ParseUser(name string, data []byte) (User, error) {
	s, err := parse(name, data, userKeys, refuse(repoKeys, notForUser))
	return s.User, err
}

// ParseBoth parses a file that the user named, which may hold both sets of keys.
func ParseBoth(name string, data []byte) (Repo, User, error) {
	s, err := parse(name, data, repoKeys, userKeys)
	return s.Repo, s.User, err
}

// Over returns base with every field that u sets replaced whole.
func (u User) Over(base User) User { return over(u, base) }

// over goes by reflection so that a new field cannot be forgotten.
func over[T any](top, base T) T {
	from, to := reflect.ValueOf(top), reflect.ValueOf(&base).Elem()
	for i := range from.NumField() {
		if f := from.Field(i); !f.IsZero() {
			to.Field(i).Set(f)
		}
	}
	return base
}

// ReadFile returns the content of a config file. For a missing one,
// errors.Is(err, fs.ErrNotExist) holds.
func ReadFile(path string) ([]byte, error) {
	// A repository could link its file to a terminal or pipe, where reading never ends.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		return nil, fault.Causef("%s is not a regular file", path).Remedyf("Settings must be in a YAML file.")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.Causef("read config: %w", err).Remedyf("Check the file's name and permissions.")
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	if len(data) > maxSize {
		return nil, tooLarge(path)
	}
	return data, nil
}

func tooLarge(name string) error {
	return fault.Causef("%s is larger than %d MiB, the limit for a config file", name, maxSize>>20).
		Remedyf("Check that it is the file you meant.")
}

func parse[T any](name string, data []byte, keys ...[]key[T]) (T, error) {
	var t, none T
	if len(data) > maxSize {
		return none, tooLarge(name)
	}
	root, err := document(data)
	if err == nil {
		err = fields(root, &t, keys...)
	}
	if p, ok := errors.AsType[*problem](err); ok {
		return none, fmt.Errorf("%s:%w", name, p)
	}
	return t, err
}

// Trusted reports whether a file named with --config may hold the user's settings too.
// A repository's own file may not, and in CI no file of the tree may.
func Trusted(root, file string, ci bool) bool {
	_, inside := paths.InTree(root, file)
	return !inside || !ci && !strings.EqualFold(filepath.Base(file), RepoFile)
}
