package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// ErrLost means that content is no longer in the working tree, in git or in the cache.
var ErrLost = errors.New("this version is no longer available")

func (r *Repo) objectsOf(submodule string) *git.Objects {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.objects[submodule] == nil {
		r.objects[submodule] = git.Repo{Root: r.abs(submodule)}.Objects()
	}
	return r.objects[submodule]
}

// read returns the bytes of f, perhaps in buf. Whichever place gives them, they are checked against the id.
func (s *Snapshot) read(f File, buf *bytes.Buffer) ([]byte, error) {
	r := s.repo
	if f.mode == 0 {
		return nil, fmt.Errorf("%s is not a file that can be read", f.Path)
	}
	if content, err := open(r.abs(f.Path), f.mode); err == nil {
		buf.Reset()
		buf.Grow(int(f.Size) + bytes.MinRead)
		_, err = buf.ReadFrom(io.LimitReader(content, f.Size))
		_ = content.Close() // nothing was written
		if err == nil && r.blobID(buf.Bytes()) == f.id {
			return buf.Bytes(), nil
		}
	}
	data, err := r.blob(s.submoduleOf(f.Path), f.id, f.Size)
	if errors.Is(err, ErrLost) && f.crlf {
		data, err = r.blob(s.submoduleOf(f.Path), f.Version, f.Size)
		data = withCRLF(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Path, err)
	}
	return data, nil
}

// blob returns from the store or from git the content whose id starts as given, if it has at most limit bytes.
func (r *Repo) blob(submodule, id string, limit int64) ([]byte, error) {
	data, err := r.store.Get(id[:versionLen])
	if err == nil && strings.HasPrefix(r.blobID(data), id) {
		return data, nil
	} else if err == nil {
		r.store.Drop(id[:versionLen])
	}
	if !r.Git {
		return nil, ErrLost
	}
	err = r.objectsOf(submodule).Read(id, func(size int64, content io.Reader) error {
		if size > limit {
			return git.ErrMissing
		}
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	if errors.Is(err, git.ErrMissing) || err == nil && !strings.HasPrefix(r.blobID(data), id) {
		return nil, ErrLost
	}
	return data, err
}

func isVersion(s string) bool {
	return len(s) == versionLen && strings.Trim(s, "0123456789abcdef") == ""
}

// Content returns the normalised text of a version that this or an earlier process saw.
func (r *Repo) Content(version string) ([]byte, error) {
	if !isVersion(version) {
		return nil, ErrLost
	}
	data, err := r.blob("", version, 2*MaxSource) // UTF-16 can grow when it is normalised
	if !errors.Is(err, ErrLost) {
		return data, err
	}
	for name, known := range r.stats.entries() {
		if known.Version == version && known.Reason != filekind.Secret {
			data, _ = readRegular(r.abs(name), MaxSource)
			if text := source.Normalize(data); strings.HasPrefix(r.blobID(text), version) {
				return text, nil
			}
		}
	}
	return nil, ErrLost
}

// Keep makes versions outlast other content when the cache is pruned. Those that are
// committed are left to git, and those that are lost already are passed over.
func (r *Repo) Keep(versions ...string) error {
	r.keepMu.Lock()
	defer r.keepMu.Unlock()
	for _, version := range versions {
		if !isVersion(version) || r.safe[version] || r.store.Keep(version) {
			continue
		}
		if r.safe == nil {
			r.safe = r.committedVersions()
			if r.safe[version] {
				continue
			}
		}
		text, err := r.Content(version)
		if errors.Is(err, ErrLost) {
			continue
		} else if err != nil {
			return err
		}
		if err := r.store.Put(version, text); err != nil {
			return cacheError("keep a reviewed version", err)
		}
		r.store.Keep(version)
	}
	return nil
}

// committedVersions returns the versions in HEAD. When git cannot tell, more is stored than need be.
func (r *Repo) committedVersions() map[string]bool {
	versions := map[string]bool{}
	if r.Git {
		entries, _ := r.git.Tree(context.Background(), "HEAD")
		for _, e := range entries {
			versions[e.ID[:versionLen]] = true
		}
	}
	return versions
}
