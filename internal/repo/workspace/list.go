package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// dependencyFolders are linked into a scratch copy when they are ignored.
var dependencyFolders = []string{"node_modules", ".venv", "venv", "vendor"}

// plainIgnores stand in for the ignore rules that a folder without git often lacks.
var plainIgnores = glob.Parse(strings.Fields(`node_modules .venv venv/ __pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/
	.tox/ .gradle/ .terraform/ .next/ .hg/ .svn/ .jj/ .DS_Store`))

// A listing is what a tree may hold, before any file is looked at.
type listing struct {
	entries    []git.Entry                // an untracked file has only a Path
	omitted    map[string]filekind.Reason // what is counted but has no File
	submodules map[string]string          // folder to commit; "" for a nested repository that is not tracked
}

func (r *Repo) list(ctx context.Context) (*listing, error) {
	l := &listing{omitted: map[string]filekind.Reason{}, submodules: map[string]string{}}
	var err error
	if r.Git {
		err = l.addRepository(ctx, r.Root, "")
	} else {
		err = l.addFolder(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(l.omitted, func(name string, _ filekind.Reason) bool { return r.Own(name) && !r.isState(name) })
	folders := map[string]bool{".": true}
	l.entries = slices.DeleteFunc(l.entries, func(e git.Entry) bool {
		if r.isState(e.Path) {
			l.omitted[e.Path] = StateFile
		} else if e.ID == "" && filekind.IsLeftover(e.Path) && !r.Own(e.Path) {
			l.omitted[e.Path] = Leftover
			return true
		}
		return !r.admits(e.Path) || !r.linkFree(path.Dir(e.Path), folders)
	})
	slices.SortStableFunc(l.entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	l.entries = slices.CompactFunc(l.entries, func(a, b git.Entry) bool { return a.Path == b.Path })
	return l, nil
}

// admits reports whether a path may be in a snapshot. A crafted commit can name paths that leave the tree.
func (r *Repo) admits(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git") {
			return false
		}
	}
	return filepath.IsLocal(name) && !r.Own(name)
}

// linkFree reports whether no part of dir is a symbolic link. Git still lists the files of a folder that a link has replaced.
func (r *Repo) linkFree(dir string, known map[string]bool) bool {
	free, ok := known[dir]
	if !ok {
		info, err := os.Lstat(r.abs(dir))
		free = r.linkFree(path.Dir(dir), known) && (err != nil || info.Mode()&fs.ModeSymlink == 0)
		known[dir] = free
	}
	return free
}

// addRepository lists the working tree at root, and those inside it, under prefix.
func (l *listing) addRepository(ctx context.Context, root, prefix string) error {
	var tracked []git.Entry
	var untracked, unreadable, ignored []string
	repo := git.Repo{Root: root}
	var g errgroup.Group
	g.Go(func() (err error) { tracked, err = repo.Index(ctx); return err })
	g.Go(func() (err error) { untracked, unreadable, err = repo.Untracked(ctx); return err })
	g.Go(func() (err error) { ignored, err = repo.Ignored(ctx); return err })
	if err := g.Wait(); err != nil {
		return err
	}
	for _, name := range ignored {
		l.omitted[prefix+name] = Ignored
	}
	for _, name := range unreadable {
		l.omitted[prefix+name] = Unreadable
	}
	for _, name := range untracked {
		e := git.Entry{Path: name}
		if dir, nested := strings.CutSuffix(name, "/"); nested {
			e = git.Entry{Path: dir, Mode: git.Submodule}
		}
		tracked = append(tracked, e)
	}
	l.entries = slices.Grow(l.entries, len(tracked))
	for _, e := range tracked {
		dir := e.Path
		e.Path = prefix + e.Path
		if e.Mode != git.Submodule {
			l.entries = append(l.entries, e)
		} else if err := l.addSubmodule(ctx, filepath.Join(root, dir), e); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addSubmodule(ctx context.Context, dir string, e git.Entry) error {
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		l.entries = append(l.entries, git.Entry{Path: e.Path})
		return nil
	}
	l.submodules[e.Path] = e.ID
	if repo, err := git.Find(ctx, dir); err != nil || repo.Root != dir {
		l.omitted[e.Path] = NotCheckedOut
		return ctx.Err()
	}
	if e.ID != "" {
		commit, err := git.Repo{Root: dir}.Commit(ctx, "HEAD")
		if err != nil {
			return err
		}
		l.submodules[e.Path] = commit
	}
	return l.addRepository(ctx, dir, e.Path+"/")
}

// addFolder lists a tree that has no git.
func (l *listing) addFolder(ctx context.Context, r *Repo) error {
	rules := glob.NewIgnorer(plainIgnores, func(file string) []string { return readLines(r.abs(file)) })
	return walk(r.Root, func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return fmt.Errorf("list the files to review: %w", err)
		case err != nil:
			l.omitted[name] = Unreadable
		case name == ".":
		case d.Name() == ".git" || paths.Under(name, r.ownDirs...):
			return skip(d)
		case rules.Ignored(name, d.IsDir()) || d.IsDir() && isBuildFolder(r.abs(name)):
			l.omitted[name] = Ignored
			return skip(d)
		case !d.IsDir():
			l.entries = append(l.entries, git.Entry{Path: name})
		}
		return ctx.Err()
	})
}

// isBuildFolder recognises a Python environment and a cache, such as Cargo's target, under any name.
func isBuildFolder(dir string) bool {
	return paths.Exists(filepath.Join(dir, "pyvenv.cfg")) || paths.Exists(filepath.Join(dir, "CACHEDIR.TAG"))
}

// walk is [filepath.WalkDir] with names relative to root and written with slashes.
func walk(root string, visit fs.WalkDirFunc) error {
	return filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if name == root {
			return visit(".", d, err)
		}
		return visit(strings.TrimPrefix(filepath.ToSlash(name[len(root):]), "/"), d, err)
	})
}

func skip(d fs.DirEntry) error {
	if d.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// readLines returns the lines of an ignore file, or none if it cannot be read.
func readLines(name string) []string {
	data, _ := readRegular(name, MaxSource)
	return source.Lines(data)
}
