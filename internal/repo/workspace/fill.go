package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

// wants reports whether f belongs in the copy.
func (c *Copy) wants(s *Snapshot, f File) bool {
	switch forAgent := c.scratch == nil || c.scratch.draft; {
	case f.mode == 0 || forAgent && filekind.IsAgentSetting(f.Path):
		return false
	case f.link():
		target, err := s.read(f, new(bytes.Buffer))
		return err == nil && staysInside(f.Path, string(target))
	case forAgent:
		return !f.secret && (!f.binary || f.Size <= MaxSource)
	}
	return !f.secret || f.inGit // tests may read what is committed
}

// staysInside reports whether a link cannot lead out of the tree. A ".." after a name
// is refused, because that name may be another link.
func staysInside(link, target string) bool {
	target = filepath.ToSlash(target)
	rest := target
	for strings.HasPrefix(rest, "../") || strings.HasPrefix(rest, "./") {
		_, rest, _ = strings.Cut(rest, "/")
	}
	if target == "" || path.IsAbs(target) || filepath.VolumeName(target) != "" || rest != ".." && slices.Contains(strings.Split(rest, "/"), "..") {
		return false
	}
	return !paths.Under(path.Join(path.Dir(link), target), "..")
}

// fill brings a copy without edits to s.
func (c *Copy) fill(ctx context.Context, s *Snapshot) error {
	links := c.scratch.plan(c, s)
	wanted, folders := make(map[string]File, len(s.Files)), map[string]bool{".": true}
	for _, f := range s.Files {
		if _, linked := links[f.Path]; !linked && parentIn(f.Path, links) == "" && parentIn(f.Path, wanted) == "" && c.wants(s, f) {
			wanted[f.Path] = f
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(links)) {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	err := c.removeOthers(wanted, links, folders)
	if err == nil {
		err = c.makeFolders(folders)
	}
	if err == nil {
		err = c.writeFiles(ctx, s, wanted, links)
	}
	if err == nil {
		err = stamp.AwaitTick(filepath.Join(c.holder.Dir, "clock"))
	}
	if err == nil {
		for dir := range folders {
			c.log.Watch(dir)
		}
		return nil
	}
	c.unsure = true
	if ctx.Err() != nil || errors.Is(err, ErrLost) {
		return err
	}
	return cacheError("copy the files", err)
}

func (c *Copy) removeOthers(wanted map[string]File, links map[string]string, folders map[string]bool) error {
	for name, p := range c.files {
		f, ok := wanted[name]
		if target, linked := links[name]; linked && p.id == c.repo.blobID([]byte(target)) ||
			ok && f.id == p.want && (f.mode == modeOf(p.stamp.Mode) || runtime.GOOS == "windows") {
			continue
		}
		if err := paths.RemoveAll(c.abs(name)); err != nil {
			return err
		}
		delete(c.files, name)
	}
	for dir := range c.folders {
		if !folders[dir] {
			if err := paths.RemoveAll(c.abs(dir)); err != nil {
				return err
			}
			delete(c.folders, dir)
		}
	}
	return nil
}

func (c *Copy) makeFolders(folders map[string]bool) error {
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if c.folders[dir] != 0 {
			continue
		}
		if st, err := stamp.Of(c.abs(dir)); err == nil && !st.Mode.IsDir() {
			_ = os.Remove(c.abs(dir)) // something built is in the way; a failure shows below
		}
		if err := os.MkdirAll(c.abs(dir), 0o755); err != nil {
			return err
		}
		st, err := stamp.Of(c.abs(dir))
		if err != nil {
			return err
		}
		c.folders[dir] = st.Mode
		delete(c.edits, dir)
	}
	return nil
}

func (c *Copy) writeFiles(ctx context.Context, s *Snapshot, wanted map[string]File, links map[string]string) error {
	var names []string
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(links)) {
		if c.files[name] != nil {
			continue
		}
		names = append(names, name)
		if _, built := c.edits[name]; built {
			if err := paths.RemoveAll(c.abs(name)); err != nil {
				return err
			}
			delete(c.edits, name)
		}
	}
	slices.Sort(names)
	written := make([]*placed, len(names))
	err := inParallel(ctx, len(names), func(i int, buf *bytes.Buffer) (err error) {
		// Two workers in one folder would wait for each other, so they start from opposite ends.
		if i%2 == 1 {
			i = 2*len(names) - i
		}
		name := names[i/2]
		if target, ok := links[name]; ok {
			written[i/2], err = c.link(name, target, "")
		} else {
			written[i/2], err = c.write(s, wanted[name], buf)
		}
		if errors.Is(err, fs.ErrExist) {
			return nil // two names differ only in letter case, which this file system ignores
		}
		return err
	})
	for i, p := range written {
		if p != nil {
			c.files[names[i]] = p
		}
	}
	return err
}

// write places one file. It returns nil for a file that is left out because its content is lost.
func (c *Copy) write(s *Snapshot, f File, buf *bytes.Buffer) (*placed, error) {
	if f.Size > MaxSource {
		return c.writeLarge(s, f)
	}
	data, err := s.read(f, buf)
	switch {
	case errors.Is(err, ErrLost) && f.Reason == Submodule:
		return nil, nil
	case err != nil:
		return nil, err
	case f.link():
		p, err := c.link(f.Path, string(data), f.id)
		if runtime.GOOS == "windows" && err != nil {
			return nil, nil //nolint:nilerr // making links needs a privilege that most users lack
		}
		return p, err
	}
	return c.create(f, f.id, bytes.NewReader(data))
}

// writeLarge streams a file that the cache does not keep. If git lacks it too, it is taken as it is now.
func (c *Copy) writeLarge(s *Snapshot, f File) (p *placed, err error) {
	place := func(size int64, content io.Reader) error {
		h := c.repo.newHash(size)
		p, err = c.create(f, "", io.TeeReader(io.LimitReader(content, size), h))
		if err == nil {
			p.id = sum(h)
		}
		return err
	}
	if content, missing := open(c.repo.abs(f.Path), f.mode); missing == nil {
		defer content.Close()
		if place(f.Size, content) != nil || p.id == f.id || !f.inGit {
			return p, err
		}
		if err := os.Remove(c.abs(f.Path)); err != nil {
			return nil, err
		}
	}
	if !f.inGit {
		return nil, nil
	}
	err = c.repo.objectsOf(s.submoduleOf(f.Path)).Read(f.id, place)
	return p, err
}

func (c *Copy) create(f File, id string, content io.Reader) (*placed, error) {
	out, err := os.OpenFile(c.abs(f.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(out, content)
	if err = errors.Join(err, out.Close()); err != nil {
		return nil, err
	}
	return c.record(f.Path, f.id, id)
}

func (c *Copy) link(name, target, want string) (*placed, error) {
	if err := os.Symlink(target, c.abs(name)); err != nil {
		return nil, err
	}
	return c.record(name, want, c.repo.blobID([]byte(target)))
}

func (c *Copy) record(name, want, id string) (*placed, error) {
	st, err := stamp.Of(c.abs(name))
	if err != nil {
		return nil, err
	}
	return &placed{want: want, id: id, stamp: st}, nil
}
