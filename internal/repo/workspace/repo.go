// Package workspace decides what is reviewed and gives agents their own copy of it.
//
// A [Snapshot] names every file of a tree by its content. [Repo.Resolve] turns the scope flags
// into a [View], which is a snapshot and, for a change, a second one to compare it with.
// [View.Select] picks the files worth a review, and a [Copy] puts a snapshot on disk.
//
// Nothing here writes to the user's tree or under .git. Git lists the files, but they are
// hashed here, so no setting of the index can hide an edit. Content that git lacks is kept
// in the user's cache folder.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/workspace/blobs"
)

// MaxSource is the size in bytes of the largest file that can be reviewed.
const MaxSource = 4 << 20

const (
	storeLimit = 512 << 20
	stateName  = "bugbot-state.json"
	configName = ".bugbot.yaml"
)

// Repo is a git working tree or a plain folder. It is safe for concurrent use.
type Repo struct {
	Root string // absolute, with symbolic links resolved
	Git  bool

	git       git.Repo
	stateFile string   // relative to Root; "" when outside it
	ownDirs   []string // bugbot's own folders, where they lie under Root
	store     *blobs.Store
	stats     *statCache
	lines     lineCache

	mu      sync.Mutex
	objects map[string]*git.Objects // by submodule; "" is the repository itself

	keepMu sync.Mutex
	safe   map[string]bool // versions that Keep need not store again
}

// Root returns the top of the git working tree that holds dir. Without git it is the
// nearest folder, from dir upwards, with a state file or settings, or else dir.
func Root(ctx context.Context, dir string) (string, error) {
	g, _, err := locate(ctx, dir)
	return g.Root, err
}

func locate(ctx context.Context, dir string) (g git.Repo, isGit bool, err error) {
	dir, err = paths.Real(dir)
	if err != nil {
		return g, false, fmt.Errorf("find the folder to review: %w", err)
	}
	g, err = git.Find(ctx, dir)
	if !errors.Is(err, git.ErrNoRepository) {
		return g, err == nil, err
	}
	return git.Repo{Root: cmp.Or(paths.Nearest(dir, stateName, configName), dir)}, false, nil
}

// Open returns the repository that holds dir. The state file, given as an absolute
// path, and the temporary files of its saves are in no snapshot.
func Open(ctx context.Context, dir, stateFile string) (*Repo, error) {
	g, isGit, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := g.CheckEnvironment(); err != nil {
		return nil, err
	}
	cache, err := userdirs.Cache()
	if err != nil {
		return nil, err
	}
	r := &Repo{
		Root: g.Root, Git: isGit, git: g,
		store:   blobs.New(filepath.Join(cache, "blobs"), storeLimit),
		stats:   &statCache{file: filepath.Join(cache, "stats", userdirs.Key(g.Root)), sha256: g.SHA256},
		objects: map[string]*git.Objects{},
	}
	if stateFile != "" {
		r.stateFile, _ = r.relative(stateFile)
	}
	state, _ := userdirs.State() // a folder that cannot be made holds nothing to leave out
	for _, own := range []string{cache, state} {
		if rel, ok := r.relative(own); ok && own != "" && rel != "." {
			r.ownDirs = append(r.ownDirs, rel)
		}
	}
	return r, nil
}

// Close ends the git processes and prunes the cache. Copies are closed on their own.
func (r *Repo) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.objects {
		o.Close()
	}
	r.Tidy()
	return nil
}

// Tidy prunes the cache of old file versions, unless that was done lately. A process that lives long calls it now and then.
func (r *Repo) Tidy() { r.store.Tidy() }

// Head returns the current branch and commit. The branch is "" when HEAD is detached,
// the commit before the first one is made, and both when git cannot tell.
func (r *Repo) Head(ctx context.Context) (branch, commit string) {
	if r.Git {
		branch, _ = r.git.Branch(ctx)
		commit, _ = r.git.Commit(ctx, "HEAD")
	}
	return branch, commit
}

func (r *Repo) abs(name string) string { return filepath.Join(r.Root, filepath.FromSlash(name)) }

// relative returns an absolute path as seen from the root, with its links followed. The path need not exist.
func (r *Repo) relative(name string) (string, bool) { return paths.Inside(r.Root, paths.Resolve(name)) }

func (r *Repo) isState(name string) bool { return name == r.stateFile || path.Base(name) == stateName }

// Own reports whether a path is one that bugbot itself writes, and that is therefore in no snapshot.
func (r *Repo) Own(name string) bool {
	dir, base := path.Split(name)
	if rest, ok := strings.CutPrefix(base, ".tmp-"); ok && strings.ContainsAny(rest, "0123456789") {
		name = dir + rest
		for name != "" && !r.isState(name) && strings.ContainsAny(name[len(name)-1:], "0123456789") {
			name = name[:len(name)-1]
		}
	}
	if name == "" {
		return false
	}
	for _, suffix := range []string{"", ".lock", ".tmp", ".bak"} {
		if stem, ok := strings.CutSuffix(name, suffix); ok && stem != "" && r.isState(stem) {
			return true
		}
	}
	return IsDismissal(name) || paths.Under(name, r.ownDirs...)
}
