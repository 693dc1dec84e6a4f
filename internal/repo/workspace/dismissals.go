package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// DismissedDir is the folder of the dismissals that a team shares.
const DismissedDir = ".bugbot/dismissed"

// IsDismissal reports whether a path is that of a shared dismissal. Any other file in that folder is reviewed as usual.
func IsDismissal(name string) bool {
	base, ok := strings.CutPrefix(name, DismissedDir+"/")
	return ok && !strings.Contains(base, "/") && path.Ext(base) == ".yaml"
}

// Dismissals returns the shared dismissals on disk, by path. It follows no link out of the tree.
func (r *Repo) Dismissals() (map[string][]byte, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), DismissedDir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, e := range entries {
		name := DismissedDir + "/" + e.Name()
		if !IsDismissal(name) || e.IsDir() {
			continue
		}
		if !e.Type().IsRegular() {
			return nil, fmt.Errorf("%q is not a regular file", name)
		}
		if data, err := readRegular(r.abs(name), MaxSource); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// DismissalsAt returns those of a commit. The commit "" has none.
func (r *Repo) DismissalsAt(ctx context.Context, commit string) (map[string][]byte, error) {
	if commit == "" {
		return nil, nil
	}
	entries, err := r.git.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, e := range entries {
		if !IsDismissal(e.Path) {
			continue
		}
		err := r.objectsOf("").Read(e.ID, func(_ int64, content io.Reader) (err error) {
			files[e.Path], err = io.ReadAll(io.LimitReader(content, MaxSource))
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("read %q at %.7s: %w", e.Path, commit, err)
		}
	}
	return files, nil
}

// DismissalsOf returns those that come with the code of a view.
func (r *Repo) DismissalsOf(ctx context.Context, v *View) (map[string][]byte, error) {
	if !v.Live && v.headCommit != "" {
		return r.DismissalsAt(ctx, v.headCommit)
	}
	return r.Dismissals()
}

// Ignores reports whether git ignores a file. When git cannot tell, it does not.
func (r *Repo) Ignores(ctx context.Context, name string) bool {
	return r.Git && r.git.Ignores(ctx, name)
}
