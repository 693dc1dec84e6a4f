package fswatch

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/glob"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace"
)

// A Layout knows which folders of a tree are worth watching, and which events are worth a look.
// It is not safe for concurrent use.
type Layout struct {
	repo     *workspace.Repo
	excludes []string // git's ignore files outside the tree
	rules    *glob.Ignorer
	held     map[string]bool // folders with a file of the snapshot, and those last surveyed
}

// NewLayout returns the layout of a tree. Call [Layout.Survey] before anything else.
func NewLayout(ctx context.Context, repo *workspace.Repo) *Layout {
	l := &Layout{repo: repo}
	if repo.Git {
		l.excludes, _ = git.Repo{Root: repo.Root}.ExcludeFiles(ctx) // without them, more is watched than need be
	}
	return l
}

// Survey reads the ignore rules again, and returns the absolute paths of the
// folders that hold a file of the snapshot or could come to.
func (l *Layout) Survey(s *workspace.Snapshot) (folders []string) {
	var base []string
	for _, file := range l.excludes {
		base = append(base, lines(file)...)
	}
	l.rules = glob.NewIgnorer(glob.Parse(base), func(file string) []string { return lines(filepath.Join(l.repo.Root, file)) })
	l.held = map[string]bool{".": true}
	for i := range s.Files {
		for dir := path.Dir(s.Files[i].Path); !l.held[dir]; dir = path.Dir(dir) {
			l.held[dir] = true
		}
	}
	_ = filepath.WalkDir(l.repo.Root, func(abs string, d fs.DirEntry, _ error) error { // what cannot be read cannot be watched
		if d == nil || !d.IsDir() {
			return nil
		}
		name, _ := paths.Inside(l.repo.Root, abs)
		if !l.held[name] && l.ignored(name, true) {
			return fs.SkipDir
		}
		l.held[name], folders = true, append(folders, abs)
		return nil
	})
	return folders
}

// Matters returns the name in the tree of an absolute path, and whether a change to it could change the snapshot.
func (l *Layout) Matters(s *workspace.Snapshot, abs string) (string, bool) {
	name, inside := paths.Inside(l.repo.Root, abs)
	if !inside {
		return "", false
	}
	if _, known := s.File(name); known || l.held[name] {
		return name, true
	}
	info, err := os.Lstat(abs) // an editor's temporary file is gone by now
	return name, err == nil && l.held[path.Dir(name)] && !l.ignored(name, info.IsDir())
}

func (l *Layout) ignored(name string, folder bool) bool {
	return path.Base(name) == ".git" || l.repo.Own(name) || l.rules.Ignored(name, folder)
}

// lines returns those of a small regular file, or none.
func lines(file string) []string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > workspace.MaxSource {
		return nil
	}
	data, _ := os.ReadFile(file)
	return source.Lines(data)
}
