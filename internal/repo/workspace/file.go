package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"unicode/utf8"

	"github.com/bugbot/bugbot/internal/repo/filekind"
	"github.com/bugbot/bugbot/internal/repo/git"
	"github.com/bugbot/bugbot/internal/repo/source"
)

// The reasons for leaving a file out that do not come from its name and content.
const (
	Ignored       filekind.Reason = "ignored"
	Excluded      filekind.Reason = "excluded by config"
	StateFile     filekind.Reason = filekind.State
	Submodule     filekind.Reason = "files in submodules"
	NotCheckedOut filekind.Reason = "not checked out"
	Symlink       filekind.Reason = "symbolic links"
	Special       filekind.Reason = "special files"
	Unreadable    filekind.Reason = "unreadable"
	Leftover      filekind.Reason = "editor leftovers"
)

const (
	versionLen = 16

	plainMode      fs.FileMode = 0o644
	executableMode fs.FileMode = 0o755
)

// File is one file of a snapshot.
type File struct {
	Path string
	// Version is the start of git's blob id of the normalised text. For a binary file and
	// one over MaxSource it is that of the bytes; for a file that cannot be read it is "".
	Version string
	Size    int64
	Lines   int // 0 for a binary file and one over MaxSource
	Reason  filekind.Reason

	id     string      // git's blob id of the bytes
	mode   fs.FileMode // plainMode, executableMode or fs.ModeSymlink; 0 when there is no content
	binary bool
	crlf   bool // the bytes are the normalised text with CRLF for every LF
	secret bool // whatever Reason says
	doubt  bool // it may be product code, whatever Reason says
	inGit  bool // git holds the bytes, or with crlf the text
}

// Mode returns 0o644, 0o755 or [fs.ModeSymlink], as git would record the file, or 0 if it could not be read.
func (f File) Mode() fs.FileMode { return f.mode }

func (f File) link() bool { return f.mode == fs.ModeSymlink }

// sameText reports whether two files differ in nothing but encoding, line ends or permissions.
func (f File) sameText(g File) bool { return f.Version == g.Version && f.link() == g.link() }

// matches reports whether f holds the text of a git entry, as far as ids can tell.
func (f File) matches(e git.Entry) bool {
	return (f.id == e.ID || f.Version == e.ID[:versionLen]) && f.link() == (e.Mode == git.Symlink)
}

func modeOf(m fs.FileMode) fs.FileMode {
	switch {
	case m&fs.ModeSymlink != 0:
		return fs.ModeSymlink
	case !m.IsRegular():
		return 0
	case m&0o100 != 0:
		return executableMode
	}
	return plainMode
}

func modeOfEntry(e git.Entry) fs.FileMode {
	switch e.Mode {
	case git.Symlink:
		return fs.ModeSymlink
	case git.Executable:
		return executableMode
	}
	return plainMode
}

// newHash returns a hash that gives git's blob id once size bytes are written to it.
func (r *Repo) newHash(size int64) hash.Hash {
	h := sha1.New()
	if r.git.SHA256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

func sum(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

func (r *Repo) blobID(data []byte) string {
	h := r.newHash(int64(len(data)))
	h.Write(data)
	return sum(h)
}

// describe reads a file of about the given size. Its bytes are left in buf unless it is over MaxSource.
func (r *Repo) describe(name string, mode fs.FileMode, size int64, content io.Reader, buf *bytes.Buffer) (File, error) {
	buf.Reset()
	limit := int64(MaxSource + 1)
	if size > MaxSource {
		limit = filekind.HeadSize
	}
	buf.Grow(int(min(size, limit)) + bytes.MinRead)
	if _, err := buf.ReadFrom(io.LimitReader(content, limit)); err != nil {
		return File{}, err
	}
	data := buf.Bytes()
	f := File{Path: name, Size: int64(len(data)), mode: mode}
	f.classify(data[:min(len(data), filekind.HeadSize)])
	if size > MaxSource {
		h := r.newHash(size)
		if _, err := io.Copy(h, io.MultiReader(buf, io.LimitReader(content, size-f.Size))); err != nil {
			return File{}, err
		}
		f.Size, f.id = size, sum(h)
	} else {
		f.id = r.blobID(data)
	}
	f.Version = f.id[:versionLen]
	if f.binary || f.link() || f.Size > MaxSource {
		return f, nil
	}
	text, release := source.Borrow(data)
	defer release()
	ends := bytes.Count(text, []byte("\n"))
	f.Lines = ends
	if len(text) > 0 && text[len(text)-1] != '\n' {
		f.Lines++
	}
	if !bytes.Equal(text, data) {
		f.Version = r.blobID(text)[:versionLen]
		f.crlf = len(data) == len(text)+ends && bytes.Equal(withCRLF(text), data)
	}
	return f, nil
}

func (f *File) classify(head []byte) {
	if f.link() {
		f.Reason = Symlink
		return
	}
	f.Reason = filekind.Of(f.Path, head)
	f.secret, f.binary = f.Reason == filekind.Secret, f.Reason == filekind.Binary
	f.doubt = filekind.Doubtful(f.Path, head, f.Reason)
	if f.Reason != "" && !f.binary && (bytes.IndexByte(head, 0) >= 0 || !utf8.Valid(head)) {
		// A reason that comes from the path hides whether the content is text.
		f.binary = filekind.Of("file"+path.Ext(f.Path), head) == filekind.Binary
	}
}

func withCRLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }
