package workspace

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/bugbot/bugbot/internal/base/paths"
	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/workspace/blobs"
	"github.com/bugbot/bugbot/internal/repo/workspace/stamp"
)

const statCacheLife = 30 * 24 * time.Hour

// A statEntry is the cached result of reading a file. It is valid while the file has this stamp.
type statEntry struct {
	Stamp        stamp.Stamp
	ID, Version  string
	Size         int64
	Lines        int
	Reason       filekind.Reason
	Binary, CRLF bool
	Doubt        bool
}

func (c statEntry) file(e git.Entry) File {
	f := File{
		Path: e.Path, Version: c.Version, Size: c.Size, Lines: c.Lines, Reason: c.Reason,
		id: c.ID, mode: modeOf(c.Stamp.Mode), binary: c.Binary, crlf: c.CRLF, doubt: c.Doubt, secret: c.Reason == filekind.Secret,
	}
	f.adopt(e)
	return f
}

// statCache spares reading files that have not changed. Losing it only costs time, so its failures are not reported.
type statCache struct {
	file   string
	sha256 bool

	mu    sync.Mutex
	known map[string]statEntry // nil until loaded; replaced, never changed
}

// header ties the cache to this build of the program, since another may classify files differently.
func (c *statCache) header() []byte {
	program, _ := os.Executable()
	st, _ := stamp.Of(program)
	return fmt.Appendf(nil, "bugbot stats %d %d %t\n", st.Size, st.Modified, c.sha256)
}

func (c *statCache) entries() map[string]statEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known != nil {
		return c.known
	}
	data, _ := os.ReadFile(c.file)
	data, ours := bytes.CutPrefix(data, c.header())
	end := len(data) - crc32.Size
	if !ours || end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) ||
		gob.NewDecoder(bytes.NewReader(data[:end])).Decode(&c.known) != nil || c.known == nil {
		c.known = map[string]statEntry{}
	}
	return c.known
}

// replace makes the cache hold the files that have a stamp.
func (c *statCache) replace(files []File, stamps []stamp.Stamp) {
	old, count, same := c.entries(), 0, true
	for i, st := range stamps {
		if st != (stamp.Stamp{}) {
			count++
			same = same && old[files[i].Path].Stamp == st
		}
	}
	if same && count == len(old) {
		return
	}
	known := make(map[string]statEntry, count)
	for i, f := range files {
		if stamps[i] != (stamp.Stamp{}) {
			known[f.Path] = statEntry{stamps[i], f.id, f.Version, f.Size, f.Lines, f.Reason, f.binary, f.crlf, f.doubt}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = known
	out := bytes.NewBuffer(c.header())
	start := out.Len()
	if gob.NewEncoder(out).Encode(known) == nil {
		_ = blobs.WriteFile(c.file, binary.BigEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes()[start:])))
	}
	if len(old) == 0 {
		c.sweep()
	}
}

// sweep removes the caches of trees that have long been out of use.
func (c *statCache) sweep() {
	for _, file := range paths.Glob(filepath.Dir(c.file), "*") {
		if info, err := os.Lstat(file); err == nil && time.Since(info.ModTime()) > statCacheLife {
			_ = os.Remove(file)
		}
	}
}
