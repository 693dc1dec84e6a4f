package scratch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/patch"
	"github.com/bugbot/bugbot/internal/repo/workspace"
	"github.com/bugbot/bugbot/internal/tools/proc"
	"github.com/bugbot/bugbot/internal/tools/sandbox"
	"github.com/bugbot/bugbot/internal/tools/testrun"
)

// The layers over the user's tree, topmost first.
const (
	upperLayer = "upper" // what commands write
	setupLayer = "setup" // what the set-up commands made of this code
	codeLayer  = "code"  // how the code differs from the tree
	buildLayer = "build" // incremental builds of the unpatched code, which is older than any file above
)

// incremental names the folders in which compilers keep what they need not make again.
var incremental = []string{"target", "build", ".gradle"}

// An overlaySite shows the user's tree at its own path, so that making one copies nothing.
type overlaySite struct {
	*workspace.Holder
	repo    *workspace.Repo
	view    *sandbox.View
	private []string
	live    *workspace.Snapshot // what the code layer is a difference from
}

func newOverlay(ctx context.Context, c Config) (site, error) {
	holder, err := workspace.NewHolder(ctx)
	if err != nil {
		return nil, err
	}
	s := &overlaySite{Holder: holder, repo: c.Repo, private: c.Sandbox.Private()}
	outside, err := holder.Outside()
	if err = cmp.Or(err, s.empty(buildLayer, "tmp")); err != nil {
		return nil, errors.Join(err, holder.Close())
	}
	s.view = c.Sandbox.NewView(ctx, outside, s.path("tmp"))
	return s, nil
}

func (s *overlaySite) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *overlaySite) lowers() []string {
	return []string{s.path(setupLayer), s.path(codeLayer), s.path(buildLayer)}
}

func (s *overlaySite) empty(names ...string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, paths.RemoveAll(s.path(name)), os.Mkdir(s.path(name), 0o755))
	}
	return err
}

func (s *overlaySite) show(ctx context.Context, snapshot *workspace.Snapshot, over patch.Patch, isNew bool) error {
	live, err := s.repo.Snapshot(ctx)
	if err = cmp.Or(err, s.empty(upperLayer, "work")); err != nil || !isNew && live.ID == s.live.ID {
		return err
	}
	s.live = live
	if isNew {
		err = s.empty(setupLayer)
	}
	if err = cmp.Or(err, s.empty(codeLayer)); err != nil {
		return err
	}
	return s.writeCode(snapshot, over)
}

func (s *overlaySite) writeCode(snapshot *workspace.Snapshot, over patch.Patch) error {
	layer, err := os.OpenRoot(s.path(codeLayer))
	if err != nil {
		return err
	}
	defer layer.Close()
	var gone []string
	for _, name := range snapshot.Differences(s.live) {
		f, exists := snapshot.File(name)
		if _, patched := over.Lookup(name); patched {
			continue
		}
		if !exists {
			gone = append(gone, name)
		} else if err := writeFile(layer, snapshot, f); err != nil {
			return fmt.Errorf("lay %s over the tree: %w", name, err)
		}
	}
	for _, f := range over {
		if !f.New.Exists {
			gone = append(gone, f.Path)
		}
	}
	err = over.Write(layer.Name())
	for _, name := range gone {
		// Where a file has taken the place of a folder, or a folder that of the file, it is hidden already.
		if _, taken := layer.Lstat(name); errors.Is(taken, fs.ErrNotExist) && layer.MkdirAll(path.Dir(name), 0o755) == nil {
			err = cmp.Or(err, sandbox.Whiteout(filepath.Join(layer.Name(), name)))
		}
	}
	return err
}

func writeFile(layer *os.Root, s *workspace.Snapshot, f workspace.File) error {
	data, err := s.Bytes(f.Path)
	switch {
	case f.Mode() == 0, errors.Is(err, workspace.ErrLost) && (f.Size > workspace.MaxSource || f.Reason == workspace.Submodule):
		return nil // as in a copy, it is taken as it is now
	case err != nil:
		return err
	case f.Mode() == fs.ModeSymlink:
		return cmp.Or(layer.MkdirAll(path.Dir(f.Path), 0o755), layer.Symlink(string(data), f.Path))
	}
	return cmp.Or(layer.MkdirAll(path.Dir(f.Path), 0o755), layer.WriteFile(f.Path, data, f.Mode()))
}

func (s *overlaySite) keepSetup() error {
	return cmp.Or(os.Remove(s.path(setupLayer)), os.Rename(s.path(upperLayer), s.path(setupLayer)), s.empty(upperLayer, "work"))
}

func (s *overlaySite) keepBuilds() error {
	return s.walkUpper(func(name string, d fs.DirEntry) error {
		if !d.IsDir() || !slices.Contains(incremental, d.Name()) {
			return nil
		}
		holdsCode := slices.ContainsFunc(s.live.Files, func(f workspace.File) bool { return paths.Under(f.Path, name) })
		kept := filepath.Join(s.path(buildLayer), name)
		if holdsCode || paths.Exists(kept) || paths.Exists(filepath.Join(s.path(setupLayer), name)) {
			return fs.SkipDir
		}
		return cmp.Or(os.MkdirAll(filepath.Dir(kept), 0o755), os.Rename(filepath.Join(s.path(upperLayer), name), kept), fs.SkipDir)
	})
}

// walkUpper visits all that commands have written, but for what they made unreadable.
func (s *overlaySite) walkUpper(visit func(name string, d fs.DirEntry) error) error {
	return fs.WalkDir(os.DirFS(s.path(upperLayer)), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && name != "." {
			return visit(name, d)
		}
		return nil
	})
}

func (s *overlaySite) enter(ctx context.Context, o testrun.Options) (context.Context, testrun.Options) {
	layers := sandbox.Layers{Upper: s.path(upperLayer), Work: s.path("work"), Lowers: s.lowers()}
	o.Layers, o.Temp = append([]string{layers.Upper}, layers.Lowers...), s.path("tmp")
	return proc.Confine(ctx, s.view.Over(layers)), o
}

func (s *overlaySite) changes() (changes []Change, err error) {
	err = s.walkUpper(func(name string, d fs.DirEntry) error {
		now, before := filepath.Join(s.path(upperLayer), name), paths.Through(s.repo.Root, s.lowers(), filepath.Join(s.repo.Root, name))
		was, missing := os.Lstat(before)
		existed := missing == nil && was.Mode()&fs.ModeCharDevice == 0
		switch {
		case existed && d.IsDir() && was.IsDir() && !sandbox.Opaque(now):
			return nil
		case existed && (d.IsDir() || !sameFile(before, now)):
			changes = append(changes, Change{name, d.IsDir() || d.Type()&fs.ModeCharDevice != 0})
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return changes, err
}

// sameFile reports whether a file that was opened for writing, or touched, still has its content and mode.
func sameFile(a, b string) bool {
	x, errX := os.Lstat(a)
	y, errY := os.Lstat(b)
	if errX != nil || errY != nil || x.Mode() != y.Mode() || x.Size() != y.Size() || !x.Mode().IsRegular() {
		return false
	}
	old, errX := os.ReadFile(a)
	now, errY := os.ReadFile(b)
	return errX == nil && errY == nil && bytes.Equal(old, now)
}

func (s *overlaySite) lacks() []string { return s.private }
