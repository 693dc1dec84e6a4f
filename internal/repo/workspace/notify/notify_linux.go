package notify

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

// Log collects the changes in watched folders. It is not safe for concurrent use.
type Log struct {
	root    string
	fd      int // negative once the system has refused
	folders map[int32]string
	buffer  []byte
}

// New returns a log for folders under root, of which none is watched yet.
func New(root string) *Log {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		fd = -1
	}
	return &Log{root: root, fd: fd, folders: map[int32]string{}, buffer: make([]byte, 16<<10)}
}

// Watch adds the entries of one folder, named relative to the root. Repeating it is harmless.
func (l *Log) Watch(folder string) {
	if l.fd < 0 {
		return
	}
	wd, err := unix.InotifyAddWatch(l.fd, filepath.Join(l.root, folder), events)
	if err != nil {
		l.Close()
		return
	}
	l.folders[int32(wd)] = folder
}

// Drain returns the files touched since the last call. When complete is false,
// because folders changed or events were lost, anything may have changed.
func (l *Log) Drain() (files []string, complete bool) {
	complete = true
	for l.fd >= 0 {
		n, err := unix.Read(l.fd, l.buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return files, complete
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil || n == 0:
			return nil, false
		}
		for rest := l.buffer[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			wd, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			rest = rest[end:]
			folder, known := l.folders[wd]
			if mask&unix.IN_IGNORED != 0 {
				delete(l.folders, wd)
			}
			if !known || len(name) == 0 || mask&unix.IN_ISDIR != 0 {
				complete = false
			} else {
				files = append(files, path.Join(folder, string(name)))
			}
		}
	}
	return nil, false
}

// Close ends all watches. From then on Drain is never complete.
func (l *Log) Close() {
	if l.fd >= 0 {
		_ = unix.Close(l.fd) // nothing was written
		l.fd = -1
	}
}
