package workspace

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/bugbot/bugbot/internal/repo/filekind"
)

// KeepListing saves which version of each file a snapshot has, so that later trees can be compared with it.
// If that fails, they only cannot.
func (r *Repo) KeepListing(s *Snapshot) {
	if !r.store.Has(s.ID) {
		var data []byte
		for _, f := range s.Files {
			data = fmt.Appendf(data, "%s %t %s\x00", f.Version, f.IsCode(), f.Path)
		}
		_ = r.store.Put(s.ID, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	}
	r.store.Keep(s.ID)
}

// A Listed is what a listing knows of one file.
type Listed struct {
	Version string
	IsCode  bool
}

// Listing returns the files of an earlier snapshot by path, or nil if this machine does not have them.
func (r *Repo) Listing(id string) map[string]Listed {
	if !isTree(id) {
		return nil
	}
	data, _ := r.store.Get(id)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	files := map[string]Listed{}
	for entry := range strings.SplitSeq(string(data[:end]), "\x00") {
		if parts := strings.SplitN(entry, " ", 3); len(parts) == 3 {
			files[parts[2]] = Listed{parts[0], parts[1] == "true"}
		}
	}
	return files
}

// IsCode reports whether an edit to the file can change what the program does.
func (f File) IsCode() bool {
	return slices.Contains([]filekind.Reason{"", filekind.Lock, filekind.Vendored, filekind.Generated, filekind.Empty, Submodule}, f.Reason)
}

// Export returns the content of a version, or the listing of a tree, for [Repo.Import] on another machine. It is nil if that is lost.
func (r *Repo) Export(id string) []byte {
	if isTree(id) {
		data, _ := r.store.Get(id)
		return data
	}
	data, _ := r.Content(id)
	return data
}

// Import puts what [Repo.Export] gave into the cache. It is checked when it is read.
func (r *Repo) Import(id string, data []byte) error {
	if !isVersion(id) && !isTree(id) {
		return nil
	}
	return r.store.Put(id, data)
}

func isTree(id string) bool {
	return len(id) == 2*versionLen && isVersion(id[:versionLen]) && isVersion(id[versionLen:])
}
