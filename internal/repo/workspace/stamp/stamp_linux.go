package stamp

import (
	"io/fs"
	"syscall"
)

func (s *Stamp) complete(_ string, info fs.FileInfo) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode, s.Links = st.Ctim.Nano(), st.Ino, uint64(st.Nlink) //nolint:unconvert // 32 bits on some processors
	}
}
