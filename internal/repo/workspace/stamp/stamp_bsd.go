//go:build darwin || freebsd || netbsd

package stamp

import (
	"io/fs"
	"syscall"
)

func (s *Stamp) complete(_ string, info fs.FileInfo) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode, s.Links = st.Ctimespec.Nano(), st.Ino, uint64(st.Nlink)
	}
}
