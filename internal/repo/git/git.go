// Package git runs the git program.
//
// A [Repo] uses only commands that write nothing under .git, contact no remote and run
// no hook, file monitor, filter or other program that the repository names.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/tools/proc"
)

const (
	timeout   = 5 * time.Minute
	maxOutput = 1 << 30
)

// ErrNoRepository means that a folder is under no git repository.
var ErrNoRepository = errors.New("not a git repository")

// Repo is a working tree. The zero values of all fields but Root serve for listing files.
type Repo struct {
	Root   string
	SHA256 bool // object ids are SHA-256, not SHA-1

	gitDir string
	index  string // replaces the usual index when set
}

// Find returns the repository that holds dir.
func Find(ctx context.Context, dir string) (Repo, error) {
	if paths.Nearest(dir, ".git") == "" {
		return Repo{}, ErrNoRepository
	}
	if _, err := exec.LookPath("git"); err != nil {
		return Repo{}, fault.Causef("%s is in a git repository, but git is not installed", dir).
			Remedyf("Install git and run this command again.")
	}
	out, err := Repo{Root: dir}.run(ctx, "rev-parse", "--show-object-format", "--show-cdup", "--is-inside-work-tree", "--absolute-git-dir")
	if err != nil {
		if strings.Contains(string(out.Stderr), "not a git repository (or any") { // git has no exit status for this
			return Repo{}, ErrNoRepository
		}
		return Repo{}, err
	}
	parts := strings.SplitN(strings.TrimSuffix(string(out.Stdout), "\n"), "\n", 4)
	if len(parts) != 4 || parts[2] != "true" {
		return Repo{}, fault.Causef("%s is not in a working tree", dir).
			Remedyf("Run this command where the files are checked out.")
	}
	return Repo{Root: filepath.Join(dir, parts[1]), SHA256: parts[0] == "sha256", gitDir: filepath.FromSlash(parts[3])}, nil
}

// CheckEnvironment refuses a GIT_DIR or GIT_WORK_TREE that names another repository than r, as git and bugbot
// would then see different files. r may be a plain folder. A hook, to which git passes them unasked, may visit another repository.
func (r Repo) CheckEnvironment() error {
	names := func(variable, dir string) bool {
		ours, err := os.Stat(dir)
		value := os.Getenv(variable)
		// A hook starts in the root, and may have left it since.
		return err == nil && value != "" && slices.ContainsFunc([]string{value, paths.From(r.Root, value)}, func(name string) bool {
			theirs, err := os.Stat(name)
			return err == nil && os.SameFile(ours, theirs)
		})
	}
	ourTree := names("GIT_WORK_TREE", r.Root)
	ourDir := r.gitDir != "" && (names("GIT_DIR", r.gitDir) || names("GIT_DIR", filepath.Join(r.Root, ".git")))
	variable := ""
	switch {
	case os.Getenv("GIT_INDEX_FILE") != "" && os.Getenv("GIT_DIR") != "" && r.gitDir != "" && !ourTree && !ourDir:
	case os.Getenv("GIT_DIR") != "" && !ourDir:
		variable = "GIT_DIR"
	case os.Getenv("GIT_WORK_TREE") != "" && !ourTree:
		variable = "GIT_WORK_TREE"
	}
	if variable == "" {
		return nil
	}
	return fault.Causef("%s is set to %s, but bugbot finds a repository only by the .git of %s", variable, os.Getenv(variable), r.Root).
		Remedyf("Unset GIT_DIR and GIT_WORK_TREE. If the repository is kept elsewhere, write `gitdir: PATH` in a file .git at the top of the working tree.")
}

// Committing returns the repository as a commit hook sees it: with the index that GIT_INDEX_FILE
// names, unless that belongs to another repository.
func (r Repo) Committing() Repo {
	index := os.Getenv("GIT_INDEX_FILE")
	if index == "" {
		return r
	}
	index = paths.From(r.Root, index)
	theirs, err := os.Stat(filepath.Join(filepath.Dir(index), "HEAD"))
	if ours, _ := os.Stat(filepath.Join(r.gitDir, "HEAD")); err == nil && !os.SameFile(ours, theirs) {
		return r
	}
	if _, err := os.Stat(index); err == nil {
		r.index = index
	}
	return r
}

func (r Repo) command(args ...string) proc.Cmd {
	env := []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_LITERAL_PATHSPECS=0", "GIT_FLUSH=0"}
	if r.index != "" {
		env = append(env, "GIT_INDEX_FILE="+r.index)
	}
	return Runner{Dir: r.Root, Env: env, Timeout: timeout}.command(args...)
}

