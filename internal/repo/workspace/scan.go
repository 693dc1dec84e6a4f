package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bugbot/bugbot/internal/base/fault"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/source"
	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

// Snapshot records the working tree as it is now. Its contents stay readable though the
// user edits afterwards, except untracked or edited secrets and files over MaxSource.
func (r *Repo) Snapshot(ctx context.Context) (*Snapshot, error) {
	go r.stats.entries() // loads the cache while git lists the files
	l, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{repo: r, omitted: l.omitted, submodules: l.submodules, sparse: map[string]git.Entry{}}
	known := r.stats.entries()
	files, stamps := make([]File, len(l.entries)), make([]stamp.Stamp, len(l.entries))
	err = inParallel(ctx, len(files), func(i int, buf *bytes.Buffer) (err error) {
		files[i], stamps[i], err = r.scan(l.entries[i], known, buf)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.stats.replace(files, stamps)
	r.markCopiesOfSecrets(files, l)
	for i, e := range l.entries {
		if files[i].Path == "" && e.Sparse {
			s.sparse[e.Path] = e
		}
	}
	return s.seal(files), nil
}

// markCopiesOfSecrets makes a secret of each untracked file that has the very bytes of one, ignored or not.
// The files are those of the listing's entries, in order.
func (r *Repo) markCopiesOfSecrets(files []File, l *listing) {
	secrets := map[string]bool{}
	for _, f := range files {
		if f.secret {
			secrets[f.id] = true
		}
	}
	for name := range l.omitted {
		if filekind.IsSecret(name) {
			if data, err := readRegular(r.abs(name), MaxSource); err == nil {
				secrets[r.blobID(data)] = true
			}
		}
	}
	for i := range files {
		if f := &files[i]; secrets[f.id] && l.entries[i].ID == "" && !f.secret && f.Reason != filekind.Empty && !f.link() {
			f.Reason, f.secret, f.doubt = filekind.Secret, true, f.Reason == ""
			r.store.Drop(f.id[:versionLen])
			r.store.Drop(f.Version)
		}
	}
}

// Refresh returns what Snapshot would, given that since old was taken only these paths may have changed.
// It is quickest for edits to files that old holds; anything else takes a full snapshot.
func (r *Repo) Refresh(ctx context.Context, old *Snapshot, paths []string) (*Snapshot, error) {
	files, buf := slices.Clone(old.Files), new(bytes.Buffer)
	for _, name := range paths {
		if r.Own(name) && !r.isState(name) || old.omitted[name] == StateFile {
			continue
		}
		i, ok := old.index(name)
		if !ok || path.Base(name) == ".gitignore" || !r.linkFree(path.Dir(name), map[string]bool{".": true}) {
			return r.Snapshot(ctx)
		}
		e := git.Entry{Path: name}
		if old.Files[i].inGit {
			e.ID = old.Files[i].id
		}
		f, _, err := r.scan(e, nil, buf)
		if err != nil {
			return nil, err
		}
		if f.Path == "" || f.mode != old.Files[i].mode || f.secret != old.Files[i].secret {
			return r.Snapshot(ctx)
		}
		files[i] = f
	}
	return old.with(files), ctx.Err()
}

// scan describes one file of the working tree and makes sure that its content can be read later.
// The File is empty if there is none. The Stamp is empty if a later edit might leave it unchanged.
func (r *Repo) scan(e git.Entry, known map[string]statEntry, buf *bytes.Buffer) (File, stamp.Stamp, error) {
	now := time.Now()
	st, err := stamp.Of(r.abs(e.Path))
	if cached, ok := known[e.Path]; ok && err == nil && cached.Stamp == st {
		if f := cached.file(e); r.preserved(f, e) {
			return f, st, nil
		}
	}
	var f File
	switch {
	case err != nil:
	case st.Mode.IsDir():
		err = fs.ErrNotExist
	case modeOf(st.Mode) == 0:
		return File{Path: e.Path, Reason: Special}, stamp.Stamp{}, nil
	default:
		f, err = r.describeOnDisk(r.abs(e.Path), e.Path, st, buf)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return File{}, stamp.Stamp{}, nil
	case errors.Is(err, fs.ErrPermission):
		return unreadable(e.Path), stamp.Stamp{}, nil
	case err != nil:
		return File{}, stamp.Stamp{}, fmt.Errorf("read the working tree: %w", err)
	}
	if !st.Settled(now) {
		st = stamp.Stamp{}
	}
	f.adopt(e)
	return f, st, r.preserve(f, e, buf.Bytes())
}

// unreadable describes a file by its name alone. Its Reason is Unreadable only if it might be worth a review.
func unreadable(name string) File {
	return File{Path: name, Reason: cmp.Or(filekind.Of(name, []byte("text")), Unreadable)}
}

// adopt adds what git knows of the file.
func (f *File) adopt(e git.Entry) {
	f.inGit = f.id == e.ID || f.crlf && strings.HasPrefix(e.ID, f.Version)
	if runtime.GOOS == "windows" && f.mode == plainMode && e.Mode == git.Executable {
		f.mode = executableMode // the file system has no such bit
	}
}

// lacking returns the ids under which the store must hold a file's bytes and its text; either may be "".
func lacking(f File, e git.Entry) (raw, text string) {
	if f.secret || f.Size > MaxSource {
		return "", ""
	}
	if !f.inGit {
		raw = f.id[:versionLen]
	}
	if !strings.HasPrefix(f.id, f.Version) && !strings.HasPrefix(e.ID, f.Version) {
		text = f.Version
	}
	return raw, text
}

func (r *Repo) preserved(f File, e git.Entry) bool {
	raw, text := lacking(f, e)
	return (raw == "" || r.store.Has(raw)) && (text == "" || r.store.Has(text))
}

func (r *Repo) preserve(f File, e git.Entry, data []byte) (err error) {
	raw, text := lacking(f, e)
	if raw != "" {
		err = r.store.Put(raw, data)
	}
	if text != "" && err == nil {
		err = r.store.Put(text, source.Normalize(data))
	}
	if err != nil {
		return cacheError("keep a copy of "+f.Path, err)
	}
	return nil
}

func cacheError(doing string, err error) error {
	return fault.Causef("%s: %w", doing, err).
		Remedyf("Make room in bugbot's cache folder, or set XDG_CACHE_HOME to a folder that you can write to.")
}

func (r *Repo) describeOnDisk(onDisk, name string, st stamp.Stamp, buf *bytes.Buffer) (File, error) {
	content, err := open(onDisk, modeOf(st.Mode))
	if err != nil {
		return File{}, err
	}
	defer content.Close()
	return r.describe(name, modeOf(st.Mode), st.Size, content, buf)
}

// open returns a file's bytes or a link's target. It never waits on a pipe that has taken a file's place.
func open(name string, mode fs.FileMode) (io.ReadCloser, error) {
	if mode == fs.ModeSymlink {
		target, err := os.Readlink(name)
		return io.NopCloser(strings.NewReader(target)), err
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close() // nothing was written
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f, nil
}

func readRegular(name string, limit int64) ([]byte, error) {
	f, err := open(name, plainMode)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// inParallel calls do for 0 to n-1, with a buffer that the call has to itself, and stops at the first error.
func inParallel(ctx context.Context, n int, do func(i int, buf *bytes.Buffer) error) error {
	g, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, max(2, runtime.GOMAXPROCS(0)), 8) {
		g.Go(func() error {
			var buf bytes.Buffer
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(i, &buf); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}
