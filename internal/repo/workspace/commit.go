package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

// fromEntries returns the snapshot of a commit or of the index. It reads only the files that
// differ from those of like, and takes the rest from like, with its line ends. Submodules
// hold what they hold in like, as context.
func (r *Repo) fromEntries(ctx context.Context, entries []git.Entry, like *Snapshot) (*Snapshot, error) {
	s := &Snapshot{repo: r, omitted: like.omitted, submodules: map[string]string{}, sparse: map[string]git.Entry{}}
	files, buf := make([]File, 0, len(entries)), new(bytes.Buffer)
	filtered := sync.OnceValue(func() map[string]git.Checkout { return r.filtered(ctx, like) })
	for _, e := range entries {
		f, had := like.File(e.Path)
		switch {
		case !r.admits(e.Path):
			continue
		case e.Mode == git.Submodule:
			s.submodules[e.Path] = e.ID
			continue
		case like.sparse[e.Path].ID == e.ID:
			s.sparse[e.Path] = e
			continue
		case !had || f.Reason == Submodule || !f.matches(e) && !r.checkedOutAs(f, e, filtered()[e.Path], buf):
			loaded, err := r.load(ctx, e, buf)
			if err != nil {
				return nil, err
			}
			if !had || !f.sameText(loaded) || f.Reason == Submodule {
				f = loaded
			}
		}
		f.mode = modeOfEntry(e)
		files = append(files, f)
	}
	if len(s.submodules) > 0 {
		for _, f := range like.Files {
			if s.submoduleOf(f.Path) != "" {
				files = append(files, f)
			}
		}
		for dir, commit := range like.submodules {
			if s.submoduleOf(dir) != "" {
				s.submodules[dir] = commit
			}
		}
	}
	return s.seal(sorted(files)), nil
}

// filtered returns the files that git converts on checkout, as Git LFS does. When git cannot tell, they count as changed.
func (r *Repo) filtered(ctx context.Context, s *Snapshot) map[string]git.Checkout {
	if !slices.ContainsFunc(s.Files, func(f File) bool { return path.Base(f.Path) == ".gitattributes" }) {
		return nil
	}
	files, _ := r.git.Filtered(ctx)
	return files
}

// checkedOutAs reports whether f is what a filter made of e, untouched since. No filter is run, so
// the evidence is that the file still has the stamp which git recorded.
func (r *Repo) checkedOutAs(f File, e git.Entry, c git.Checkout, buf *bytes.Buffer) bool {
	if c.ID != e.ID {
		return false
	}
	now, _, err := r.scan(e, r.stats.entries(), buf)
	st, _ := stamp.Of(r.abs(e.Path))
	return err == nil && now.id == f.id && uint32(st.Size) == c.Size && st.Modified == c.Modified &&
		(st.Changed == c.Changed || runtime.GOOS == "windows") // where git records the creation time instead
}

func sorted(files []File) []File {
	if !slices.IsSortedFunc(files, byPath) {
		slices.SortStableFunc(files, byPath)
	}
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

// load describes a file from git's copy of it.
func (r *Repo) load(ctx context.Context, e git.Entry, buf *bytes.Buffer) (f File, err error) {
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	err = r.objectsOf("").Read(e.ID, func(size int64, content io.Reader) (err error) {
		f, err = r.describe(e.Path, modeOfEntry(e), size, content, buf)
		return err
	})
	if errors.Is(err, git.ErrMissing) {
		return File{}, fault.Causef("read %s (blob %.12s): %w", e.Path, e.ID, git.ErrMissing).
			Remedyf("In a partial clone, `git diff BASE HEAD` fetches what a change needs; or pass --all to review the working tree.")
	} else if err != nil {
		return File{}, fmt.Errorf("read %s from git: %w", e.Path, err)
	}
	f.inGit = true
	return f, r.preserve(f, e, buf.Bytes())
}

// widen adds to s the files outside a sparse checkout that differ from base, so that a change is reviewed whole.
// The ID stays, as it names the working tree.
func (r *Repo) widen(ctx context.Context, s, base *Snapshot) (*Snapshot, error) {
	var added []File
	buf, rest := new(bytes.Buffer), maps.Clone(s.sparse)
	for name, e := range s.sparse {
		if _, same := base.sparse[name]; same || s.submoduleOf(name) != "" {
			continue
		}
		f, err := r.load(ctx, e, buf)
		if err != nil {
			return nil, err
		}
		added = append(added, f)
		delete(rest, name)
	}
	if added == nil {
		return s, nil
	}
	wide := s.with(sorted(append(added, s.Files...)))
	wide.ID, wide.sparse = s.ID, rest
	return wide, nil
}

// Trusted returns the tree that the code of a view cannot have altered, and its commit:
// the base of a change, or else where HEAD left the default branch.
func (r *Repo) Trusted(ctx context.Context, v *View) (*Snapshot, string, error) {
	if v.trusted != "" && v.trusted != v.BaseCommit {
		entries, err := r.git.Tree(ctx, v.trusted)
		if err != nil {
			return nil, "", err
		}
		tip, err := r.fromEntries(ctx, entries, v.Snapshot)
		return tip, v.trusted, err
	}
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

// Messages returns those of the latest commits of a change, oldest first, or "" if there are none or git fails.
func (r *Repo) Messages(ctx context.Context, v *View) string {
	if v.BaseCommit == "" {
		return ""
	}
	log, _ := r.git.Messages(ctx, v.BaseCommit, cmp.Or(v.headCommit, "HEAD"))
	return log
}
