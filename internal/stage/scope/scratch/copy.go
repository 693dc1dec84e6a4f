package scratch

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/userdirs"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// maxSiblings bounds the neighbours of the tree that are linked beside its copy.
const maxSiblings = 1000

// noReinstall keeps package managers from taking linked dependencies for a broken install, and making it anew through the links.
var noReinstall = []string{"pnpm_config_verify_deps_before_run=false", "npm_config_verify_deps_before_run=false", "UV_NO_SYNC=1"}

// A copySite is a copy of the code, with links to the user's dependency folders.
type copySite struct {
	*workspace.Copy
	env     []string
	temp    string
	confine proc.Confinement // nil if there is none
	gitDir  string           // the user's, if it is safe to point at
	private []string
	patched patch.Patch
}

func newCopy(ctx context.Context, c Config, s *workspace.Snapshot) (site, string, error) {
	// An environment that holds its own .gitignore is not itself ignored, and so must be asked for.
	files, err := c.Repo.Scratch(ctx, s, append(virtualenvs(c.Repo.Root, s.Paths()), c.Settings.Link...))
	if err != nil {
		return nil, "", err
	}
	site := &copySite{Copy: files, env: slices.Concat(pythonEnv(c.Repo.Root, files.Dir, s.Paths()), poetryEnv(c.Repo.Root, s.Paths()), noReinstall)}
	// Beside the copy, where a reset leaves it. Cargo prints the name, and "target/" would read as the user's folder being missed.
	site.env = append(site.env, "CARGO_TARGET_DIR="+files.Dir+".cargo-files")
	switch {
	case c.Sandbox == nil:
	case c.Sandbox.Kind() == sandbox.Landlock:
		err = site.landlock(ctx, c)
	case c.Sandbox.Kind() == sandbox.Overlay:
		err = site.overlay(ctx, c)
	}
	if err != nil {
		return nil, "", errors.Join(err, files.Close())
	}
	return site, files.Dir, nil
}

// overlay lets commands write to the copy, and puts all else that they write under layers that are thrown away.
func (s *copySite) overlay(ctx context.Context, c Config) error {
	holder := s.Holder()
	outside, err := holder.Outside()
	if err != nil {
		return err
	}
	layers := sandbox.Layers{Upper: filepath.Join(holder.Dir, "upper"), Work: filepath.Join(holder.Dir, "work")}
	s.temp = filepath.Join(holder.Dir, "tmp")
	s.confine, s.private = c.Sandbox.NewView(ctx, outside, holder.Dir).Over(layers), c.Sandbox.Private()
	return errors.Join(os.Mkdir(layers.Upper, 0o700), os.Mkdir(layers.Work, 0o700), os.Mkdir(s.temp, 0o700))
}

// landlock confines commands to the copy. They can then be shown more of what lies around the tree, as they cannot harm it.
// The user's build caches cannot be written either, so bugbot keeps a set of its own for each tree.
func (s *copySite) landlock(ctx context.Context, c Config) error {
	caches, err := userdirs.Cache("builds", userdirs.Key(c.Repo.Root))
	if err != nil {
		return err
	}
	for _, variable := range []string{"GOCACHE", "UV_CACHE_DIR", "npm_config_cache", "CCACHE_DIR"} {
		s.env = append(s.env, variable+"="+filepath.Join(caches, variable))
	}
	s.temp = filepath.Join(s.Holder().Dir, "tmp")
	s.env = append(s.env, "TMPDIR="+s.temp)
	s.confine, s.private = c.Sandbox.Landlock(s.Holder().Dir, caches), c.Sandbox.Private()

	if dir, err := (git.Runner{Dir: c.Repo.Root}).Run(ctx, "rev-parse", "--absolute-git-dir"); err == nil && c.Repo.Git {
		s.gitDir = strings.TrimSpace(dir)
	}
	siblings, _ := os.ReadDir(filepath.Dir(c.Repo.Root))
	for _, entry := range siblings[:min(len(siblings), maxSiblings)] {
		if entry.IsDir() && entry.Name()[0] != '.' { // this fails for the tree itself, whose name is taken
			_ = os.Symlink(filepath.Join(filepath.Dir(c.Repo.Root), entry.Name()), filepath.Join(filepath.Dir(s.Dir), entry.Name()))
		}
	}
	return os.Mkdir(s.temp, 0o700)
}

func (s *copySite) show(ctx context.Context, snapshot *workspace.Snapshot, over patch.Patch, _ bool) error {
	if err := s.Reset(ctx, snapshot); err != nil {
		return err
	}
	s.patched = over
	if s.gitDir != "" {
		over = append(patch.Patch{{Path: ".git", New: patch.Content{Exists: true, Data: []byte("gitdir: " + s.gitDir + "\n")}}}, over...)
	}
	return over.Write(s.Dir)
}

func (s *copySite) enter(ctx context.Context, o testrun.Options) (context.Context, testrun.Options) {
	o.Env, o.Temp = s.env, s.temp
	return proc.Confine(ctx, s.confine), o
}

func (s *copySite) changes() (changes []Change, err error) {
	edits, err := s.Edits()
	for _, e := range edits {
		if f, ours := s.patched.Lookup(e.Path); ours {
			if data, _ := os.ReadFile(filepath.Join(s.Dir, filepath.FromSlash(e.Path))); bytes.Equal(data, f.New.Data) {
				continue
			}
		} else if e.Added {
			continue
		}
		changes = append(changes, Change{e.Path, e.Deleted})
	}
	return changes, err
}

func (s *copySite) keepSetup() error  { return s.KeepBuilt() }
func (s *copySite) keepBuilds() error { return nil }
func (s *copySite) lacks() []string   { return slices.Concat(s.Lacks(), s.private) }
