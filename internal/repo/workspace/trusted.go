package workspace

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/git"
)

// Trusted returns the tree that the code of a view cannot have altered, and its commit:
// the base of a change, or else where HEAD left the default branch.
func (r *Repo) Trusted(ctx context.Context, v *View) (*Snapshot, string, error) {
	if v.Base != nil {
		return v.Base, v.BaseCommit, nil
	}
	var c *change
	if r.Git {
		var err error
		if c, err = r.findChange(ctx, Request{}); err != nil {
			return nil, "", err
		}
	}
	if c == nil || c.name == "" {
		return nil, "", fault.New("there is no default branch to take the settings from",
			"Fetch it, or pass --base REV.")
	}
	base, err := r.fromEntries(ctx, c.base, v.Snapshot)
	return base, c.baseCommit, err
}

// ReadAt returns at most limit bytes of a file as a commit has it. The error is fs.ErrNotExist if it has none.
func (r *Repo) ReadAt(ctx context.Context, commit, path string, limit int64) (data []byte, err error) {
	var entries []git.Entry
	if commit != "" {
		if entries, err = r.git.Tree(ctx, commit); err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(entries, func(e git.Entry) bool { return e.Path == path })
	if i < 0 {
		return nil, fmt.Errorf("%s is not in commit %.7s: %w", path, commit, fs.ErrNotExist)
	}
	err = r.objectsOf("").Read(entries[i].ID, func(_ int64, content io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(content, limit))
		return err
	})
	return data, err
}
