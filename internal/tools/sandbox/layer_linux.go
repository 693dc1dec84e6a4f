package sandbox

import "golang.org/x/sys/unix"

// Whiteout makes the entry by which a layer hides a file of those below it.
func Whiteout(file string) error { return unix.Mknod(file, unix.S_IFCHR, 0) }

// Opaque reports whether a folder of a layer hides all that those below have in it.
func Opaque(dir string) bool {
	value := make([]byte, 1)
	_, err := unix.Getxattr(dir, "user.overlay.opaque", value)
	return err == nil && value[0] == 'y'
}
