package stamp

import (
	"io/fs"
	"unsafe"

	"golang.org/x/sys/windows"
)

// complete asks for the change time, which Windows gives only through a handle.
func (s *Stamp) complete(name string, _ fs.FileInfo) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	h, err := windows.CreateFile(wide, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return
	}
	defer windows.CloseHandle(h)
	var basic struct {
		_                                   [0]int64
		created, accessed, written, changed windows.Filetime
		attributes, _                       uint32
	}
	err = windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err == nil && basic.changed != (windows.Filetime{}) {
		s.Changed = basic.changed.Nanoseconds()
	}
}
