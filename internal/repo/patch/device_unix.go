//go:build unix

package patch

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// sameDevice reports whether a rename can move a file from one folder to another. Two mounts of
// one device cannot, so it asks the system with a rename of nothing, which fails one way or the other.
func sameDevice(from, to string) bool {
	var a, b unix.Stat_t
	if unix.Stat(from, &a) != nil || unix.Stat(to, &b) != nil || a.Dev != b.Dev {
		return false
	}
	return unix.Rename(filepath.Join(from, "absent"), filepath.Join(to, "absent"+staged)) == unix.ENOENT
}

// keepOwner gives a file the owner of the one that it replaces, where the system allows that.
func keepOwner(file *os.File, old fs.FileInfo) {
	if st, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(st.Uid), int(st.Gid))
	}
}