// run fails on any exit status but 0 and 1, which is how git's queries say no.
func (r Repo) run(ctx context.Context, args ...string) (proc.Output, error) {
	out, err := proc.Capture(ctx, r.command(args...), maxOutput)
	if err != nil {
		return out, fmt.Errorf("run git %s: %w", args[0], err)
	}
	if out.Exit != 0 && out.Exit != 1 {
		return out, r.failure(args[0], out)
	}
	return out, nil
}

func (r Repo) failure(verb string, out proc.Output) error {
	return fmt.Errorf("git %s failed in %s: %s", verb, r.Root, strings.TrimSpace(string(out.Stderr)))
}

func (r Repo) text(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimSuffix(string(out.Stdout), "\n"), err
}

// Branch returns the name of the current branch, or "" when HEAD is detached.
func (r Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.text(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Commit returns the id of the commit that rev names, or "" when it names none.
func (r Repo) Commit(ctx context.Context, rev string) (string, error) {
	if rev == "" || strings.HasPrefix(rev, "^") || strings.ContainsRune(rev, 0) {
		return "", nil
	}
	out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if out.Exit == 1 {
		return "", err
	}
	return strings.TrimSpace(string(out.Stdout)), err
}

// MergeBase returns the best common ancestor of two commit ids, or "" when there is none.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if a == b {
		return a, nil
	}
	return r.text(ctx, "merge-base", a, b)
}

// Shallow reports whether the repository is known to lack older commits.
func (r Repo) Shallow(ctx context.Context) bool {
	out, _ := r.text(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true"
}

// DefaultBranch returns the name and commit of the branch that changes are merged into; both are "" when there is none.
func (r Repo) DefaultBranch(ctx context.Context) (name, commit string, err error) {
	refs := []string{
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/remotes/origin/trunk",
		"refs/heads/main", "refs/heads/master", "refs/heads/trunk",
	}
	out, err := r.text(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, refs...)...)
	for _, ref := range refs {
		for line := range strings.Lines(out) {
			if fields := strings.Fields(line); len(fields) >= 2 && fields[0] == ref {
				if len(fields) == 3 {
					ref = fields[2]
				}
				return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/"), fields[1], nil
			}
		}
	}
	return "", "", err
}

// ExcludeFiles returns the ignore files that are not in the tree, the weakest first. They need not exist.
func (r Repo) ExcludeFiles(ctx context.Context) ([]string, error) {
	global, err := r.text(ctx, "config", "--path", "--get", "core.excludesFile")
	if err != nil {
		return nil, err
	}
	if config := os.Getenv("XDG_CONFIG_HOME"); global == "" && config != "" {
		global = filepath.Join(config, "git", "ignore")
	} else if home, err := os.UserHomeDir(); global == "" && err == nil {
		global = filepath.Join(home, ".config", "git", "ignore")
	}
	local, err := r.text(ctx, "rev-parse", "--git-path", "info/exclude")
	return []string{paths.From(r.Root, global), paths.From(r.Root, local)}, err
}

// A Runner runs any git command, with no hook, no file monitor and no prompt for a password.
type Runner struct {
	Dir      string
	Settings []string // each "name=value", as for git -c
	Env      []string // added to the environment
	Timeout  time.Duration
}

func (r Runner) command(args ...string) proc.Cmd {
	argv := []string{"git", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	for _, setting := range r.Settings {
		argv = append(argv, "-c", setting)
	}
	env := slices.Concat(proc.Environ(), []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, r.Env)
	return proc.Cmd{Argv: append(argv, args...), Dir: r.Dir, Env: env, Timeout: r.Timeout}
}

// Run returns what a command prints, without the last line break. Any exit status but 0 is an error.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	const limit = 16 << 20
	out, err := proc.Capture(ctx, r.command(args...), limit)
	if err != nil {
		return "", fmt.Errorf("run git %s: %w", args[0], err)
	}
	if out.Exit != 0 {
		return "", fmt.Errorf("git %s: %s", args[0], strings.Join(strings.Fields(proc.Tail(string(out.Stderr), 6)), " "))
	}
	return strings.TrimSuffix(string(out.Stdout), "\n"), nil
}

// Messages returns those of the last 30 commits from one to another, oldest first.
func (r Repo) Messages(ctx context.Context, from, to string) (string, error) {
	return r.text(ctx, "log", "--no-merges", "--no-show-signature", "--reverse", "--encoding=UTF-8", "--format=%B", "-n", "30", from+".."+to, "--")
}
